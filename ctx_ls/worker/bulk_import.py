"""Imports large logs in a child process, since parsing holds the GIL, which would slow a hover or idle a core.

The child prints a JSON line for each notice, each step of progress, and its totals.
"""

import gc
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, dropwhile
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.history.capture.log_scan import ImportTotals
from ctx_ls.project import Project

_WORTH_SHARING_BYTES = 30_000_000


@contextmanager
def child_import(
    project: Project, *arguments: str, module: str = __name__
) -> Iterator[Callable[[Advance], ImportTotals]]:
    """Starts the child, and yields a function that waits for it."""

    def finish(report: Advance) -> ImportTotals:
        assert child.stdout
        imported = ImportTotals()
        for message in map(json.loads, child.stdout):
            if isinstance(message, str):
                project.notice(message)
            elif isinstance(message, list):
                report(*message)
            else:
                imported = ImportTotals(**message | {key: set(message[key]) for key in ("files", "agents")})
        if child.wait() > 0:
            raise CtxError("Reading the agents' logs failed; run `ctx import` to see why.")
        return imported

    with processes.spawn(processes.module_command(module, *arguments), project.root) as child:
        yield finish


def import_on_two_cores(project: Project, report: Advance) -> ImportTotals:
    """A child takes the newer half of a large backlog. Whatever it leaves is read here afterwards."""
    importer = project.importer
    with importer.rereading():
        logs = importer.unread_logs()
        sizes = list(accumulate(importer.backlog({log: reader}) for log, reader in logs.items()))
        if len(logs) < 2 or sizes[-1] < _WORTH_SHARING_BYTES or (os.cpu_count() or 1) < 2:
            return importer.capture(logs, report)
        half = max(1, sum(size <= 0.55 * sizes[-1] for size in sizes))
        with child_import(project, str(list(logs)[half])) as finish:
            imported = importer.capture(dict(list(logs.items())[:half]), report)
            with suppress(CtxError):
                imported.merge(finish(unreported))
        imported.merge(importer.capture(importer.unread_logs(), report))
        return imported


def send_progress(done: int, total: int) -> None:
    processes.send_to_parent([done, total])


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


@contextmanager
def as_child() -> Iterator[Project]:
    """Opens the project in a child of `child_import`. An error reaches the parent as a notice."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    processes.lower_priority()
    try:
        yield Project(Path.cwd(), Notices(processes.send_to_parent))
    except CtxError as error:
        processes.send_to_parent(str(error))


def main(first_log: str | None = None) -> None:
    """Imports the logs from `first_log` on for a command, or else the whole backlog for a server."""
    with as_child() as project:
        logs = project.importer.unread_logs()
        if first_log:
            logs = {log: logs[log] for log in dropwhile(lambda log: str(log) != first_log, logs)}
            processes.send_to_parent(vars(project.importer.capture(logs, helping=True)))
        else:
            project.importer.capture(logs, send_progress, live=True)
            project.publisher.publish(thorough=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

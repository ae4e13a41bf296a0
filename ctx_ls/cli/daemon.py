"""The `ctxd` program starts, stops and inspects a worker that runs while no editor is open."""

import heapq
import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ctx_ls import __version__
from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.hook_address import STARTED_WORKER, worker_of
from ctx_ls.base.hook_faults import faults_of
from ctx_ls.base.text import decode, printable, split_lines
from ctx_ls.cli.arguments import Parser, argument, command, flag, one_of, positive
from ctx_ls.cli.locations import open_project, open_store
from ctx_ls.cli.main import exit_after
from ctx_ls.cli.terminal import print_json, say
from ctx_ls.project import Project
from ctx_ls.store.files import once_closed
from ctx_ls.worker.daemons import Daemon, log
from ctx_ls.worker.starter import is_wanted, start_mark

_WAIT_SECONDS = 20
_FOLLOW_SECONDS = 0.3
_JSON = flag("--json", "print one JSON object")


def _wait(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.03)
    return bool(condition())


@command(flag("--foreground", "stay in this terminal, or under a service manager"), json=False)
def start(args: Namespace) -> None:
    project = open_store()
    daemon = Daemon(project.layout, "ctxd")

    def is_ready() -> bool:
        """A worker that a hook started makes way first."""
        worker = worker_of(str(project.root))
        return bool(daemon.pid()) and worker is not None and worker[1] != STARTED_WORKER

    if pid := daemon.pid():
        say(f"ctxd is already running here, as process {pid}.")
    elif args.foreground:
        _work(project, daemon)
    else:
        child = daemon.spawn(processes.module_command("ctx_ls.cli.daemon", "start", "--foreground"))
        _wait(lambda: child.poll() is not None or is_ready())
        if not (pid := daemon.pid()):
            raise CtxError("ctxd did not start; `ctxd logs` shows why.")
        say(("Started ", "green"), f"ctxd for {project.root}, as process {pid}.", wrap=False)


def _work(project: Project, daemon: Daemon) -> None:
    # Only the daemon itself needs these, and not the commands that start or ask it.
    from ctx_ls.base import heap
    from ctx_ls.mcp_server.in_worker import answer_request
    from ctx_ls.worker.headless import headless_worker

    heap.share_between_threads()
    with daemon.running() as stopping:
        log(f"Started ctxd {__version__} in {project.root}.")
        with headless_worker(Project(project.root, Notices(log)), answer_request):
            # The daemon also stops when its repository is deleted.
            while not stopping.wait(2) and daemon.pid_file.exists() and project.root.is_dir():
                pass
        log("Stopped.")


@command(json=False)
def stop(args: Namespace) -> None:
    layout = open_project().layout
    if start_mark(layout).exists():
        start_mark(layout).unlink(missing_ok=True)
    if had_started := _end(Daemon(layout, "started")):
        say("Stopped the worker that a hook started. The next hook starts another, unless hooks.start_worker is false.")
    if _end(Daemon(layout, "ctxd")):
        say("Stopped ctxd.")
    elif not had_started:
        say("ctxd is not running here.")


def _end(daemon: Daemon) -> bool:
    """Returns whether it was running."""
    if not (pid := daemon.pid()):
        return False
    if sys.platform == "win32":
        # There any signal kills at once, which would leave the daemon's checkers running.
        once_closed(lambda: daemon.pid_file.unlink(missing_ok=True))
        if _wait(lambda: not daemon.is_running()):
            return True
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        with suppress(ProcessLookupError):
            os.kill(pid, number)
        if _wait(lambda: not daemon.pid() and not daemon.is_running()):
            return True
    raise CtxError(f"Process {pid} does not end; stop it yourself.")


@command(_JSON, json=False)
def status(args: Namespace) -> None:
    project = open_project()
    pid, worker = Daemon(project.layout, "ctxd").pid(), worker_of(str(project.root))
    editors = [each.name for each in project.editors.states()] if project.layout.initialised else []
    if args.json:
        answering = worker and {"pid": worker[0], "program": "ctxd" if worker[0] == pid else worker[1]}
        print_json({"running": bool(pid), "pid": pid, "worker": answering, "editors": editors})
        return
    say(f"ctxd is running, as process {pid}." if pid else "ctxd is not running.")
    if worker and worker[1] == STARTED_WORKER:
        idle = project.preferences.current().hooks.worker_idle
        say(f"A hook started process {worker[0]} for the background work. It ends after {idle} without a hook.")
    elif worker and worker[0] != pid:
        say(f"{worker[1]}, process {worker[0]}, does the background work.")
    elif not worker and project.layout.initialised and is_wanted(project):
        say("Nothing does the background work now. An agent's next hook starts a worker.")
    elif not worker:
        say("Nothing does the background work, so hooks answer on their own, more slowly.")
    if editors:
        say(f"Editors: {', '.join(editors)}.")


def _logged(project: Project) -> list[list[str]]:
    """Returns the complete lines of the daemon's log, and the lines of the hooks' error log."""
    file = Daemon(project.layout, "ctxd").log_file
    own = decode(file.read_bytes()).rpartition("\n")[0] if file.exists() else ""
    return [split_lines(own), [f"{each['time']} hook: {each['message']}" for each in faults_of(project.root)]]


@command(
    one_of(_JSON, argument("--follow", "-f", action="store_true", help="go on printing new lines, until Ctrl-C")),
    argument("--limit", "-n", type=positive, default=50, metavar="N", help="the last N lines of each (50)"),
    json=False,
)
def logs(args: Namespace) -> None:
    project = open_project()
    logged = _logged(project)
    lines = list(heapq.merge(*logged))[-args.limit :]
    if args.json:
        print_json({"lines": lines})
    elif lines or not args.follow:
        print(*map(printable, lines or ["Nothing has been logged."]), sep="\n", flush=True)
    while args.follow:
        time.sleep(_FOLLOW_SECONDS)
        earlier, logged = logged, _logged(project)
        for old, new in zip(earlier, logged, strict=True):
            # A log that has grown long loses its first lines.
            for line in new[len(old) :] if new[: len(old)] == old else [each for each in new if each not in old]:
                print(printable(line), flush=True)


@command(_JSON, json=False)
def doctor(args: Namespace) -> None:
    from ctx_ls.cli.doctor import show_checks

    show_checks(args.json)


_COMMANDS = {
    start: "start it for this worktree",
    stop: "stop it, and a worker that a hook started",
    status: "tell whether it runs, and who does the background work",
    logs: "show its log, and the faults of hooks",
    doctor: "check the store, hooks, trust, checkers and log retention",
}


def _run() -> int:
    about = "Follows logs, rechecks files and answers hooks while no editor is open. It is never required."
    parser = Parser(prog="ctxd", description=about)
    parser.add_argument("--version", action="version", version=f"ctxd {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for each, summary in _COMMANDS.items():
        subparser = subparsers.add_parser(each.run.__name__, help=summary, description=summary)
        subparser.set_defaults(run=each.run)
        for add in each.arguments:
            add(subparser)
    args = parser.parse_args()
    args.run(args)
    sys.stdout.flush()
    return 0


def main() -> NoReturn:
    exit_after(_run, "ctxd")


if __name__ == "__main__":
    main()

"""The `ctxd` program: the background work, for people with no editor open."""

import argparse
import heapq
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ctx_ls import __version__
from ctx_ls.base import processes
from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.hook_address import HAS_SOCKETS
from ctx_ls.base.hook_faults import faults_of
from ctx_ls.base.text import decode, digest, printable, split_lines
from ctx_ls.cli.arguments import Parser, positive
from ctx_ls.cli.locations import open_project, require_store
from ctx_ls.cli.main import exit_after
from ctx_ls.cli.terminal import print_json, say
from ctx_ls.project import Project
from ctx_ls.store.files import PRIVATE, locked, private_folder, try_lock, writing
from ctx_ls.worker.hook_socket import worker_of

_WAIT_SECONDS = 20
_FOLLOW_SECONDS = 0.3
_MAX_LOG_BYTES = 1_000_000


def _own_file(project: Project, suffix: str) -> Path:
    return project.layout.private / f"ctxd-{digest(project.root)}.{suffix}"


def running(project: Project) -> int | None:
    """The daemon's process. Its lock tells whether it lives, so a number that was reused is never signalled."""
    number = _own_file(project, "pid")
    if not number.exists():
        return None
    if lock := try_lock(project.layout.lock_file("ctxd")):
        number.unlink(missing_ok=True)
        lock.release()
        return None
    with suppress(OSError, ValueError):
        return int(number.read_text())
    return None


def _wait(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.03)
    return bool(condition())


def start(args: argparse.Namespace) -> None:
    project = require_store(open_project())
    if process := running(project):
        say(f"ctxd is already running here, as process {process}.")
    elif args.foreground:
        _work(project)
    else:
        log = _own_file(project, "log")
        with writing(log):
            private_folder(log.parent)
            is_long = log.exists() and log.stat().st_size > _MAX_LOG_BYTES
            output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | (os.O_TRUNC if is_long else 0), PRIVATE)
        # -P: a repository's own `json.py` must not be imported.
        command = [sys.executable, "-P", "-m", "ctx_ls.cli.daemon", "start", "--foreground"]
        child = subprocess.Popen(
            command, cwd=project.root, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **processes.apart()
        )
        _wait(lambda: child.poll() is not None or (running(project) and (not HAS_SOCKETS or worker_of(project.root))))
        if not (process := running(project)):
            raise CtxError("ctxd did not start; `ctxd logs` shows why.")
        say(("Started ", "green"), f"ctxd for {project.root}, as process {process}.", wrap=False)


def _work(place: Project) -> None:
    # Only the daemon itself needs these, and not the commands that start or ask it.
    from ctx_ls.hooks.in_worker import answer_in_worker
    from ctx_ls.worker.headless import working

    def log(message: str) -> None:
        print(to_iso(time.time()), printable(message), flush=True)

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with locked(place.layout.lock_file("ctxd"), timeout=1):
        _own_file(place, "pid").write_text(str(os.getpid()))
        log(f"Started ctxd {__version__} in {place.root}.")
        with working(Project(place.root, Notices(log)), answer_in_worker):
            # It ends with its repository.
            while not stopping.wait(2) and _own_file(place, "pid").exists() and place.root.is_dir():
                pass
        log("Stopped.")


def stop(args: argparse.Namespace) -> None:
    project = open_project()
    if not (process := running(project)):
        say("ctxd is not running here.")
        return
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        with suppress(ProcessLookupError):
            os.kill(process, number)
        if _wait(lambda: not running(project)):
            say("Stopped ctxd.")
            return
    raise CtxError(f"Process {process} does not end; stop it yourself.")


def status(args: argparse.Namespace) -> None:
    project = open_project()
    process, worker = running(project), worker_of(project.root)
    editors = [each.name for each in project.editors.states()] if project.layout.initialised else []
    if args.json:
        answering = worker and {"pid": worker[0], "program": "ctxd" if worker[0] == process else worker[1]}
        print_json({"running": bool(process), "pid": process, "worker": answering, "editors": editors})
        return
    say(f"ctxd is running, as process {process}." if process else "ctxd is not running.")
    if worker and worker[0] != process:
        say(f"{worker[1]}, process {worker[0]}, does the background work.")
    elif not HAS_SOCKETS:
        say("On this system hooks always answer on their own.")
    elif not worker:
        say("Nothing does the background work, so hooks answer on their own, more slowly.")
    if editors:
        say(f"Editors: {', '.join(editors)}.")


def _logged(project: Project) -> list[list[str]]:
    """The daemon's whole lines, and the faults of hooks."""
    log = _own_file(project, "log")
    own = decode(log.read_bytes()).rpartition("\n")[0] if log.exists() else ""
    return [split_lines(own), [f"{each['time']} hook: {each['message']}" for each in faults_of(project.root)]]


def logs(args: argparse.Namespace) -> None:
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


def doctor(args: argparse.Namespace) -> None:
    from ctx_ls.cli.doctor import show_checks

    show_checks(args.json)


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="ctxd",
        description="Follows logs, rechecks files and answers hooks while no editor is open. It is never required.",
    )
    parser.add_argument("--version", action="version", version=f"ctxd {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summaries = {
        start: "start it for this worktree",
        stop: "stop it",
        status: "tell whether it runs, and who does the background work",
        logs: "show its log, and the faults of hooks",
        doctor: "check the store, hooks, trust, checkers and log retention",
    }
    for function, summary in summaries.items():
        sub = commands.add_parser(function.__name__, help=summary, description=summary)
        sub.set_defaults(run=function)
        if function is start:
            sub.add_argument(
                "--foreground", action="store_true", help="stay in this terminal, or under a service manager"
            )
        elif function is not stop:
            output = sub.add_mutually_exclusive_group()
            output.add_argument("--json", action="store_true", help="print one JSON object")
        if function is logs:
            output.add_argument("--follow", "-f", action="store_true", help="go on printing new lines, until Ctrl-C")
            sub.add_argument(
                "--limit", "-n", type=positive, default=50, metavar="N", help="the last N lines of each (50)"
            )
    return parser


def main() -> NoReturn:
    def run() -> int:
        args = build_parser().parse_args()
        args.run(args)
        sys.stdout.flush()
        return 0

    exit_after(run, "ctxd")


if __name__ == "__main__":
    main()

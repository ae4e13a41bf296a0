"""Starts child processes, and tracks them so that none outlives this process."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctx_ls.base.windows_commands import command_line, system_program

_children: set[subprocess.Popen[bytes]] = set()
_lock = threading.Lock()
_closing = threading.Event()


class Cancelled(Exception):
    """A newer change has made the work obsolete."""


class Task:
    """Work that another thread may cancel, by killing the children that it has started."""

    def __init__(self) -> None:
        self.cancelled = False
        self.children: set[subprocess.Popen[bytes]] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _task.set(self)
        try:
            yield
        finally:
            _task.reset(token)

    def cancel(self) -> None:
        with _lock:
            self.cancelled = True
            for child in self.children:
                _kill(child)


_task: ContextVar[Task | None] = ContextVar("task", default=None)


def _kill(child: subprocess.Popen[bytes]) -> None:
    """Kills the whole process group, since compilers and test runners have children of their own."""
    if child.returncode is None:
        with suppress(OSError):
            if sys.platform == "win32":
                taskkill = [system_program("taskkill.exe"), "/F", "/T", "/PID", str(child.pid)]
                subprocess.run(taskkill, stdin=subprocess.DEVNULL, capture_output=True, **detached_options())
            else:
                os.killpg(child.pid, signal.SIGKILL)
    child.kill()


def detached_options() -> dict[str, Any]:
    """Returns options for a child that the terminal's Ctrl-C does not reach, and that opens no window."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def program_outside(name: str, root: Path) -> str | None:
    """Finds a program on PATH, but never in the repository, which PATH or Windows' current folder may lead to."""
    holds_home = Path.home().is_relative_to(root)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        found = shutil.which(name, path=folder)
        if found and os.path.isabs(found) and (holds_home or not Path(os.path.realpath(found)).is_relative_to(root)):
            return found
    return None


_known_program = lru_cache(32)(lambda name, root, search_path: program_outside(name, root))


@contextmanager
def spawn(command: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Pipes all three streams, so that the child never touches the editor's. A bare name is not sought in `cwd`."""
    pipe, task = subprocess.PIPE, _task.get() or Task()
    program = command[0] if os.path.dirname(command[0]) else _known_program(command[0], cwd, os.environ.get("PATH"))
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    line = command_line([program, *command[1:]]) if sys.platform == "win32" else [program, *command[1:]]
    with _lock:
        if _closing.is_set():
            raise InterruptedError("ctx-ls is shutting down")
        if task.cancelled:
            raise Cancelled
        child = subprocess.Popen(line, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, **detached_options())
        task.children.add(child)
        _children.add(child)
    with child:
        try:
            yield child
        finally:
            with _lock:
                _kill(child)
                _children.discard(child)
                task.children.discard(child)
    if task.cancelled:
        raise Cancelled


def run(
    command: Sequence[str], cwd: Path, *, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 120
) -> subprocess.CompletedProcess[bytes]:
    with spawn(command, cwd, env) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no answer within {timeout:g} seconds") from None
        return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a repository's own `json.py` from being imported.
    return [sys.executable, "-P", "-m", module, *arguments]


def send_to_parent(message: object) -> None:
    print(json.dumps(message, default=list), flush=True)


def lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


def kill_all() -> None:
    with _lock:
        _closing.set()
        for child in _children:
            _kill(child)

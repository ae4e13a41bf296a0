"""Child processes, tracked so that none outlives us."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_children: set[subprocess.Popen[bytes]] = set()
_lock = threading.Lock()
_closing = threading.Event()


class Cancelled(Exception):
    """The work has been overtaken by a newer change."""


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
    """With whatever it has started: compilers and test runners have children of their own."""
    if sys.platform != "win32" and child.returncode is None:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()


@contextmanager
def spawn(command: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """A child with all three streams piped: it must never touch the editor's."""
    pipe, task = subprocess.PIPE, _task.get() or Task()
    with _lock:
        if _closing.is_set():
            raise InterruptedError("ctx-ls is shutting down")
        if task.cancelled:
            raise Cancelled
        child = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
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
    command: Sequence[str],
    cwd: Path,
    *,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
) -> subprocess.CompletedProcess[bytes]:
    with spawn(command, cwd, env) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no answer within {timeout:g} seconds") from None
        return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def kill_all() -> None:
    with _lock:
        _closing.set()
        for child in _children:
            _kill(child)

"""Child processes, tracked so that none outlives us."""

import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

_children: set[subprocess.Popen[bytes]] = set()
_lock = threading.Lock()
_closing = threading.Event()


@contextmanager
def spawn(command: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """A child with all three streams piped: it must never touch the editor's."""
    pipe = subprocess.PIPE
    with _lock:
        if _closing.is_set():
            raise InterruptedError("ctx-ls is shutting down")
        child = subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        _children.add(child)
    with child:
        try:
            yield child
        finally:
            child.kill()
            with _lock:
                _children.discard(child)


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
            child.kill()

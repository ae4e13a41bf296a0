"""Whole-file writes and locks that hold across processes."""

import json
import math
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctx_ls.problems import CtxError, cause
from ctx_ls.text import encode

if TYPE_CHECKING:
    from filelock import BaseFileLock

PRIVATE = 0o600
_patience: ContextVar[float] = ContextVar("patience", default=math.inf)


@contextmanager
def impatiently(seconds: float) -> Iterator[None]:
    """Within it, no wait for a lock or a database is longer."""
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)


def patience(seconds: float) -> float:
    return min(seconds, _patience.get())


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def writing(what: Path) -> Iterator[None]:
    """Turns a failed write into a sentence."""
    try:
        yield
    except OSError as error:
        raise CtxError(f"Cannot write {what}: {cause(error)}. Make it writable and try again.") from error


def replace_file(
    path: Path, data: bytes, *, mode: int = 0o666, durable: bool = False, scratch: Path | None = None
) -> None:
    """Readers see the old file or the new one, never a part. `scratch` holds it meanwhile."""
    temporary = (scratch or path.parent) / f".{secrets.token_hex(6)}.tmp"
    with writing(path):
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            with open(os.open(temporary, flags, mode), "wb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(temporary, path)
        finally:
            with suppress(OSError):
                temporary.unlink()


def append_lines(path: Path, lines: Iterable[str]) -> None:
    """To a private file, and on disk when this returns. The caller holds the file's lock."""
    data = encode("".join(f"{line}\n" for line in lines))
    if not data:
        return
    with writing(path), open(path, "a+b", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        if file.tell():
            # A writer that was killed may have left half a line; do not run into it.
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                data = b"\n" + data
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def read_json(path: Path) -> dict[str, Any] | None:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def refuse_newer(name: object, version: object, supported: int) -> None:
    if isinstance(version, int) and version > supported:
        raise CtxError(f"{name} was written by a newer ctx-ls (format {version}); upgrade to change it.")


def _file_lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    private_folder(path.parent)
    return FileLock(path, mode=PRIVATE, thread_local=False)


@contextmanager
def locked(path: Path, timeout: float = 120) -> Iterator[None]:
    from filelock import Timeout

    timeout = patience(timeout)
    with writing(path.parent):
        lock = _file_lock(path)
        try:
            lock.acquire(timeout=timeout, poll_interval=0.005)
        except Timeout:
            raise CtxError(f"Another ctx process has held {path} for {timeout:g} seconds; try again.") from None
    try:
        yield
    finally:
        lock.release()


def try_lock(path: Path) -> "BaseFileLock | None":
    """The lock if it is free. The system releases it when its holder dies."""
    from filelock import Timeout

    with writing(path.parent):
        lock = _file_lock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
    return lock

"""Writes the store's files atomically, reads its JSON files, and takes locks that hold across processes."""

import errno
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ctx_ls.base.errors import Busy, CtxError, cause
from ctx_ls.base.text import encode, encode_like

if TYPE_CHECKING:
    from filelock import BaseFileLock

PRIVATE = 0o600
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MAX_TORN_BYTES = 1_000_000
_OPEN_FILE_RETRIES = 100 if os.name == "nt" else 0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.002, 0.1
_thread_locks: dict[Path, threading.Lock] = {}
_max_wait: ContextVar[float] = ContextVar("patience", default=math.inf)


@contextmanager
def limited_waits(seconds: float) -> Iterator[None]:
    """Limits every wait for a lock or a database inside the block."""
    token = _max_wait.set(seconds)
    try:
        yield
    finally:
        _max_wait.reset(token)


def wait_limit(seconds: float) -> float:
    return min(seconds, _max_wait.get())


def private_folder(path: Path) -> Path:
    """Creates a folder, and any missing parents, that only this user can read."""
    try:
        path.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        # Work that is still under way must not bring back a repository that was just deleted.
        if path.parent != path and path.parent.name not in (".git", ".context"):
            private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def writing(what: Path) -> Iterator[None]:
    """Turns a failed write into an error message with advice."""
    try:
        yield
    except OSError as error:
        advice = "Free some space" if error.errno in _NO_ROOM else "Make it writable"
        raise CtxError(f"Cannot write {what}: {cause(error)}. {advice} and try again.") from error


def make_private(folder: Path) -> Path:
    with writing(folder):
        return private_folder(folder)


def make_cache_folder(folder: Path) -> None:
    """A repository may hold a link in its place, which must not be followed."""
    with writing(folder):
        if folder.is_symlink():
            folder.unlink()
        private_folder(folder)


def replace_file(
    path: Path, data: bytes, *, mode: int = 0o666, durable: bool = False, scratch: Path | None = None
) -> None:
    """Replaces a file atomically. The temporary file is written in `scratch`, if that is given."""
    with writing(path):
        replace_bytes(path, data, mode=mode, durable=durable, scratch=scratch)


def rewrite_text(path: Path, name: str, text: str, *, mode_if_new: int = 0o666) -> None:
    """Saves new text in one of the user's files. It keeps its encoding and permissions, and a link stays one."""
    path = Path(os.path.realpath(path))
    with writing(path):
        old, mode = (path.read_bytes(), path.stat().st_mode & 0o777) if path.exists() else (b"", None)
        try:
            data = encode_like(old, text)
        except UnicodeError:
            raise CtxError(
                f"{name} is in an encoding that this change would damage; save it as UTF-8 and try again."
            ) from None
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_bytes(path, data, mode=mode or mode_if_new, durable=True)
        # The umask may have narrowed the permissions.
        if mode and path.stat().st_mode & 0o777 != mode:
            path.chmod(mode)


def replace_bytes(
    path: Path, data: bytes, *, mode: int = 0o666, durable: bool = False, scratch: Path | None = None
) -> None:
    """Works like `replace_file`, but lets an OSError through."""
    temporary = (scratch or path.parent) / f".{os.urandom(6).hex()}{path.suffix}.tmp"
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        once_closed(lambda: os.replace(temporary, path))
    finally:
        with suppress(OSError):
            temporary.unlink()
    if durable:
        _sync_folder(path.parent)


def once_closed(change: Callable[[], None]) -> None:
    """Retries a change, because Windows will not replace or delete a file while anyone reads it."""
    for _ in range(_OPEN_FILE_RETRIES):
        with suppress(PermissionError):
            return change()
        time.sleep(0.02)
    return change()


def _sync_folder(folder: Path) -> None:
    """Keeps a power cut from losing the new file's name after the old file is deleted. Windows needs no sync."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_leftovers(folder: Path) -> None:
    """Deletes killed writers' temporary files, which may hold text redacted later. The caller holds the lock."""
    for leftover in (*folder.glob(".*.jsonl.tmp"), *folder.glob(".*.gz.tmp")):
        with suppress(OSError):
            leftover.unlink()


def append_lines(path: Path, lines: Iterable[str]) -> None:
    """Appends to a private file and syncs it to disk. The caller holds the file's lock."""
    data = encode("".join(f"{line}\n" for line in lines))
    if not data:
        return
    with writing(path), open(path, "a+b", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        is_new = not file.tell()
        _fix_last_line(file)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        _sync_folder(path.parent)


def _fix_last_line(file: IO[bytes]) -> None:
    """Ends or removes a line that a killed writer left unfinished. No one has read it or been told it is stored."""
    size = file.tell()
    file.seek(max(0, size - 1))
    if file.read(1) in (b"", b"\n"):
        return
    file.seek(max(0, size - _MAX_TORN_BYTES))
    last = file.read().rpartition(b"\n")[2]
    try:
        json.loads(last)
    except (ValueError, RecursionError):
        if last.startswith(b"{") and len(last) < _MAX_TORN_BYTES:
            file.truncate(size - len(last))
            return
    file.write(b"\n")


def read_json(path: Path) -> dict[str, Any] | None:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def refuse_newer(name: object, version: object, supported: int) -> None:
    if isinstance(version, int) and version > supported:
        raise CtxError(f"{name} was written by a newer ctx-ls (format {version}); upgrade to change it.")


@contextmanager
def locked(path: Path, timeout: float = 120) -> Iterator[None]:
    """Holds a lock. Many pollers would starve its holder, so only one thread of a process polls, with backoff."""
    timeout, pause = wait_limit(timeout), _FIRST_PAUSE
    deadline, thread_lock = time.monotonic() + timeout, _thread_locks.setdefault(path, threading.Lock())
    lock = None
    if thread_lock.acquire(timeout=timeout):
        try:
            while not (lock := try_lock(path)) and time.monotonic() < deadline:
                time.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
        finally:
            if lock is None:
                thread_lock.release()
    if lock is None:
        raise Busy(f"Another ctx process has held {path} for {timeout:g} seconds; try again.")
    try:
        yield
    finally:
        try:
            lock.release()
        finally:
            thread_lock.release()


def try_lock(path: Path) -> "BaseFileLock | None":
    """Returns the lock if it is free. The system releases it when its holder dies."""
    from filelock import FileLock, Timeout

    with writing(path.parent):
        private_folder(path.parent)
        lock = FileLock(path, mode=PRIVATE, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
    return lock

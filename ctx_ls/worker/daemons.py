"""Starts and finds a worktree's processes that have no terminal: `ctxd`, and the worker that a hook starts."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from ctx_ls.base import processes
from ctx_ls.base.clock import to_iso
from ctx_ls.base.text import digest, printable
from ctx_ls.store.files import PRIVATE, locked, private_folder, try_lock, writing
from ctx_ls.store.layout import Layout

_MAX_LOG_BYTES = 1_000_000


def log(message: str) -> None:
    """A daemon's output is its log."""
    with suppress(OSError):
        print(to_iso(time.time()), printable(message), flush=True)


class Daemon:
    def __init__(self, layout: Layout, name: Literal["ctxd", "started"]) -> None:
        self._root = layout.root
        self._lock_file = layout.lock_file(name)
        self.log_file = layout.private / f"ctxd-{digest(layout.root)}.log"
        self.pid_file = layout.private / f"{name}-{digest(layout.root)}.pid"
        """The daemon ends when this is deleted."""

    def pid(self) -> int | None:
        """Its lock shows that it is alive, so a reused id is never signalled."""
        if not self.pid_file.exists():
            return None
        if lock := try_lock(self._lock_file):
            self.pid_file.unlink(missing_ok=True)
            lock.release()
            return None
        with suppress(OSError, ValueError):
            return int(self.pid_file.read_text())
        return None

    def is_running(self) -> bool:
        return is_held(self._lock_file)

    def spawn(
        self, command: Sequence[str], *, env: Mapping[str, str] | None = None, stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        """The child outlives this process, and inherits none of its streams, files or handles."""
        with writing(self.log_file):
            private_folder(self.log_file.parent)
            is_long = self.log_file.exists() and self.log_file.stat().st_size > _MAX_LOG_BYTES
            output = os.open(self.log_file, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC * is_long, PRIVATE)
        os.lseek(output, 0, os.SEEK_END)  # On Windows a child does not inherit O_APPEND.
        options: dict[str, Any] = processes.detached_options()
        options |= {"cwd": self._root, "env": env, "stdin": stdin, "stdout": output, "stderr": output}
        try:
            if sys.platform == "win32":
                # An agent's job object would end the child with the hook. Not every job lets a process leave it.
                flags = options["creationflags"] | subprocess.CREATE_BREAKAWAY_FROM_JOB
                with suppress(OSError):
                    return subprocess.Popen(command, **options | {"creationflags": flags})
            return subprocess.Popen(command, **options)
        finally:
            os.close(output)

    @contextmanager
    def running(self) -> Iterator[threading.Event]:
        """Makes this process the daemon, or raises `Busy`. The event is set when a signal asks it to stop."""
        stopping = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        with locked(self._lock_file, timeout=1):
            self.pid_file.write_text(str(os.getpid()))
            yield stopping


def is_held(lock_file: Path) -> bool:
    if lock := try_lock(lock_file):
        lock.release()
    return lock is None

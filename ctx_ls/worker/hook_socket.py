"""Answers `ctx-hook` on a socket that only this user can reach."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from ctx_ls.base.hook_address import socket_folder, socket_path
from ctx_ls.project import Project

AnswerHook = Callable[[Project, bytes], bytes]
"""Turns the bytes that `ctx-hook` sent into the bytes that it gets back."""

_THREADS = 4
_WAIT_SECONDS = 5


def worker_of(root: Path) -> tuple[int, str] | None:
    """Returns the process id and program name of the worktree's worker."""
    if path := socket_path(str(root)):
        with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(2)
            connection.connect(path)
            process, program = connection.recv(256).decode().split(" ", 1)
            return int(process), program
    return None


class HookSocket:
    def __init__(self, project: Project, answer: AnswerHook) -> None:
        """Only the worker may create this. Where there can be no socket, hooks compute their own answers."""
        self._answer = partial(answer, project)
        self._listener: socket.socket | None = None
        with suppress(OSError, AttributeError):
            os.mkdir(socket_folder(), 0o700)
        self._path = socket_path(str(project.root))
        if self._path:
            with suppress(OSError):
                Path(self._path).unlink(missing_ok=True)
                self._listener = listener = socket.create_server(self._path, family=socket.AF_UNIX, backlog=128)
                threading.Thread(target=self._accept, args=[listener], name="hooks", daemon=True).start()

    def close(self) -> None:
        if self._listener and self._path:
            with suppress(OSError):
                os.unlink(self._path)
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()

    def _accept(self, listener: socket.socket) -> None:
        """Greets each hook at once, because one that is left waiting does all the work itself."""
        # Threads are reused, because each keeps its own connections to SQLite.
        with ThreadPoolExecutor(_THREADS, "hook") as pool, suppress(OSError, RuntimeError):
            while True:
                connection, _ = listener.accept()
                with suppress(OSError):
                    connection.sendall(f"{os.getpid()} {Path(sys.argv[0]).stem}".encode())
                pool.submit(self._serve, connection)

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as incoming:
            connection.settimeout(_WAIT_SECONDS)
            if request := incoming.read():
                connection.sendall(self._answer(request))

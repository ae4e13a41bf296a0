"""Answers `ctx-hook` and `ctx mcp` on a socket, or on Windows a named pipe, that only this user can reach."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from ctx_ls.base.hook_address import Connection, greeting_of, socket_folder, socket_path
from ctx_ls.project import Project

AnswerHook = Callable[[Project, bytes], bytes]
"""Turns the bytes that `ctx-hook` sent into the bytes that it gets back."""

# A slow MCP call must not hold up a hook. Threads start only when all others are busy.
_THREADS = 16
_WAIT_SECONDS = 5

if sys.platform == "win32":
    from ctx_ls.worker.pipe_listener import PipeListener

    _Listener = PipeListener
    _listen = PipeListener
else:
    _Listener = socket.socket
    _listen = partial(socket.create_server, family=socket.AF_UNIX, backlog=128)


class HookSocket:
    def __init__(self, project: Project, answer: AnswerHook) -> None:
        """Only the worker may create this. Where there can be no socket, hooks compute their own answers."""
        self._answer = partial(answer, project)
        self._listener: _Listener | None = None
        with suppress(OSError):
            os.mkdir(socket_folder(), 0o700)
        self._path = socket_path(str(project.root))
        if self._path:
            with suppress(OSError):
                Path(self._path).unlink(missing_ok=True)
                self._listener = listener = _listen(self._path)
                threading.Thread(target=self._accept, args=[listener], name="hooks", daemon=True).start()

    def close(self) -> None:
        if self._listener and self._path:
            with suppress(OSError):
                os.unlink(self._path)
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()

    def _accept(self, listener: _Listener) -> None:
        """Greets each hook at once, because one that is left waiting does all the work itself."""
        # Threads are reused, because each keeps its own connections to SQLite.
        with ThreadPoolExecutor(_THREADS, "hook") as pool, suppress(OSError, RuntimeError):
            while True:
                connection, _ = listener.accept()
                with suppress(OSError):
                    connection.sendall(greeting_of(Path(sys.argv[0]).stem))
                pool.submit(self._serve, connection)

    def _serve(self, connection: Connection) -> None:
        with suppress(OSError), closing(connection):
            connection.settimeout(_WAIT_SECONDS)
            if request := b"".join(iter(lambda: connection.recv(65536), b"")):
                connection.sendall(self._answer(request))

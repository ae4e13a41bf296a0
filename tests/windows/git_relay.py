"""Stands in for Git for Windows, which no package source of the tests has. The answers are those of Linux's git."""

import marshal
import re
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from tests.sandbox import GIT


class GitRelay(socketserver.ThreadingTCPServer):
    """A call is a file in the scratch drive, so nobody else can have git run. The connection carries its streams."""

    daemon_threads = True

    def __init__(self, drive, python, env):
        super().__init__(("127.0.0.1", 0), _Call)
        self.drive, self.env = drive, env
        (drive / "git/calls").mkdir(parents=True)
        (drive / "git/port").write_text(str(self.server_address[1]))
        # A launcher would double each call's time, so `git.exe` is Python itself, which runs the client as it starts.
        shutil.copy(python / "python.exe", drive / "git/git.exe")
        shutil.copy(Path(__file__).with_name("git_client.py"), drive / "git/sitecustomize.py")
        (drive / "git/git._pth").write_text(f".\nZ:{python}/Lib\nZ:{python}/DLLs\nimport site\n")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def on_linux(self, word):
        return re.sub(r"(?i)(?:^|(?<==))c:[\\/](.*)", lambda path: str(self.drive / path[1].replace("\\", "/")), word)


class _Call(socketserver.BaseRequestHandler):
    def handle(self):
        relay, connection = self.server, self.request
        call = relay.drive / "git/calls" / bytes.fromhex(connection.recv(32, socket.MSG_WAITALL).decode()).hex()
        arguments, folder, variables = marshal.loads(call.read_bytes())
        done = subprocess.run(
            [GIT, *map(relay.on_linux, arguments)],
            cwd=relay.on_linux(folder),
            env=relay.env | {name: relay.on_linux(value) for name, value in variables.items()},
            stdin=connection,
            stdout=connection,
            stderr=subprocess.PIPE,
        )
        call.write_bytes(marshal.dumps((done.returncode, done.stderr)))
        # Closing with input unread would reset the connection, and lose the end of the output.
        with suppress(OSError):
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(65536):
                pass

"""Runs `ctx` in a terminal, as a person does."""

import os
import pty
import subprocess

from tests.sandbox import BIN


def in_terminal(repo, *args, typed=""):
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm"}
    with subprocess.Popen([BIN / "ctx", *args], cwd=repo.root, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:
            pass  # how Linux says that the other end has closed
    os.close(ours)
    return screen.decode()

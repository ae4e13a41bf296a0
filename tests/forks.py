"""Starts our programs as forks of a Python that has imported them already, which is most of a command's time.

Each is still a process of its own, with its own folder, environment, streams and exit status.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle
from pathlib import Path

PROGRAMS = {"ctx": "ctx_ls.cli.main", "ctx-hook": "ctx_ls.hook"}
_LIBRARIES = ("filelock", "pathspec", "rapidfuzz.distance", "rich.console", "rich.progress", "ruamel.yaml")
_NOT_LOADED = ("ctx_ls.lsp", "ctx_ls.mcp_server", "ctx_ls.cli.demo", "ctx_ls.cli.__main__")
_NOT_LOADED += ("ctx_ls.base.named_pipe", "ctx_ls.worker.pipe_listener")  # Only Windows can import these.
_starting = threading.Lock()


@cache
def _parents():
    """Two, so that successive commands differ in their hash seeds, as real ones do."""
    lines = []
    for _ in range(2):
        ours, theirs = socket.socketpair()
        with theirs:
            command, environment = [sys.executable, "-P", __file__], {"LANG": "C.UTF-8", "HOME": os.devnull}
            parent = subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, env=environment)
        atexit.register(parent.wait)
        atexit.register(ours.close)
        lines.append(ours)
    return cycle(lines)


def run(command, cwd, env, stdin, prelude=""):
    """As `subprocess.run`, with text. `prelude` is Python that runs first."""
    request = {"command": command, "cwd": str(cwd), "env": env, "prelude": prelude}
    with tempfile.TemporaryFile("w+") as asked, tempfile.TemporaryFile("w+", errors="replace") as given:
        for file, text in ((asked, json.dumps(request)), (given, stdin)):
            file.write(text)
            file.seek(0)
        readers, writers = zip(*(os.pipe() for _ in range(3)), strict=True)
        with _starting:
            socket.send_fds(next(_parents()), [b"!"], [asked.fileno(), given.fileno(), *writers])
    for each in writers:
        os.close(each)
    with ThreadPoolExecutor(3) as pool:
        stdout, stderr, status = pool.map(_read, readers)
    return subprocess.CompletedProcess(command, int(status), stdout, stderr)


def _read(pipe):
    with open(pipe, errors="replace") as file:
        return file.read()


def _load():
    from pydantic import BaseModel

    import ctx_ls

    ours = [each.name for each in pkgutil.walk_packages(ctx_ls.__path__, "ctx_ls.")]
    for name in (*_LIBRARIES, *(name for name in ours if not name.startswith(_NOT_LOADED))):
        importlib.import_module(name)
    models = [BaseModel]
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith("ctx_ls"):
            model.model_rebuild()
    gc.freeze()


def _next_request():
    """Returns only in a fork, which then has the request's streams."""
    line = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(line, 1, 5)[1]:
        asked, *streams, status = descriptors
        if os.fork() == 0:
            line.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if child := os.fork():
                os.write(status, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
                os._exit(0)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            for each in (*streams, status):
                os.close(each)
            return json.loads(_read(asked))
        for each in descriptors:
            os.close(each)
    os._exit(0)


def _become(command, cwd, env, prelude):
    sys.argv = command
    sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    time.tzset()
    exec(prelude, {})
    importlib.import_module(PROGRAMS[Path(command[0]).name]).main()


if __name__ == "__main__":
    _load()
    _become(**_next_request())

"""Matches many files with prompts, and walks their history, in child processes. Both would hold the GIL.

A child reads one request from each line of its input. It prints a JSON line for each notice, and then the answer.
"""

import gc
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.history.commits.origins import OriginFinder
from ctx_ls.project import Project

_MAX_CHILDREN = 6


class ChildPool:
    """Any number of threads may ask. An answer of None leaves the work, and so any error, to the caller."""

    def __init__(self, project: Project) -> None:
        self._project, self._cleanup = project, ExitStack()
        self._starting = threading.Lock()
        self._is_closed = False
        self._idle = queue.LifoQueue[subprocess.Popen[bytes] | None]()
        for _ in range(min(_MAX_CHILDREN, os.cpu_count() or 1)):
            self._idle.put(None)  # A child starts only when it is needed.

    def close(self) -> None:
        """Kills the children. Whoever is waiting for one gets `Cancelled`."""
        with self._starting:
            self._is_closed = True
        self._cleanup.close()

    def start_ahead(self) -> None:
        """Has one child list git's history in the background, which an empty request makes it do."""

        def ask() -> None:
            with suppress(processes.Cancelled):
                self.owners({})

        threading.Thread(target=ask, daemon=True).start()

    def owners(self, texts: Mapping[str, str]) -> Any:
        """Returns `OwnerQueries.runs_in` as JSON."""
        return self._ask(texts)

    def trace(self, path: str) -> float | None:
        """Leaves the file's origins in the cache, and returns the processor time that this took."""
        seconds: float | None = self._ask(path)
        return seconds

    def _ask(self, request: str | Mapping[str, str]) -> Any:
        child = self._idle.get()
        try:
            with suppress(OSError, ValueError):
                child = child or self._start()
                assert child.stdin and child.stdout
                with open(child.stdin.fileno(), "wb", closefd=False) as requests:
                    requests.write(f"{json.dumps(request)}\n".encode())
                while isinstance(message := json.loads(child.stdout.readline()), str):
                    self._project.notice(message)
                return message
        finally:
            self._idle.put(child)
        if self._is_closed:
            raise processes.Cancelled
        return None

    def _start(self) -> subprocess.Popen[bytes]:
        command = processes.module_command(__name__, str(self._project.origins.cache_folder()))
        with self._starting:
            if self._is_closed:
                raise processes.Cancelled
            # The child will be killed, so it cannot remove its temporary files itself.
            scratch = self._cleanup.enter_context(TemporaryDirectory(prefix="ctx-ls-", ignore_cleanup_errors=True))
            env = os.environ | {"TMPDIR": scratch}
            return self._cleanup.enter_context(processes.spawn(command, self._project.root, env))


def _serve(cache_folder: str) -> None:
    project = Project(Path.cwd(), Notices(processes.send_to_parent))
    finder, expect_many = OriginFinder(project.git, lambda: Path(cache_folder)), cache(project.blame.expect_many)

    def answer(request: str | dict[str, str]) -> object:
        if isinstance(request, dict):
            expect_many()
            return project.owners.runs_in(request)
        started = time.process_time()
        if file := finder.committed(request):
            finder.trace(file)
        return time.process_time() - started

    with finder.tracing_many():
        for request in map(json.loads, sys.stdin.buffer):
            try:
                processes.send_to_parent(answer(request))
            except CtxError:
                processes.send_to_parent(None)


if __name__ == "__main__":
    gc.set_threshold(1_000_000)
    _serve(sys.argv[1])

"""Traces the lines of open files in the background, so that no request waits for a walk through git's history."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ctx_ls.base import processes
from ctx_ls.history.commits.origins import CommittedFile
from ctx_ls.project import Project
from ctx_ls.worker.background_walk import walk_in_child
from ctx_ls.worker.scheduler import Job, Scheduler

_BLAME_SECONDS = 0.7
"""How long after it began `git blame` is still waited for. In all but a huge history, it is done by then."""
_MAX_FILES = 64


@dataclass
class _Tracing:
    stamp: object
    file: CommittedFile | None = None
    """The best answer so far: that of `git blame`, and then that of the walk."""
    has_answer: threading.Event = field(default_factory=threading.Event)
    blame_began: float | None = None
    is_walked: bool = False


class BackgroundOrigins:
    def __init__(self, project: Project, scheduler: Scheduler) -> None:
        self._project = project
        self._scheduler = scheduler
        self._lock = threading.Lock()
        self._files: dict[str, _Tracing] = {}
        """The file that was asked about last is at the end, and is walked first."""
        self._task = processes.Task()
        self.generation = 0
        """This grows whenever an answer improves."""
        self.job = Job("trace lines", self._walk_next)

    def close(self) -> None:
        self._task.cancel()

    def want(self, path: str) -> None:
        """Has a file walked soon. This is quick enough for the event loop."""
        with self._lock:
            self._files[path] = self._files.pop(path, _Tracing(None))
            if len(self._files) > _MAX_FILES:
                del self._files[next(iter(self._files))]
        self._scheduler.wake(self.job)

    def known(self, path: str) -> tuple[CommittedFile | None, bool]:
        """Returns the best answer so far, and whether even `git blame` has yet to give one."""
        tracing = self._current(path)
        if not tracing.is_walked:
            self.want(path)
        if not tracing.has_answer.is_set():
            with self._lock:
                if tracing.blame_began is None:
                    tracing.blame_began = time.monotonic()
                    self._scheduler.add(Job("blame", partial(self._blame, path, tracing), once=True))
            tracing.has_answer.wait(tracing.blame_began + _BLAME_SECONDS - time.monotonic())
        return tracing.file, not tracing.has_answer.is_set()

    def _current(self, path: str) -> _Tracing:
        stamp = self._project.origins.stamp()
        with self._lock:
            if path not in self._files or self._files[path].stamp != stamp:
                self._files[path] = _Tracing(stamp)
            return self._files[path]

    def _blame(self, path: str, tracing: _Tracing) -> None:
        try:
            with self._project.git.unless_partial():
                if file := self._project.origins.committed(path):
                    blamed = file.with_blame(self._project.blame.last_commits(file.path))
                    with self._lock:
                        tracing.file = tracing.file or blamed
        finally:
            self._answered(tracing)

    def _walk_next(self) -> None:
        with self._lock:
            path = next((path for path, each in reversed(self._files.items()) if not each.is_walked), None)
        if path is None:
            return
        project, tracing = self._project, self._current(path)
        tracing.is_walked = True  # A walk that fails is not tried again until HEAD moves.
        self._scheduler.wake(self.job)
        with suppress(processes.Cancelled), self._task.running(), project.git.unless_partial():
            if (file := project.origins.committed(path)) and not project.origins.load(file):
                walk_in_child(project, path)
                if not project.origins.load(file):
                    return
            if file:
                project.commits.details({sha for each in file.origins.values() for sha in (each.commit, *each.changes)})
            with self._lock:
                tracing.file = file
            self._answered(tracing)

    def _answered(self, tracing: _Tracing) -> None:
        tracing.has_answer.set()
        self.generation += 1

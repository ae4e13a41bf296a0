"""Of a worktree's long-lived processes, the one that holds its lock does the background work."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ctx_ls.base.user_folders import user_folder
from ctx_ls.findings.running import table
from ctx_ls.project import Project
from ctx_ls.settings import personal_file
from ctx_ls.store import layout as places
from ctx_ls.store.files import try_lock
from ctx_ls.worker.hook_socket import HookSocket
from ctx_ls.worker.pulse import Probe, pulse, stamps
from ctx_ls.worker.scheduler import Loop, ShowProgress

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from ctx_ls.editor.clipboard import ClipboardWatcher
    from ctx_ls.worker.log_follower import Follower
    from ctx_ls.worker.model_summaries import Batcher
    from ctx_ls.worker.recheck import Rechecker
    from ctx_ls.worker.slow_checks import SlowRunner


class Worker:
    def __init__(self, project: Project, show_progress: ShowProgress, on_findings: Callable[[], None]) -> None:
        self._project = project
        self._show_progress = show_progress
        self._on_findings = on_findings
        self._lock: BaseFileLock | None = None
        self._jobs: list[Batcher | ClipboardWatcher | Follower | Rechecker | SlowRunner] = []
        self._socket: HookSocket | None = None
        self._closed = self._is_waiting = False
        self._changing = threading.Lock()
        self._candidacy = Loop("candidacy", self._stand, project.notice, rest=0, must_poll=lambda: self._is_waiting)
        self._signs = _signs_of_change(project)
        pulse.watch(self._signs)
        self._candidacy.start()

    @property
    def is_elected(self) -> bool:
        return self._lock is not None

    def _stand(self) -> None:
        layout = self._project.layout
        # On a branch from before `ctx init` there is no store, but this person's capture goes on.
        if not (layout.initialised or layout.consent_file.exists()):
            return
        if layout.initialised and not layout.writable and not os.access(layout.private, os.W_OK):
            return  # read-only throughout, which the layout has reported
        from ctx_ls.editor.clipboard import ClipboardWatcher
        from ctx_ls.worker.log_follower import Follower
        from ctx_ls.worker.model_summaries import Batcher
        from ctx_ls.worker.recheck import Rechecker
        from ctx_ls.worker.slow_checks import SlowRunner

        with self._changing:
            self._lock = None if self._closed else try_lock(layout.lock_file("worker"))
            self._is_waiting = self._lock is None
            if self._lock is None:
                return
            self._candidacy.stop()
            self._jobs += [Follower(self._project, self._show_progress), ClipboardWatcher(self._project)]
            if layout.writable:
                slow = SlowRunner(self._project, self._on_findings)
                listeners = (self._on_findings, slow.files_changed)
                self._jobs += [slow, Batcher(self._project), Rechecker(self._project, self._show_progress, listeners)]
            for job in self._jobs:
                job.loop.start()
            self._socket = HookSocket(self._project)

    def close(self) -> None:
        pulse.unwatch(self._signs)
        self._candidacy.stop()
        with self._changing:
            self._closed = True
            for job in self._jobs:
                job.close()
            if self._socket:
                self._socket.close()
            if self._lock:
                self._lock.release()


def _signs_of_change(project: Project) -> Probe:
    """Whatever another process does to the store shows in one of these: most files are replaced by rename."""
    root, private, cache = project.root, project.layout.private, project.root / places.CACHE
    shared = (places.PROJECT_FILE, places.CONSTRAINTS_FILE, places.DECISIONS, places.INTENTS, places.ARCHIVE)
    paths = [
        *(root / name for name in (places.CONTEXT, *shared)),
        *(private, project.index.journal.path, personal_file(), user_folder("data") / "trusted"),
        *(cache, cache / "editors", cache / f"{table.FILE_NAME}-wal"),
    ]
    names = list(map(str, paths))
    return lambda: (stamps(names), project.git.stamp())

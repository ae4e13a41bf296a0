"""Elects one of a worktree's long-lived processes as its worker, which does the background work for all."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ctx_ls.base.progress import ShowProgress
from ctx_ls.base.user_folders import user_folder
from ctx_ls.findings.running import table
from ctx_ls.project import Project
from ctx_ls.settings.personal import personal_file
from ctx_ls.store import layout as places
from ctx_ls.store.files import try_lock
from ctx_ls.worker.hook_socket import AnswerHook, HookSocket
from ctx_ls.worker.scheduler import Job, Scheduler, stamps
from ctx_ls.worker.transcript_follower import TranscriptFollower

if TYPE_CHECKING:
    from filelock import BaseFileLock


@dataclass(eq=False)
class Worker:
    """Every server, `ctx mcp` and `ctxd` has one. The one that gets the lock starts the jobs and answers hooks."""

    _project: Project
    _scheduler: Scheduler
    _show_progress: ShowProgress
    _on_findings: Callable[[], None]
    _answer_hook: AnswerHook

    def __post_init__(self) -> None:
        self._cleanup = ExitStack()
        self.is_elected = self._is_closed = self._is_waiting = False
        self._standby: BaseFileLock | None = None
        self._changing = threading.Lock()
        # A worker that ends leaves no trace but a free lock, so the others poll.
        self._election = Job(
            "election", self._try_to_lead, signs=_signs_of_change(self._project), must_poll=lambda: self._is_waiting
        )
        self._transcripts = TranscriptFollower(self._project, self._show_progress).job
        self._scheduler.add(self._election, self._transcripts)

    def _try_to_lead(self) -> None:
        layout = self._project.layout
        # On a branch from before `ctx init` there is no store, but this person's capture goes on.
        if self.is_elected or not (layout.initialised or layout.consent_file.exists()):
            return
        if layout.initialised and not layout.writable and not os.access(layout.private, os.W_OK):
            return  # Everything is read-only, which the layout has reported.
        with self._changing:
            lock = None if self._is_closed else try_lock(layout.lock_file("worker"))
            self._is_waiting = lock is None
            self._stand_by(self._is_waiting and not self._is_closed)
            if lock:
                self.is_elected = True
                self._cleanup.callback(lock.release)
                self._start_jobs()

    def _stand_by(self, is_waiting: bool) -> None:
        """While anyone holds this second lock, a worker that a hook started makes way, and hooks start no other."""
        if is_waiting:
            self._standby = self._standby or try_lock(self._project.layout.lock_file("standby"))
        elif self._standby:
            self._standby.release()
            self._standby = None

    def _start_jobs(self) -> None:
        # A process that is never elected need not hold these.
        from ctx_ls.worker.log_follower import LogFollower
        from ctx_ls.worker.model_summaries import ModelSummariser
        from ctx_ls.worker.recheck import Rechecker
        from ctx_ls.worker.slow_checks import SlowCheckRunner

        project, scheduler = self._project, self._scheduler
        follower = LogFollower(project, scheduler, self._show_progress)
        self._cleanup.callback(follower.close)
        jobs = [follower.job]
        if project.layout.writable:
            slow = SlowCheckRunner(project, scheduler, self._on_findings)
            self._cleanup.callback(slow.cancel_all)
            rechecker = Rechecker(project, scheduler, self._show_progress, (self._on_findings, slow.files_changed))
            self._cleanup.callback(rechecker.close)
            jobs += [slow.job, rechecker.job, ModelSummariser(project).job]
        scheduler.add(*jobs)
        self._cleanup.callback(scheduler.remove, *jobs)
        self._cleanup.callback(HookSocket(project, self._answer_hook).close)

    def close(self) -> None:
        self._scheduler.remove(self._election, self._transcripts)
        with self._changing:
            self._is_closed = True
            self._stand_by(False)
            self._cleanup.close()


def _signs_of_change(project: Project) -> Callable[[], object]:
    """Watches the paths that show any change to the store. Folders suffice, as most files are replaced by rename."""
    root, private, cache = project.root, project.layout.private, project.root / places.CACHE
    shared = (places.PROJECT_FILE, places.CONSTRAINTS_FILE, places.DECISIONS, places.INTENTS, places.ARCHIVE)
    paths = [
        *(root / name for name in (places.CONTEXT, *shared)),
        *(private, project.index.journal.path, personal_file(), user_folder("data") / "trusted"),
        *(cache, cache / "editors", cache / f"{table.FILE_NAME}-wal"),
    ]
    names = list(map(str, paths))
    return lambda: (stamps(names), project.git.stamp())

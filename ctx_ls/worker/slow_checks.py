"""Starts the slow checkers for files that are open or changed, and cancels runs that a newer save made obsolete."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ctx_ls.base.processes import Cancelled, Task
from ctx_ls.base.text import file_stamp
from ctx_ls.findings.running.slow_checks import SlowCheck
from ctx_ls.findings.service import FindingsService
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job, Scheduler

_MAX_AT_ONCE = 3
_MAX_FILES = 200
Key = tuple[str, str]
"""A checker's name, and the folder in which it runs."""


@dataclass
class _Running:
    task: Task
    versions: dict[str, object]


class SlowCheckRunner:
    def __init__(self, project: Project, scheduler: Scheduler, on_change: Callable[[], None]) -> None:
        self._project = project
        self._on_change = on_change
        self._scheduler = scheduler
        self.job = Job("start slow checks", self._start_due_checks, delay=0.15)
        self._running: dict[Key, _Running] = {}
        self._done: dict[Key, dict[str, object]] = {}
        """The version of each file that each checker last saw."""
        self._conditions: object = None
        self._last_inputs: object = None
        self._disk_changes = 0
        self._changed: tuple[object, list[str]] = (None, [])

    def files_changed(self) -> None:
        self._disk_changes += 1
        self._scheduler.wake(self.job)

    def cancel_all(self) -> None:
        for running in list(self._running.values()):
            running.task.cancel()

    def _start_due_checks(self) -> None:
        project, service = self._project, self._project.findings
        conditions = (service, bool(project.trust), service.publisher.is_on, project.layout.cache_stamp())
        if conditions != self._conditions:
            self._conditions, self._done = conditions, {}
            self.cancel_all()
        opened = {document.path for editor in project.editors.states() for document in editor.documents}
        disk = (self._disk_changes, project.git.stamp())
        inputs = (conditions, opened, disk, set(self._running))
        if inputs == self._last_inputs or not service.publisher.is_on:
            return
        self._last_inputs = inputs
        if disk != self._changed[0]:
            self._changed = (disk, project.tree.kept(project.git.status().changed)[:_MAX_FILES])
        service.slow.prune()
        # A file that went back to how it was committed needs a last run too.
        known = {path for versions in self._done.values() for path in versions}
        known.update(path for running in list(self._running.values()) for path in running.versions)
        current = {*project.tree.kept(opened), *self._changed[1], *service.table.recently_changed()[:_MAX_FILES]}
        flagged = [path for _, path in service.table.sources("slow")][:_MAX_FILES]
        for check in service.slow.jobs({*current, *known, *flagged}):
            self._consider(service, check)

    def _consider(self, service: FindingsService, check: SlowCheck) -> None:
        key, conditions = (check.checker.name, check.unit), service.slow.conditions(check)
        versions: dict[str, object] = {
            path: (file_stamp(self._project.root / path), conditions) for path in check.paths
        }
        if running := self._running.get(key):
            if any(versions.get(path) != seen for path, seen in running.versions.items()):
                running.task.cancel()
            return
        done = self._done.setdefault(key, {})
        due = {path: version for path, version in versions.items() if done.get(path) != version}
        if due and len(self._running) < _MAX_AT_ONCE:
            self._running[key] = running = _Running(Task(), due)
            run = partial(self._run, service, check._replace(paths=list(due)), key, running, done)
            self._scheduler.add(Job(f"run {check.checker.name}", run, once=True))

    def _run(
        self, service: FindingsService, check: SlowCheck, key: Key, running: _Running, done: dict[str, object]
    ) -> None:
        try:
            with suppress(Cancelled), running.task.running():
                service.slow.store(check)
        finally:
            # A failure counts as done, too: trying again on the same files would only repeat it.
            if not running.task.cancelled:
                done.update(running.versions)
            del self._running[key]
            self._last_inputs = None
            self._scheduler.wake(self.job)
            self._on_change()

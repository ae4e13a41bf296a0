"""Follows the agents' logs, and keeps `intents/` complete."""

import os
import time
from functools import partial
from pathlib import Path

from ctx_ls.agents.registry import all_agents, readers_in_use
from ctx_ls.base.errors import cause
from ctx_ls.base.progress import ShowProgress
from ctx_ls.base.text import file_stamp
from ctx_ls.history.capture.backlog import Logs
from ctx_ls.project import Project
from ctx_ls.store.layout import INTENTS
from ctx_ls.worker.background_index import index_in_child
from ctx_ls.worker.bulk_import import child_import
from ctx_ls.worker.file_events import ChangedPaths, RecursiveWatch
from ctx_ls.worker.scheduler import Job, Scheduler

_BULK_BYTES = 1_000_000
_BULK_RECORDS = 300
# Events can be missed, and a failed reading must be tried again.
_SWEEP_SECONDS = 60
# Some agents write to their databases all the time.
_POLL_SECONDS = 3


class LogFollower:
    def __init__(self, project: Project, scheduler: Scheduler, show_progress: ShowProgress) -> None:
        self._project = project
        self._show_progress = show_progress
        self.job = Job("follow logs", self._run, delay=0.3, signs=self._unwatched, must_poll=lambda: self._watch_failed)
        self._watch_failed = False
        self._changes = ChangedPaths(partial(scheduler.wake, self.job))
        self._watch: RecursiveWatch | None = None
        self._watched: set[Path] = set()
        self._folders: Logs = {}
        self._polled: Logs = {}
        self._agents_places: list[Path] = []
        self._next_poll = self._next_sweep = 0.0
        self._polled_stamps: object = None
        self._settings: object = None
        self._checkout: object = None
        self._journal: object = None

    def _unwatched(self) -> object:
        """Returns the state of the polled logs, and of the folders that cannot be watched until they exist."""
        present = _existing([*self._folders, *self._agents_places])
        return present, [reader.stamp(file) for file, reader in self._polled.items()]

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _run(self) -> None:
        project = self._project
        if project.index.is_far_behind():
            with self._show_progress("Indexing the history"):
                index_in_child(project)
        project.index.refresh()
        project.retention.apply_team_changes()
        consent = file_stamp(project.layout.consent_file)
        logs = self._changed_logs((consent, project.configuration.team_stamp())) if consent else {}
        if consent and not logs:
            project.importer.settle()
        journal = file_stamp(project.index.journal.path)
        # Midway through a rebase or checkout, files that look lost are about to return.
        restore = bool(journal) and self._checkout_stamp() != self._checkout and not project.git.is_busy()
        if not (logs or restore or journal != self._journal):
            return
        self._journal = journal
        if restore:
            self._checkout = self._checkout_stamp()
        if project.importer.backlog(logs) > _BULK_BYTES or (restore and len(project.index.unshared()) > _BULK_RECORDS):
            with self._show_progress("Reading agents' logs") as report, child_import(project) as finish:
                finish(report)
        else:
            project.importer.capture(logs, live=True)
            settled = self._checkout == self._checkout_stamp()
            if project.publisher.publish(thorough=restore) and settled:
                self._checkout = self._checkout_stamp()  # Our own writes need no second look.

    def _checkout_stamp(self) -> object:
        """Returns a value that changes when git may have removed published records."""
        return self._project.git.head(), file_stamp(self._project.root / INTENTS)

    def _changed_logs(self, settings: object) -> Logs:
        importer, now = self._project.importer, time.monotonic()
        files, folders = self._changes.take()
        is_due = (settings, _existing(self._agents_places)) != self._settings or now > self._next_sweep
        if is_due:
            self._project.retention.expire()
            roots = self._project.consent.folders().roots
            # An agent's readers are imported only once it has been used, which one of these places shows.
            self._agents_places = [place for agent in all_agents() for place in agent.places(roots)]
            self._settings, self._next_sweep = (settings, _existing(self._agents_places)), now + _SWEEP_SECONDS
            readers = readers_in_use(roots)
            self._folders = {folder: reader for reader in readers for folder in reader.folders(roots)}
            self._polled = {file: reader for reader in readers for file in reader.files(roots)}
        if self._watch_folders() or is_due or folders:
            return importer.unread_logs()
        touched = {
            log: reader
            for file in files
            for folder, reader in self._folders.items()
            if file.is_relative_to(folder) and (log := reader.log_changed_by(file))
        }
        if now > self._next_poll:
            stamps = {file: reader.stamp(file) for file, reader in self._polled.items()}
            if stamps != self._polled_stamps:
                self._polled_stamps, self._next_poll = stamps, now + _POLL_SECONDS
                touched |= self._polled
        return importer.unread_logs(touched) if touched else {}

    def _watch_folders(self) -> bool:
        present = set(filter(os.path.isdir, self._folders))
        new, self._watched = present - self._watched, present
        for folder in new:
            try:
                self._watch = self._watch or RecursiveWatch(self._changes)
                self._watch.watch(folder)
            except OSError as error:
                self._watch_failed = True
                self._project.notice(f"Cannot watch {folder} ({cause(error)}); it is read once a minute instead.")
        return bool(new)


def _existing(paths: list[Path]) -> list[Path]:
    return [path for path in paths if os.access(path, os.F_OK)]

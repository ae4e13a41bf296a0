"""Rechecks files that change on disk."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ctx_ls.base.errors import cause
from ctx_ls.base.progress import ShowProgress
from ctx_ls.findings.checkers import CHECKERS
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.project import Project
from ctx_ls.worker.file_events import ChangedPaths, TreeWatch
from ctx_ls.worker.scheduler import Job, Scheduler

_CONFIGURATION_FILES = {name for checker in CHECKERS for name in checker.configuration_files}
_MANY_FILES = 200


@dataclass(eq=False)
class Rechecker:
    _project: Project
    _scheduler: Scheduler
    _show_progress: ShowProgress
    _listeners: Sequence[Callable[[], None]]

    def __post_init__(self) -> None:
        self.job = Job("recheck changed files", self._run, delay=0.1)
        self._changes = ChangedPaths(partial(self._scheduler.wake, self.job))
        self._watch: TreeWatch | None = None
        self._conditions: object = None

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _run(self) -> None:
        project = self._project
        if not project.findings.publisher.is_on:
            self._changes.take()
            self._conditions = self._conditions and "off"
            return
        if self._conditions is None:
            try:
                self._watch = TreeWatch(project.tree, self._changes, project.notice)
            except OSError as error:
                project.notice(f"Cannot watch {project.root} ({cause(error)}); files are checked when saved here.")
        files, folders = self._changes.take()
        paths = set(project.tree.kept(self._relative(files)))
        own_folders = project.tree.kept(self._relative(folders), folders=True)
        names = {file.name for file in files}
        if self._watch:
            with_rules = {file.parent for file in files if file.name == ".gitignore"}
            self._watch.update(self._relative(folders), self._relative(with_rules))
        # Git would go through its whole index to say that an empty folder has no files.
        new_folders = [folder for folder in own_folders if not _is_empty(project.root / folder)]
        if ".gitignore" in names:
            project.findings.disk.keep_only(project.tree.kept)
        paths.update(path for folder in new_folders for path in project.tree.files(folder))
        if len(paths) > _MANY_FILES and project.git.dirs:
            # This is probably a checkout. Files that match the commit can wait until they are opened.
            paths &= project.git.status().changed
        if folders:
            paths.update(project.findings.disk.vanished())
        if own_folders and not new_folders:
            paths.update(project.findings.disk.stale())  # An empty folder may have taken the place of a full one.
        conditions = (
            project.git.stamp(),
            project.configuration.team_stamp(),
            project.layout.cache_stamp(),
            project.constraints.stamp(),
            bool(project.trust),
        )
        if conditions != self._conditions or names & _CONFIGURATION_FILES:
            paths.update(project.tree.kept(project.git.status().changed), OWN_FILES)
        elif not (paths or files or new_folders):
            return
        self._conditions = conditions
        paths.update(project.findings.disk.stale())
        if len(paths) > _MANY_FILES:
            with self._show_progress("Checking changed files") as report:
                project.findings.disk.check(paths, report)
        else:
            project.findings.disk.check(paths)
        for listener in self._listeners:
            listener()

    def _relative(self, paths: set[Path]) -> list[str]:
        root = self._project.root
        return [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]


def _is_empty(folder: Path) -> bool:
    """Tells whether a folder exists, with no file at any depth."""
    return os.path.isdir(folder) and not any(names for _, _, names in os.walk(folder))

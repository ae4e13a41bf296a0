"""Brings the store up to date with the agents' logs, for a command or a hook that runs with no worker."""

import math
from dataclasses import dataclass

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import ShowProgress, no_progress
from ctx_ls.history.capture.backlog import settings_key
from ctx_ls.history.capture.importer import LogImporter
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.sharing.retention import Retention
from ctx_ls.store import known_projects
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout

# An agent is waiting for the answer, so a larger backlog is left for later.
QUICK_BYTES = 30_000_000


@dataclass(eq=False)
class CatchUp:
    _layout: Layout
    _index: Index
    _importer: LogImporter
    _retention: Retention
    _notice: Notices

    def run(self, progress: ShowProgress = no_progress, most_bytes: float = math.inf) -> None:
        """Reads what is new, unless that is more than `most_bytes`."""
        self._index.refresh(thorough=True)
        key = settings_key(self._layout)
        self._retention.apply_team_changes()
        if self._layout.consent_file.exists():
            CaptureProgress(self._layout).is_first_time(key)
            known_projects.add(self._layout.root)
            self._retention.expire()
            logs = self._importer.unread_logs()
            if logs and self._importer.backlog(logs) <= most_bytes:
                with progress("Reading agents' logs") as report:
                    self._importer.capture(logs, report, live=True)
            else:
                self._importer.settle()

    def attempt(self, most_bytes: float = math.inf) -> None:
        """Reports a failure as a notice, because what is already stored can still answer the question."""
        try:
            self.run(most_bytes=most_bytes)
        except CtxError as error:
            self._notice(str(error))

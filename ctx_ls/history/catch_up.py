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

# An agent is waiting for the answer, so the rest of a backlog is left for the next call.
QUICK_SECONDS = 0.5
_OWN_LOG_SECONDS = 3
_ID_LENGTH = 8


@dataclass(eq=False)
class CatchUp:
    _layout: Layout
    _index: Index
    _importer: LogImporter
    _retention: Retention
    _notice: Notices

    def run(
        self, progress: ShowProgress = no_progress, seconds: float = math.inf, session: str = "", log: str = ""
    ) -> None:
        """Reads what is new, for about `seconds`. Before that it reads the conversation at hand, by its id or log."""
        self._index.refresh(thorough=True)
        key = settings_key(self._layout)
        self._retention.apply_team_changes()
        if self._layout.consent_file.exists():
            CaptureProgress(self._layout).is_first_time(key)
            known_projects.add(self._layout.root)
            self._retention.expire()
            logs = self._importer.unread_logs()
            # Most agents put a session's id in the paths of its own log and of its subagents' logs.
            has_id = len(session) >= _ID_LENGTH
            if own := [each for each in logs if str(each) == log or (has_id and session in str(each))]:
                self._importer.capture({each: logs.pop(each) for each in own}, live=True, seconds=_OWN_LOG_SECONDS)
            if logs:
                with progress("Reading agents' logs") as report:
                    self._importer.capture(logs, report, live=True, seconds=seconds)
            elif not own:
                self._importer.settle()

    def attempt(self, seconds: float = math.inf) -> None:
        """Reports a failure as a notice, because what is already stored can still answer the question."""
        try:
            self.run(seconds=seconds)
        except CtxError as error:
            self._notice(str(error))

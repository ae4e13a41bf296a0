"""Changes to what is already stored. Each is noted in the audit log, where there is one."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ctx_ls.base.clock import parse_age
from ctx_ls.base.errors import Notices
from ctx_ls.git import Git
from ctx_ls.history.capture.backlog import terms_of
from ctx_ls.history.capture.log_scan import Report
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.intake import Intake
from ctx_ls.history.sharing.erasure import Eraser, Traces
from ctx_ls.settings import RetentionSettings
from ctx_ls.store.archive import Archived, archive
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout

_QUICK_BYTES = 30_000_000


class Upkeep:
    def __init__(self, layout: Layout, git: Git, index: Index, intake: Intake, notice: Notices) -> None:
        self._layout = layout
        self._index = index
        self._intake = intake
        self._notice = notice
        self._eraser = Eraser(layout, git, index, notice)

    def redact(self, intents: Collection[str]) -> tuple[list[Path], Traces]:
        result = self._eraser.redact(intents)
        self._intake.audit("redact", intents=sorted(intents))
        return result

    def catch_up(
        self, progress: Callable[[], AbstractContextManager[Report]] | None = None, most_bytes: float = math.inf
    ) -> None:
        """On what the agents logged since anyone last looked: no editor need be running."""
        self._index.refresh(thorough=True)
        terms = terms_of(self._layout)
        self.follow_team()
        if self._layout.consent_file.exists():
            CaptureProgress(self._layout).is_news(terms)
            self.expire()
            logs = self._intake.unread_logs()
            if logs and self._intake.backlog(logs) <= most_bytes:
                with progress() if progress else nullcontext(lambda done, total: None) as report:
                    self._intake.capture(logs, report, live=True)
            else:
                self._intake.settle()

    def catch_up_quickly(self) -> None:
        """While an agent waits, so a large backlog is left for later."""
        self.catch_up(most_bytes=_QUICK_BYTES)

    def follow_team(self) -> None:
        """Applies what a pull may have brought: a stricter privacy mode, and other people's redactions."""
        if redacted := self._index.keep_tombstones():
            self._eraser.erase(redacted, shared=False)
        self._intake.heed_team()

    def expire(self, team: RetentionSettings | None = None) -> int:
        """Deletes what is older than this person agreed to keep; from shared files, if too old for the `team` too."""
        limit, shared = self._intake.expired_before(), team is not None
        limit = max(0, min(limit, time.time() - parse_age(team.delete_after))) if team else limit
        self._index.refresh()
        expired = self._index.older_than(limit, shared=shared) if limit else set()
        if expired:
            self._eraser.erase(expired, shared=shared)
            self._intake.audit("expire", intents=sorted(expired))
        return len(expired)

    def archive(self, schedule: RetentionSettings, older_than: float | None) -> Archived:
        now = time.time()
        warm_before = now - parse_age(schedule.hot_storage) if older_than is None else older_than
        done = archive(self._layout, warm_before, now - parse_age(schedule.warm_storage), self._notice)
        self._index.refresh(thorough=True)
        if done.files:
            self._intake.audit("archive", records=done.records, files=[file.name for file in done.files])
        return done

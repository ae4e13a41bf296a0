"""Redacts, expires and archives stored records. Each change is noted in the audit log, where there is one."""

import time
from collections.abc import Collection
from pathlib import Path

from ctx_ls.base.clock import parse_age
from ctx_ls.base.errors import Notices
from ctx_ls.git import Git
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.sharing.erasure import Eraser, Traces
from ctx_ls.settings import RetentionSettings
from ctx_ls.store.archive import Archived, archive
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout


class Retention:
    def __init__(self, layout: Layout, git: Git, index: Index, consent: CaptureConsent, notice: Notices) -> None:
        self._layout = layout
        self._index = index
        self._consent = consent
        self._notice = notice
        self._eraser = Eraser(layout, git, index, notice)

    def redact(self, intents: Collection[str]) -> tuple[list[Path], Traces]:
        result = self._eraser.redact(intents)
        self._consent.audit("redact", intents=sorted(intents))
        return result

    def follow_team(self) -> None:
        """Applies what a pull may have brought: a stricter privacy mode, and other people's redactions."""
        if redacted := self._index.keep_tombstones():
            self._eraser.erase(redacted, shared=False)
        self._consent.note_team_mode()

    def expire(self, team: RetentionSettings | None = None) -> int:
        """Deletes what is older than this person agreed to keep; from shared files, if too old for the `team` too."""
        limit, shared = self._consent.expired_before(), team is not None
        limit = max(0, min(limit, time.time() - parse_age(team.delete_after))) if team else limit
        self._index.refresh()
        expired = self._index.older_than(limit, shared=shared) if limit else set()
        if expired:
            self._eraser.erase(expired, shared=shared)
            self._consent.audit("expire", intents=sorted(expired))
        return len(expired)

    def archive(self, schedule: RetentionSettings, older_than: float | None) -> Archived:
        now = time.time()
        warm_before = now - parse_age(schedule.hot_storage) if older_than is None else older_than
        done = archive(self._layout, warm_before, now - parse_age(schedule.warm_storage), self._notice)
        self._index.refresh(thorough=True)
        if done.files:
            self._consent.audit("archive", records=done.records, files=[file.name for file in done.files])
        return done

"""Tracks what this person has agreed to in this clone, and derives the privacy policy from it."""

import getpass
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ctx_ls.base.clock import DAY, parse_age
from ctx_ls.base.text import file_stamp
from ctx_ls.git import Git
from ctx_ls.history.capture.backlog import roots_of
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.capture.recorder import Recorder, RepositoryFolders
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.team import PrivacyMode, ProjectSettings
from ctx_ls.store import known_projects
from ctx_ls.store.audit import AuditLog
from ctx_ls.store.configuration import Configuration
from ctx_ls.store.consent import Consent, load_consent, save_consent
from ctx_ls.store.files import locked
from ctx_ls.store.layout import Layout


def capture_lock(layout: Layout, *, helping: bool) -> Path:
    """A large import is shared between two processes, each of which has a lock of its own."""
    return layout.private / "locks" / ("capture-helper.lock" if helping else "capture.lock")


@dataclass(eq=False)
class CaptureConsent:
    """Everything that adds records gets its `Recorder` here, so that no text skips the privacy policy."""

    _layout: Layout
    _git: Git
    _configuration: Configuration
    _progress: CaptureProgress
    _categorise: Callable[[str], str | None]

    def given(self) -> Consent | None:
        return load_consent(self._layout)

    def recorder(self, *, private: bool = False, author: str | None = None) -> Recorder:
        """The records of a `private` recorder are never shared."""
        policies = self._policies("local_only") if private else self._policies()
        return Recorder(policies, self._author() if author is None else author, self._categorise)

    def _author(self) -> str:
        if name := self._git.config("user.name"):
            return name
        try:
            return getpass.getuser()
        except (KeyError, OSError):
            return "unknown"

    def policy(self) -> Policy:
        return self._policies()(math.inf)

    def _policies(self, *more: PrivacyMode) -> Callable[[float], Policy]:
        """Returns a function that gives the policy for a turn's time."""
        consent, team = self.given() or Consent(since=0), self._configuration.team_privacy()
        by_modes = cache(lambda modes: Policy(team, *modes, *more, may_share_replies=consent.share_replies))
        return lambda moment: by_modes(consent.modes_at(moment))

    def note_team_mode(self) -> None:
        consent, mode = self.given(), self._configuration.team_privacy().mode
        if consent and self._layout.initialised and mode not in consent.team_modes:
            self.agree(history=False)

    def expired_before(self) -> float:
        """Rounds down to whole days, so that records are deleted once a day and not one by one."""
        consent = self.given()
        return max(0, time.time() - parse_age(consent.delete_after)) // DAY * DAY if consent else 0

    def audit(self, action: str, **details: object) -> None:
        consent = self.given()
        if (consent and consent.audit) or self._configuration.team.privacy.audit:
            AuditLog(self._layout).write(self._author(), action, details)

    def agree(
        self,
        *,
        history: bool,
        privacy: PrivacyMode | None = None,
        former_roots: Iterable[Path] = (),
        terms: ProjectSettings | None = None,
    ) -> Consent:
        """Starts capture in this clone, or widens it. `terms` are the team's settings, as shown to the person."""
        with (
            locked(capture_lock(self._layout, helping=False), timeout=600),
            locked(capture_lock(self._layout, helping=True), timeout=600),
        ):
            before = self.given()
            consent = (before or Consent(since=time.time())).model_copy()
            consent.since = 0 if history else consent.since
            consent.privacy = privacy or consent.privacy
            present, named = {*map(str, self._git.worktrees())}, {*map(str, former_roots)}
            consent.roots = sorted({*consent.roots, *present, *named})
            consent.named_roots = sorted({*consent.named_roots, *named})
            consent.left = {root: consent.left.get(root) or time.time() for root in {*consent.roots} - present}
            if before and terms:
                consent.team_modes, now = [], time.time()
                loosened = {before.privacy, *before.team_modes} - {consent.privacy, terms.privacy.mode}
                consent.former_modes = [*before.former_modes, *((now, mode) for mode in sorted(loosened))]
            if self._layout.initialised:
                consent.team_modes = sorted({*consent.team_modes, self._configuration.team.privacy.mode})
            if terms:
                consent.audit, consent.delete_after = terms.privacy.audit, terms.retention.delete_after
                consent.share_replies = terms.privacy.share_replies
            added = {*consent.roots} - {*before.roots} if before else set()
            if before and (before.since != consent.since or (added and (history or named))):
                self._progress.start_over()
            elif added:
                # A log can name a new worktree only after it was made.
                made = (file_stamp(f"{root}/.git") or (0, 0, 0) for root in added)
                self._progress.start_over_since(min(stamp[2] for stamp in made) / 1e9 - 2)
            if consent != before:
                save_consent(self._layout, consent)
                self.audit("consent", **consent.model_dump(include={"since", "privacy", "delete_after"}))
            known_projects.add(self._layout.root)
            return consent

    def folders(self) -> RepositoryFolders:
        consent = self.given() or Consent(since=0)
        return RepositoryFolders(roots_of(self._git, consent.roots), consent.left, consent.named_roots)

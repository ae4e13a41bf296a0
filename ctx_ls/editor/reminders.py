"""Reminds a person of deferred findings before a commit, or when they move to another branch or folder."""

import time
from collections.abc import Callable
from pathlib import PurePosixPath

from ctx_ls.base.text import one_line
from ctx_ls.findings.agent_files import FindingsSnapshot
from ctx_ls.findings.model import Finding
from ctx_ls.findings.ranking.summary import deferred, summary


class Reminders:
    def __init__(self, show: Callable[[str, list[Finding]], None]) -> None:
        self._show = show
        self._last_state: tuple[str | None, str | None, bool] | None = None
        self._waiting: list[Finding] = []
        self._reminded: set[str] = set()
        self._reminded_at = -float("inf")
        self._waiting_since = 0.0

    def update(self, snapshot: FindingsSnapshot, branch: str | None, active: str | None) -> None:
        """A finding is mentioned once, and again before a commit. Commits and branches ignore the batch interval."""
        now, interval = time.monotonic(), snapshot.situation.rules.batch_seconds
        folder = str(PurePosixPath(active).parent) if active else self._last_state and self._last_state[1]
        before, self._last_state = self._last_state, (branch, folder, bool(snapshot.staged))
        held = deferred(snapshot.findings)
        earlier, self._waiting = self._waiting, [each for each in held if each.id not in self._reminded]
        self._waiting_since = self._waiting_since if earlier else now
        if before is None:
            return
        old_branch, old_folder, was_staged = before
        if snapshot.staged and not was_staged:
            self._remind("Before you commit", held)
        elif branch != old_branch:
            self._remind(f"Left on {old_branch or 'the last commit'}", earlier or self._waiting)
        elif now - self._reminded_at < interval or snapshot.situation.phase == "typing":
            return
        elif old_folder and folder != old_folder:
            left = [each for each in self._waiting if str(PurePosixPath(each.file).parent) == old_folder]
            self._remind("Left behind", left)
        elif now - self._waiting_since >= interval:
            # What is on the screen needs no reminder.
            self._remind("Deferred", [each for each in self._waiting if not each.seen_by_user])

    def _remind(self, occasion: str, findings: list[Finding]) -> None:
        if findings:
            self._reminded.update(each.id for each in findings)
            self._reminded_at = time.monotonic()
            self._show(one_line(f"{occasion}: {summary(findings)}. `ctx findings --new` lists them.", 400), findings)

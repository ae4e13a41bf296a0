"""The moments at which a person is told what was deferred: a commit, another branch, another part of the tree."""

import time
from collections.abc import Callable
from pathlib import PurePosixPath

from ctx_ls.base.text import one_line
from ctx_ls.findings.agent_files import FindingsSnapshot
from ctx_ls.findings.model import Finding
from ctx_ls.findings.ranking.summary import deferred, summary


class Reminders:
    def __init__(self, tell: Callable[[str, list[Finding]], None]) -> None:
        self._tell = tell
        self._place: tuple[str | None, str | None, bool] | None = None
        self._waiting: list[Finding] = []
        self._told: set[str] = set()
        self._told_at = -float("inf")
        self._waiting_since = 0.0

    def look(self, snapshot: FindingsSnapshot, branch: str | None, active: str | None) -> None:
        """A finding is brought up once, and again before a commit. Commits and branches ignore the batch interval."""
        now, interval = time.monotonic(), snapshot.situation.rules.batch_seconds
        area = str(PurePosixPath(active).parent) if active else self._place and self._place[1]
        before, self._place = self._place, (branch, area, bool(snapshot.staged))
        held = deferred(snapshot.findings)
        earlier, self._waiting = self._waiting, [each for each in held if each.id not in self._told]
        self._waiting_since = self._waiting_since if earlier else now
        if before is None:
            return
        if snapshot.staged and not before[2]:
            self._say("Before you commit", held)
        elif branch != before[0]:
            self._say(f"Left on {before[0] or 'the last commit'}", earlier or self._waiting)
        elif now - self._told_at < interval or snapshot.situation.phase == "typing":
            return
        elif area != before[1] and before[1]:
            left = [each for each in self._waiting if str(PurePosixPath(each.file).parent) == before[1]]
            self._say("Left behind", left)
        elif now - self._waiting_since >= interval:
            # What is on the screen needs no reminder.
            self._say("Deferred", [each for each in self._waiting if not each.seen_by_user])

    def _say(self, occasion: str, findings: list[Finding]) -> None:
        if findings:
            self._told.update(each.id for each in findings)
            self._told_at = time.monotonic()
            self._tell(one_line(f"{occasion}: {summary(findings)}. `ctx findings --new` lists them.", 400), findings)

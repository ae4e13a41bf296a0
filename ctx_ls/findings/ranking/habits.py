"""Records what the user dismissed, fixed and asked for, in a private file that outlasts the index."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, ValidationError

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import file_stamp
from ctx_ls.findings.identity import Anchor
from ctx_ls.findings.model import Finding, Observed
from ctx_ls.store.files import PRIVATE, locked, read_json, refuse_newer, replace_file
from ctx_ls.store.layout import Layout

HABITS_VERSION = 1
MOST_GAINED, MOST_LOST = 15, 30
_PER_FIX, _PER_DISMISSAL = 3, 10


class _Extensible(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Dismissal(_Extensible):
    label: str
    until: float | None = None
    file: str | None = None
    anchor: Anchor | None = None
    lowered: str | None = None
    """The rule whose score this lowered, which undoing it raises again."""


class StoredHabits(_Extensible):
    version: int = HABITS_VERSION
    dismissed: dict[str, Dismissal] = {}
    """A key is a finding's id, or `rule:CODE`."""
    requested: dict[str, float] = {}
    """The time until which each category is raised."""
    adjustments: dict[str, int] = {}
    """The points that are added to each rule's score."""
    counts: dict[str, int] = {}


@dataclass(frozen=True)
class ScoreAdjustments:
    dismissed: frozenset[str] = frozenset()
    requested: frozenset[str] = frozenset()
    points: tuple[tuple[str, int], ...] = ()

    def hides(self, finding: Observed) -> bool:
        by_rule = finding.category != "security" and f"rule:{finding.code}" in self.dismissed
        return by_rule or finding.id in self.dismissed


class Habits:
    def __init__(self, layout: Layout, notice: Notices) -> None:
        self._file = layout.private / "habits.json"
        self._notice = notice
        self._cached = lru_cache(1)(lambda stamp: self._read())

    @property
    def stored(self) -> StoredHabits:
        return self._cached(file_stamp(self._file))

    def in_force(self) -> dict[str, Dismissal]:
        now = time.time()
        return {key: each for key, each in self.stored.dismissed.items() if each.until is None or each.until > now}

    def anchors(self, path: str) -> dict[str, Anchor]:
        return {id: each.anchor for id, each in self.stored.dismissed.items() if each.anchor and each.file == path}

    def may_hide(self, checker: str, path: str) -> bool:
        """Tells whether any dismissal could be about this checker's findings in this file."""
        return any(
            key.startswith("rule:") or (key.startswith(f"{checker}_") and each.label.startswith(f"{path}:"))
            for key, each in self.in_force().items()
        )

    def adjustments(self) -> ScoreAdjustments:
        habits, now = self.stored, time.time()
        return ScoreAdjustments(
            frozenset(self.in_force()),
            frozenset(category for category, until in habits.requested.items() if until > now),
            # A single dismissal does not lower a score.
            tuple((code, points) for code, points in habits.adjustments.items() if not -_PER_DISMISSAL <= points <= 0),
        )

    def unhidden(self, findings: Iterable[Observed]) -> list[Observed]:
        """Leaves out the findings that were dismissed or snoozed."""
        adjustments = self.adjustments()
        return [finding for finding in findings if not adjustments.hides(finding)]

    def dismiss(self, finding: Finding, until: float | None, anchor: Anchor | None = None) -> None:
        """With `until` it is a snooze, which does not affect the rule's score."""
        with self._changing() as habits:
            lowered = earlier.lowered if (earlier := habits.dismissed.get(finding.id)) else None
            if not earlier and until is None:
                _add(habits, {"ignored": finding.is_new})
                if finding.category not in ("security", "intent"):
                    _adjust(habits, lowered := finding.code, -_PER_DISMISSAL)
            label = f"{finding.file}: {finding.message}"
            habits.dismissed[finding.id] = Dismissal(
                label=label, until=until, file=finding.file, anchor=anchor, lowered=lowered
            )

    def move_anchor(self, id: str, anchor: Anchor) -> None:
        with self._changing() as habits:
            if id in habits.dismissed:
                habits.dismissed[id].anchor = anchor

    def dismiss_rule(self, code: str, until: float | None) -> None:
        with self._changing() as habits:
            habits.dismissed[f"rule:{code}"] = Dismissal(label=f"every {code}", until=until)

    def restore(self, name: str) -> bool:
        """Undoes what is recorded for an id, rule or category. Returns False if there was nothing."""
        with self._changing() as habits:
            undone = [habits.dismissed.pop(key, None) for key in (name, f"rule:{name}")]
            for code in (each.lowered for each in undone if each and each.lowered):
                _adjust(habits, code, min(_PER_DISMISSAL, max(0, -habits.adjustments.get(code, 0))))
            return any([*undone, habits.adjustments.pop(name, None), habits.requested.pop(name, None)])

    def request(self, category: str, until: float) -> None:
        with self._changing() as habits:
            habits.requested[category] = until

    def note(self, counts: Mapping[str, int], fixed_rules: Counter[str]) -> None:
        if any(counts.values()) or fixed_rules:
            with self._changing() as habits:
                _add(habits, counts)
                for code, times in fixed_rules.items():
                    _adjust(habits, code, _PER_FIX * times)

    def _read(self) -> StoredHabits:
        try:
            return StoredHabits.model_validate(read_json(self._file)) if self._file.exists() else StoredHabits()
        except ValidationError:
            self._notice(f"{self._file} is damaged, so dismissals are not applied; fix it or delete it.")
            return StoredHabits(version=0)

    @contextmanager
    def _changing(self) -> Iterator[StoredHabits]:
        with locked(self._file.parent / "locks" / "habits.lock"):
            habits, now = self._read(), time.time()
            refuse_newer(self._file, habits.version, HABITS_VERSION)
            if not habits.version:
                raise CtxError(f"{self._file} is damaged, so it is not changed; fix it or delete it.")
            habits.dismissed = {key: each for key, each in habits.dismissed.items() if (each.until or now) >= now}
            yield habits
            replace_file(self._file, habits.model_dump_json().encode(), mode=PRIVATE, durable=True)


def _add(habits: StoredHabits, counts: Mapping[str, int]) -> None:
    habits.counts = dict(Counter(habits.counts) + Counter(counts))


def _adjust(habits: StoredHabits, code: str, points: int) -> None:
    habits.adjustments[code] = max(-MOST_LOST, min(MOST_GAINED, habits.adjustments.get(code, 0) + points))

"""What this person dismissed, fixed and asked for. It is private, and outlasts the index."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, ValidationError

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import file_stamp
from ctx_ls.findings.model import Finding, Observed
from ctx_ls.store.files import PRIVATE, locked, read_json, refuse_newer, replace_file
from ctx_ls.store.layout import Layout

HABITS_VERSION = 1
MOST_GAINED, MOST_LOST = 15, 30
_PER_FIX, _PER_DISMISSAL = 3, 10


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Dismissal(_Part):
    label: str
    until: float | None = None


class Kept(_Part):
    version: int = HABITS_VERSION
    dismissed: dict[str, Dismissal] = {}
    """By a finding's id, or `rule:CODE`."""
    requested: dict[str, float] = {}
    """Until when each category is raised."""
    adjustments: dict[str, int] = {}
    """By rule, in hundredths of a score."""
    counts: dict[str, int] = {}


@dataclass(frozen=True)
class ScoreAdjustments:
    """What holds at this moment."""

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
    def kept(self) -> Kept:
        return self._cached(file_stamp(self._file))

    def adjustments(self) -> ScoreAdjustments:
        kept, now = self.kept, time.time()
        return ScoreAdjustments(
            frozenset(key for key, each in kept.dismissed.items() if each.until is None or each.until > now),
            frozenset(category for category, until in kept.requested.items() if until > now),
            # One dismissal is no habit yet.
            tuple((code, points) for code, points in kept.adjustments.items() if not -_PER_DISMISSAL <= points <= 0),
        )

    def unhidden(self, findings: Iterable[Observed]) -> list[Observed]:
        """Leaves out the findings that were dismissed or snoozed."""
        adjustments = self.adjustments()
        return [finding for finding in findings if not adjustments.hides(finding)]

    def dismiss(self, finding: Finding, until: float | None) -> None:
        """A snooze only says "not now", so nothing is learned from it."""
        with self._changing() as kept:
            if finding.id not in kept.dismissed and until is None:
                _add(kept, {"ignored": finding.is_new})
                if finding.category != "security":
                    _lean(kept, finding.code, -_PER_DISMISSAL)
            kept.dismissed[finding.id] = Dismissal(label=f"{finding.file}: {finding.message}", until=until)

    def dismiss_rule(self, code: str, until: float | None) -> None:
        with self._changing() as kept:
            kept.dismissed[f"rule:{code}"] = Dismissal(label=f"every {code}", until=until)

    def restore(self, name: str) -> bool:
        """A finding's id, or a rule, which also forgets what was learned of it. False if there was nothing to undo."""
        with self._changing() as kept:
            undone = [kept.dismissed.pop(key, None) for key in (name, f"rule:{name}")]
            return any([*undone, kept.adjustments.pop(name, None), kept.requested.pop(name, None)])

    def request(self, category: str, until: float) -> None:
        with self._changing() as kept:
            kept.requested[category] = until

    def note(self, counts: Mapping[str, int], fixed_rules: Counter[str]) -> None:
        if any(counts.values()) or fixed_rules:
            with self._changing() as kept:
                _add(kept, counts)
                for code, times in fixed_rules.items():
                    _lean(kept, code, _PER_FIX * times)

    def _read(self) -> Kept:
        try:
            return Kept.model_validate(read_json(self._file)) if self._file.exists() else Kept()
        except ValidationError:
            self._notice(f"{self._file} is damaged, so dismissals are not applied; mend it or delete it.")
            return Kept(version=0)

    @contextmanager
    def _changing(self) -> Iterator[Kept]:
        with locked(self._file.parent / "locks" / "habits.lock"):
            kept, now = self._read(), time.time()
            refuse_newer(self._file, kept.version, HABITS_VERSION)
            if not kept.version:
                raise CtxError(f"{self._file} is damaged, so it is not changed; mend it or delete it.")
            kept.dismissed = {key: each for key, each in kept.dismissed.items() if (each.until or now) >= now}
            yield kept
            replace_file(self._file, kept.model_dump_json().encode(), mode=PRIVATE, durable=True)


def _add(kept: Kept, counts: Mapping[str, int]) -> None:
    kept.counts = dict(Counter(kept.counts) + Counter(counts))


def _lean(kept: Kept, code: str, points: int) -> None:
    kept.adjustments[code] = max(-MOST_LOST, min(MOST_GAINED, kept.adjustments.get(code, 0) + points))

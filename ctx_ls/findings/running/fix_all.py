"""Makes every safe fix in a text, and none that the person has dismissed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import BaseChecker, CheckerFailed, Reported
from ctx_ls.findings.model import Fix, Observed
from ctx_ls.findings.ranking.habits import Habits
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.running.slow_checks import SlowChecks
from ctx_ls.findings.silent_fixes import applied

_MAX_RUNS = 50


class _Checked(NamedTuple):
    text: str
    fixes: dict[str, Fix]
    """The safe fixes of the findings that are shown, by id."""
    hidden: list[Observed]
    syntax_errors: int


@dataclass(eq=False)
class SafeFixer:
    _inspector: Inspector
    _slow: SlowChecks
    _habits: Habits
    _notice: Notices

    def slow_fixers(self, path: str, findings: Iterable[Observed]) -> list[BaseChecker]:
        """Returns the project's tools that have something to fix here, and that can be run on a buffer."""
        fixing = {each.agent for each in findings if each.auto_fixable}
        jobs = self._slow.jobs([path]) if fixing & self._slow.fixing_names else []
        return [job.checker for job in jobs if job.checker.name in fixing & self._slow.fixing_names]

    def fixed(self, path: str, text: str, findings: Sequence[Observed], skip: Sequence[str]) -> str:
        """`findings` are those that are shown for this text. `skip` names checkers whose findings are not."""
        slow = self.slow_fixers(path, findings)
        skip = [*skip, *(each.name for each in slow)]
        stored = {each.id: each.fix for each in findings if each.fix and each.fix.safe and each.agent not in skip}
        text = _with(text, _apart(stored, may_meet=True).values())
        for checker in [*slow, *(each for each in self._inspector.checkers(path, text) if each.name not in skip)]:
            try:
                whole = checker.fix_all(path, text)
                is_plain = whole == text or not self._habits.may_hide(checker.name, path)
                text = whole if is_plain else self._sparing_dismissed(checker, path, text)
            except CheckerFailed as failure:
                self._notice(str(failure))
        return text

    def _sparing_dismissed(self, checker: BaseChecker, path: str, text: str) -> str:
        """Fixes in passes, as the tool would. A pass that takes a dismissed finding along is tried again in halves."""
        now, refused = self._check(checker, path, text), set[str]()
        most = None
        for _ in range(_MAX_RUNS):
            chosen = [*_apart({id: fix for id, fix in now.fixes.items() if id not in refused}).items()][:most]
            if not chosen:
                break
            after = self._check(checker, path, _with(now.text, (fix for _, fix in chosen)))
            if len(after.hidden) >= len(now.hidden) and after.syntax_errors <= now.syntax_errors:
                now, most = after, None
            elif len(chosen) == 1:
                refused.add(chosen[0][0])
                most = None
            else:
                most = len(chosen) // 2
        return now.text

    def _check(self, checker: BaseChecker, path: str, text: str) -> _Checked:
        def observed(reports: list[Reported]) -> list[Observed]:
            return self._inspector.observed(checker.name, path, split_lines(text), reports, [False] * len(reports))

        reports, hides = checker.check(path, text), self._habits.adjustments().hides
        found = observed(reports)
        hidden = [each for each in found if hides(each)]
        reports = checker.sparing(path, text, reports, hidden)
        fixes = {
            each.id: fix for each, (_, fix) in zip(found, reports, strict=True) if fix and fix.safe and not hides(each)
        }
        return _Checked(text, fixes, hidden, sum(each.category == "syntax_error" for each in found))


def _apart(fixes: Mapping[str, Fix], *, may_meet: bool = False) -> dict[str, Fix]:
    """Picks fixes that do not overlap. Those that meet, such as two deletions, are safer in separate passes."""
    spans = {
        id: (min(each.start for each in fix.replacements), max(each.end for each in fix.replacements))
        for id, fix in fixes.items()
        if fix.replacements
    }
    chosen, reached = {}, (-1, 0)
    for id in sorted(spans, key=spans.__getitem__):
        start, end = spans[id]
        if start > reached or (may_meet and start == reached != end):
            chosen[id], reached = fixes[id], end
    return chosen


def _with(text: str, fixes: Iterable[Fix]) -> str:
    return applied(text, (each for fix in fixes for each in fix.replacements))

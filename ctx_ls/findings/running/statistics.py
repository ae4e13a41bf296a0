"""Counts saves, interruptions and fixes, by comparing a file's findings with those before."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.findings.model import Observed
from ctx_ls.findings.ranking.habits import Habits
from ctx_ls.findings.ranking.modes import ModeRules
from ctx_ls.findings.ranking.scoring import Situation, verdict
from ctx_ls.git import Git
from ctx_ls.store.layout import Layout


class Recheck(NamedTuple):
    before: Sequence[Observed]
    after: Sequence[Observed]
    same_commit: bool
    is_save: bool


@dataclass(eq=False)
class StatisticsRecorder:
    _layout: Layout
    _git: Git
    _habits: Habits
    _rules: Callable[[], ModeRules]
    _notice: Notices
    _heads: dict[str, str | None] = field(default_factory=dict)
    _has_interrupted: bool = True
    """Whether the last save has caused an interruption. A slow checker's findings count towards that save."""

    def is_same_commit(self, checker: str) -> bool:
        """Compares HEAD with what it was at this checker's last run in this process."""
        head, before = self._git.head(), self._heads.get(checker, "")
        self._heads[checker] = head
        return head == before

    def note(self, rechecks: Sequence[Recheck]) -> None:
        """Takes many rechecks at once, because each call waits for the disk."""
        if not (rechecks and self._layout.writable):
            return
        counts, fixed = Counter[str](), Counter[str]()
        for each in rechecks:
            self._add(each, counts, fixed)
        try:
            self._habits.note(counts, fixed)
        except CtxError as error:
            self._notice(str(error))

    def _add(self, recheck: Recheck, counts: Counter[str], fixed: Counter[str]) -> None:
        (before, after, same_commit, is_save), adjustments = recheck, self._habits.adjustments()
        before, after = ([each for each in found if not adjustments.hides(each)] for found in (before, after))
        was, now = _by_rule(before), _by_rule(after)
        new_was, new_now = (_by_rule([each for each in found if each.is_new]) for found in (before, after))
        counts["saves"] += is_save
        if not same_commit:
            counts["ignored"] += (new_was & (now - new_now)).total()
        # A syntax error hides a file's other findings; it does not fix them.
        elif not any(each.category == "syntax_error" for each in after):
            counts["fixed"] += (new_was - new_now).total()
            learnable = {each.code for each in before if each.category != "security"}
            # A rule counts once for a save, however many lines it took.
            fixed.update({code for _, code in was - now} & learnable)
        appeared = new_now - new_was if same_commit else new_now
        counts["surfaced"] += appeared.total()
        situation = Situation(frozenset(path for path, _ in appeared), rules=self._rules(), adjustments=adjustments)
        surfaced = [each for each in after if each.is_new and (each.file, each.code) in appeared]
        self._has_interrupted &= not is_save
        if not self._has_interrupted and any(verdict(each, situation)[1] == "immediate" for each in surfaced):
            counts["interrupted"] += 1
            self._has_interrupted = True


def _by_rule(findings: Sequence[Observed]) -> Counter[tuple[str, str]]:
    return Counter((each.file, each.code) for each in findings)

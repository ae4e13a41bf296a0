"""The conversations that a prompt may follow up, and what speaks for each."""

import math
from pathlib import PurePosixPath
from typing import NamedTuple

from ctx_ls.briefing.revival.analyser import Analysis
from ctx_ls.briefing.revival.branch import TRUNKS, Branch
from ctx_ls.briefing.revival.retrieval import Likeness, MatchedTurn, Period, Retrieval
from ctx_ls.briefing.revival.weights import RANKING, weighed
from ctx_ls.store.rows import Intent

_BY_PROMPT, _BY_TALK, _BY_BRANCH_NAME = 40, 15, 10
_ACCOUNTS, _ACCOUNT_LENGTH = 2, 400
_UNLIKE = Likeness(0, 0)


class RevivalQuery(NamedTuple):
    """A prompt, in its setting."""

    prompt: str
    analysis: Analysis
    session: str | None
    earlier: list[Intent]
    """The turns of its conversation that were answered."""
    branch: Branch
    now: float
    period: Period

    @property
    def means_branch(self) -> bool:
        """ "Review this branch" is about the conversation's own work, once it has some."""
        return self.analysis.means_branch and bool(self.branch.words) and not any(each.files for each in self.earlier)


class Candidate(NamedTuple):
    match: MatchedTurn
    """With the prompt. It shares no word if only the setting speaks for it."""
    signals: dict[str, float]
    score: float
    """One more makes it e times as likely to be the right one."""

    @property
    def is_of_branch(self) -> bool:
        """Work is often begun on the trunk, and the branch named after it."""
        return bool(self.signals["on this branch"] or self.signals["like the branch's name"])


def candidates(retrieval: Retrieval, question: RevivalQuery, deadline: float) -> list[Candidate]:
    """The likeliest first."""
    branch, own, period = question.branch, question.session, question.period
    by_prompt = {each.session: each for each in retrieval.matches(question.prompt, own, period, deadline)}
    if not by_prompt and not question.means_branch:
        return []
    files = " ".join(PurePosixPath(path).stem for path in question.analysis.files)
    talk = " ".join((each.reason or "")[:_ACCOUNT_LENGTH] for each in question.earlier[-_ACCOUNTS:])
    by_name, by_files, by_talk = (retrieval.likenesses(text, own, period) for text in (branch.words, files, talk))
    rows = {each: like.row for each, like in [*by_name.items()][:_BY_BRANCH_NAME] + [*by_talk.items()][:_BY_TALK]}
    rows |= branch.work | {each.session: each.row for each in [*by_prompt.values()][:_BY_PROMPT]}
    lookups, found = retrieval.lookups(period), []
    for session, extent in lookups.extents([each for each in rows if each != own]).items():
        match = by_prompt.get(session, MatchedTurn(rows[session], session))
        signals = {
            "shares a word": float(bool(match.words)),
            "shared words": min(3, match.words),
            "rare name": float(match.has_rare_name),
            "depth": match.depth,
            "like the prompt": _damped(match.likeness),
            "focus": _damped(match.focus),
            "like the named files": _damped(by_files.get(session, _UNLIKE).measure),
            "like the talk so far": _damped(by_talk.get(session, _UNLIKE).measure),
            "like the branch's name": _damped(by_name.get(session, _UNLIKE).measure),
            "on this branch": float(session in branch.work),
            "on another branch": float(session not in branch.work and extent.branch not in TRUNKS),
            # Turns are counted, and not days, so a history that has lain idle forgets nothing.
            "turns since, on a branch": math.log1p(lookups.turns_since(extent.last) / 10) if branch.words else 0,
            "length": math.log(extent.turns),
        }
        found.append(Candidate(match, signals, weighed(signals, RANKING)))
    return sorted(found, key=lambda each: -each.score)


def _damped(measure: float) -> float:
    return math.log1p(2 * measure)

"""Finds and scores the conversations that a prompt may follow up."""

import math
from pathlib import PurePosixPath
from typing import NamedTuple

from ctx_ls.briefing.revival.branch import TRUNKS, Branch
from ctx_ls.briefing.revival.prompt_analysis import PromptAnalysis
from ctx_ls.briefing.revival.retrieval import Likeness, MatchedTurn, Period, Retrieval
from ctx_ls.briefing.revival.weights import RANKING, weighted_sum
from ctx_ls.store.rows import Intent

_BY_PROMPT, _BY_REPLIES, _BY_BRANCH_NAME = 40, 15, 10
_REPLIES, _REPLY_LENGTH = 2, 400
_NO_LIKENESS = Likeness(0, 0)


class RevivalQuery(NamedTuple):
    """A prompt, with the conversation, branch and time in which it was typed."""

    prompt: str
    analysis: PromptAnalysis
    session: str | None
    earlier: list[Intent]
    """The turns of its conversation that were answered."""
    branch: Branch
    now: float
    period: Period

    @property
    def means_branch(self) -> bool:
        """Once a conversation has made edits, "review this branch" is about those edits."""
        return self.analysis.means_branch and bool(self.branch.words) and not any(each.files for each in self.earlier)


class Candidate(NamedTuple):
    match: MatchedTurn
    """The match with the prompt, which has no words if the candidate was found only by the context."""
    signals: dict[str, float]
    score: float
    """One more point makes the candidate e times as likely to be the right one."""

    @property
    def belongs_to_branch(self) -> bool:
        """The name counts too, because work often starts on the trunk and the branch is then named after it."""
        return bool(self.signals["on this branch"] or self.signals["like the branch's name"])


def candidates(retrieval: Retrieval, query: RevivalQuery, deadline: float) -> list[Candidate]:
    """Returns the likeliest first."""
    branch, own, period = query.branch, query.session, query.period
    by_prompt = {each.session: each for each in retrieval.matches(query.prompt, own, period, deadline)}
    if not by_prompt and not query.means_branch:
        return []
    files = " ".join(PurePosixPath(path).stem for path in query.analysis.files)
    replies = " ".join((each.reason or "")[:_REPLY_LENGTH] for each in query.earlier[-_REPLIES:])
    by_name, by_files, by_replies = (retrieval.likenesses(text, own, period) for text in (branch.words, files, replies))
    rows = {each: like.row for each, like in [*by_name.items()][:_BY_BRANCH_NAME] + [*by_replies.items()][:_BY_REPLIES]}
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
            "like the named files": _damped(by_files.get(session, _NO_LIKENESS).measure),
            "like the talk so far": _damped(by_replies.get(session, _NO_LIKENESS).measure),
            "like the branch's name": _damped(by_name.get(session, _NO_LIKENESS).measure),
            "on this branch": float(session in branch.work),
            "on another branch": float(session not in branch.work and extent.branch not in TRUNKS),
            # Age is counted in turns, not days, so that an idle project's history does not fade.
            "turns since, on a branch": math.log1p(lookups.turns_since(extent.last) / 10) if branch.words else 0,
            "length": math.log(extent.turns),
        }
        found.append(Candidate(match, signals, weighted_sum(signals, RANKING)))
    return sorted(found, key=lambda each: -each.score)


def _damped(measure: float) -> float:
    return math.log1p(2 * measure)

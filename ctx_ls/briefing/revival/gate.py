"""Decides whether a prompt needs its best candidates at all, as in a long history every prompt matches some."""

import math

from ctx_ls.briefing.revival.candidates import Candidate, RevivalQuery
from ctx_ls.briefing.revival.retrieval import MatchedTurn
from ctx_ls.briefing.revival.weights import LATER, OPENING, weighted_sum

# These are the least chances that a relevant conversation is shown. A later prompt may risk more,
# because most of its matches were already sent and are not repeated.
_OPENING_CHANCE, _LATER_CHANCE = 0.55, 0.4
_TRIGGER, _TOPIC_SHARE = 0.3, 0.5
# A candidate that is this many points behind is about a twentieth as likely.
_NEAR_THE_BEST = 3
# This flattens the relevances, so that recency and outcome can reorder the likely candidates.
_SOFTENING = 2
_MIN_RELEVANCE = math.exp(-_NEAR_THE_BEST / _SOFTENING)
_SHOWN, _CROWD = 3, 10
_MIN_RIVAL_SCORE, _MAX_LEAD = -1, 8
_SETTLED_TURNS = 4


def near_the_best(ranked: list[Candidate]) -> list[Candidate]:
    return [each for each in ranked if each.score >= ranked[0].score - _NEAR_THE_BEST]


def _shown(ranked: list[Candidate]) -> list[Candidate]:
    return near_the_best(ranked)[:_SHOWN]


def _best_after(ranked: list[Candidate], leaders: int) -> float:
    return max([_MIN_RIVAL_SCORE, *(each.score for each in ranked[leaders:])])


def is_grounded(query: RevivalQuery, ranked: list[Candidate]) -> bool:
    """Says whether the prompt itself points at a top candidate. Context is not enough, as people change subject."""
    analysis = query.analysis

    def words_needed(match: MatchedTurn) -> int:
        if match.session in query.branch.work:
            return 1
        is_its_topic = analysis.confidence >= _TRIGGER and match.share >= _TOPIC_SHARE
        return 1 if analysis.presupposes or query.means_branch or is_its_topic else 2

    return any(
        (query.means_branch and each.belongs_to_branch)
        or each.match.has_rare_name
        or each.match.words >= words_needed(each.match)
        for each in _shown(ranked)
    )


def signs_of_need(query: RevivalQuery, ranked: list[Candidate]) -> dict[str, float]:
    analysis, shown = query.analysis, [each.signals for each in _shown(ranked)]
    return {
        "always": 1,
        "score": ranked[0].score,
        "lead": min(_MAX_LEAD, ranked[0].score - _best_after(ranked, _SHOWN)),
        # Where many conversations match well, the prompt is about this project, and a small lead is to be expected.
        "crowd": _best_after(ranked, _CROWD),
        "like the branch's name": max(each["like the branch's name"] for each in shown),
        # A conversation that is under way has its own context, unless the prompt reaches back.
        "turns so far": 0 if analysis.presupposes else math.log1p(min(_SETTLED_TURNS, len(query.earlier))),
        "presupposes": float(analysis.presupposes),
        "means the branch": float(query.means_branch),
        # A branch under review is often someone else's, and its conversations are not here.
        "and its work is known": query.means_branch * max(each["on this branch"] for each in shown),
        "upkeep": float(analysis.is_upkeep),
        "asks for new": float(analysis.asks_for_new),
    }


def _is_likely(query: RevivalQuery, ranked: list[Candidate], threshold: float) -> bool:
    weights, least = (LATER, _LATER_CHANCE) if query.earlier else (OPENING, _OPENING_CHANCE)
    chance = (1 + math.tanh(weighted_sum(signs_of_need(query, ranked), weights) / 2)) / 2
    # A lower confidence threshold in the settings lowers this bar too.
    return is_grounded(query, ranked) and chance >= least * min(1, threshold / _TRIGGER)


def needed(query: RevivalQuery, ranked: list[Candidate], threshold: float) -> dict[MatchedTurn, float]:
    """Returns the matches worth recalling, the likeliest first, each with a relevance of up to 1."""
    if not ranked or not _is_likely(query, ranked, threshold):
        # A ticket or a rare identifier names its conversation outright.
        ranked = [each for each in ranked if each.match.has_rare_name]
    relevances = {each.match: math.exp((each.score - ranked[0].score) / _SOFTENING) for each in near_the_best(ranked)}
    # All of a branch's work answers a prompt about it, however far one part leads by the branch's name.
    work = [each.match for each in ranked if query.means_branch and each.match.session in query.branch.work]
    return relevances | {each: _MIN_RELEVANCE for each in work if each not in relevances}

"""Whether a prompt needs its likeliest conversations at all. In a long history every prompt matches something."""

import math

from ctx_ls.briefing.revival.candidates import Candidate, Question
from ctx_ls.briefing.revival.retrieval import Match
from ctx_ls.briefing.revival.weights import LATER, OPENING, weighed

# That what is shown holds a conversation which the prompt follows up.
_LEAST_CHANCE = 0.4
_TRIGGER, _MOST_OF_IT = 0.3, 0.5
# In points of score, so about a twentieth as likely.
_NEAR_THE_BEST = 3
# Leaves recency and the outcome a say among the likely ones.
_SOFTENING = 2
_SHOWN = 3
_LEAST_RIVAL, _MAX_LEAD = -1, 8
_SETTLED_TURNS = 4


def near_the_best(ranked: list[Candidate]) -> list[Candidate]:
    return [each for each in ranked if each.score >= ranked[0].score - _NEAR_THE_BEST]


def is_grounded(question: Question, ranked: list[Candidate]) -> bool:
    """The prompt itself points at one of the best. Its setting is not enough: people change the subject."""
    analysis = question.analysis

    def words_needed(match: Match) -> int:
        if match.session in question.branch.work:
            return 0 if question.means_branch else 1
        is_its_topic = analysis.confidence >= _TRIGGER and match.share >= _MOST_OF_IT
        return 1 if analysis.presupposes or question.means_branch or is_its_topic else 2

    best = [each.match for each in near_the_best(ranked)[:_SHOWN]]
    return any(each.has_rare_name or each.words >= words_needed(each) for each in best)


def signs_of_need(question: Question, ranked: list[Candidate]) -> dict[str, float]:
    analysis, best = question.analysis, ranked[0]
    rival = max([_LEAST_RIVAL, *(each.score for each in ranked[_SHOWN:])])
    return {
        "always": 1,
        "score": best.score,
        "lead": min(_MAX_LEAD, best.score - rival),
        # A conversation that is under way has its own context, unless the prompt reaches back.
        "turns so far": 0 if analysis.presupposes else math.log1p(min(_SETTLED_TURNS, len(question.earlier))),
        "presupposes": float(analysis.presupposes),
        "means the branch": float(question.means_branch),
        "upkeep": float(analysis.is_upkeep),
        "asks for new": float(analysis.asks_for_new),
    }


def _is_likely(question: Question, ranked: list[Candidate]) -> bool:
    log_odds = weighed(signs_of_need(question, ranked), LATER if question.earlier else OPENING)
    return is_grounded(question, ranked) and log_odds >= math.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))


def needed(question: Question, ranked: list[Candidate]) -> dict[Match, float]:
    """The matches worth recalling, the likeliest first, each with a relevance of up to 1."""
    if not ranked or not _is_likely(question, ranked):
        # A ticket or a rare identifier names its conversation outright.
        ranked = [each for each in ranked if each.match.has_rare_name]
    return {each.match: math.exp((each.score - ranked[0].score) / _SOFTENING) for each in near_the_best(ranked)}

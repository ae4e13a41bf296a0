"""Whether a prompt's matches are too good to be chance."""

from ctx_ls.briefing.revival.analyser import Analysis
from ctx_ls.briefing.revival.retrieval import MAX_TURNS, YOUNG, Match

# The strength that a match needs if it is the latest turn of a long history, and the least in a young one.
_BAR, _LEAST_BAR = 0.95, 0.85
# The bar's share if the prompt takes earlier work for granted, and if it only has a trigger.
_WHEN_PRESUPPOSED, _WHEN_TRIGGERED = 0.4, 0.85
# It grows by these powers: of the turns since the match, in tens, and of the history's size.
_SINCE, _SIZE = 0.2, 0.1
# A feature branch has one subject, so little need be shared: in a conversation's first prompt, and in a later one.
_ON_BRANCH_FIRST, _ON_BRANCH_LATER = 0.3, 0.6
# After so many turns a conversation has its own context, and the bar is this much higher.
_SETTLED_TURNS, _WHEN_SETTLED = 4, 2


def is_known_topic(matches: list[Match], analysis: Analysis, turns: int) -> bool:
    """It is worth recalling even if the prompt has no trigger. The conversation has had so many `turns`."""
    clear = _clear(matches, analysis, turns, 1)
    return any(each.has_rare_name for each in matches) or any(
        each.words > 1 or each.is_same_branch or analysis.presupposes for each in clear
    )


def is_enough(matches: list[Match], analysis: Analysis, turns: int) -> bool:
    """For a prompt that has a trigger."""
    return bool(_clear(matches, analysis, turns, _WHEN_TRIGGERED))


def _clear(matches: list[Match], analysis: Analysis, turns: int, share: float) -> list[Match]:
    on_branch = _ON_BRANCH_LATER if turns else _ON_BRANCH_FIRST
    if analysis.presupposes:
        share = _WHEN_PRESUPPOSED
    elif analysis.is_upkeep:
        return []
    elif turns >= _SETTLED_TURNS:
        share, on_branch = share * _WHEN_SETTLED, on_branch * _WHEN_SETTLED
    return [each for each in matches if each.strength >= (on_branch if each.is_same_branch else share * _bar(each))]


def _bar(match: Match) -> float:
    """Every turn is another chance to share words by accident, while most follow-ups come soon.

    Turns are counted, and not days, so a history that has lain idle forgets nothing.
    """
    chance: float = (1 + match.turns_since / 10) ** _SINCE * ((match.turns_in_all + YOUNG) / MAX_TURNS) ** _SIZE
    return max(_LEAST_BAR, _BAR * chance)

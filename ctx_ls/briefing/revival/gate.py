"""Whether a prompt's matches are too good to be chance."""

from ctx_ls.briefing.revival.analyser import Analysis
from ctx_ls.briefing.revival.retrieval import Match
from ctx_ls.briefing.revival.terms import names_in

# The strength that a match needs: if the prompt speaks of the past, names code, triggers, or does none of these.
_WHEN_ASKED, _WHEN_NAMING_CODE, _WHEN_TRIGGERED, _UNPROMPTED = 0.45, 0.6, 0.8, 0.85
# Chance is taken as this share of the strength of the rival at this place.
_CHANCE, _RIVAL = 0.5, 5


def is_known_topic(matches: list[Match], prompt: str) -> bool:
    """It is worth recalling even if the prompt has no trigger."""
    strong = _above(matches, _WHEN_NAMING_CODE if names_in(prompt) else _UNPROMPTED)
    return any(each.has_rare_name for each in matches) or any(each.words > 1 for each in strong)


def is_enough(matches: list[Match], analysis: Analysis) -> bool:
    return bool(_above(matches, _WHEN_ASKED if analysis.looks_back else _WHEN_TRIGGERED))


def _above(matches: list[Match], bar: float) -> list[Match]:
    """In a long history, a new request in the project's usual words matches many conversations, each by other words.

    Those that share only what the best one does are on its topic, and are no rivals.
    """
    others = [each for each in matches if not each.is_same_branch]
    rivals = [each.strength for each in others if not each.shared <= others[0].shared]
    chance = _CHANCE * rivals[_RIVAL - 1] if len(rivals) >= _RIVAL else 0
    return [each for each in matches if each.strength >= bar + (0 if each.is_same_branch else chance)]

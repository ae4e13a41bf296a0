"""Holds the weights of revival's signals, which `tests/bench/revival_fit.py` fits to labelled prompts."""

# These rank the candidate conversations.
RANKING = {
    "shares a word": -2.07,
    "shared words": 0.83,
    "rare name": 0.73,
    "depth": 2.84,
    "like the prompt": 3.1,
    "focus": 2.96,
    "like the named files": 3.79,
    "like the talk so far": 3.48,
    "like the branch's name": 4.11,
    "on this branch": 3.3,
    "on another branch": -0.62,
    "turns since, on a branch": -1.02,
    "length": -0.5,
}
# These decide whether history is needed, at a conversation's first prompt and at a later one.
OPENING = {
    "always": -2.55,
    "score": 0,
    "lead": 0.58,
    "crowd": 0.42,
    "like the branch's name": 0.76,
    "presupposes": 2.22,
    "means the branch": 0.99,
    "and its work is known": 2.46,
    "upkeep": -1.56,
    "asks for new": -1.27,
}
LATER = {
    "always": -2.12,
    "score": 0.11,
    "lead": 0.36,
    "crowd": -0.08,
    "like the branch's name": 0.48,
    "turns so far": -1.09,
    "presupposes": -0.01,
    "means the branch": 0.29,
    "and its work is known": 0.33,
    "upkeep": -1.23,
    "asks for new": -0.54,
}


def weighted_sum(signals: dict[str, float], weights: dict[str, float]) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())

"""What each signal counts for. `tests/bench/revival_fit.py` fits these to labelled prompts."""

# For a conversation.
RANKING = {
    "shares a word": -1.9,
    "shared words": 1.07,
    "rare name": 0.68,
    "depth": 4.62,
    "like the prompt": 3.18,
    "like the named files": 2.81,
    "like the talk so far": 3.15,
    "like the branch's name": 3.52,
    "on this branch": 2.98,
    "on another branch": -0.9,
    "turns since, on a branch": -1.05,
    "length": -0.35,
}
# For the need of history: at a conversation's first prompt, and at a later one.
OPENING = {
    "always": -2.37,
    "score": 0.15,
    "lead": 0.43,
    "presupposes": 2.21,
    "means the branch": 2.04,
    "upkeep": -2.33,
    "asks for new": -1.02,
}
LATER = {
    "always": -1.11,
    "score": 0.03,
    "lead": 0.45,
    "turns so far": -1.52,
    "presupposes": -0.54,
    "means the branch": -0.42,
    "upkeep": -1.39,
    "asks for new": -0.59,
}


def weighed(signals: dict[str, float], weights: dict[str, float]) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())

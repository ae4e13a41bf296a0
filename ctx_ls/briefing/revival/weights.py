"""What each signal counts for. `tests/bench/revival_fit.py` fits these to labelled prompts."""

# For a conversation.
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
# For the need of history: at a conversation's first prompt, and at a later one.
OPENING = {
    "always": -2.5,
    "score": -0.01,
    "lead": 0.58,
    "crowd": 0.43,
    "like the branch's name": 0.71,
    "presupposes": 2.23,
    "means the branch": 0.98,
    "and its work is known": 2.47,
    "upkeep": -1.59,
    "asks for new": -1.19,
}
LATER = {
    "always": -2.13,
    "score": 0.11,
    "lead": 0.36,
    "crowd": -0.08,
    "like the branch's name": 0.49,
    "turns so far": -1.08,
    "presupposes": 0.04,
    "means the branch": 0.29,
    "and its work is known": 0.33,
    "upkeep": -1.22,
    "asks for new": -0.54,
}


def weighed(signals: dict[str, float], weights: dict[str, float]) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())

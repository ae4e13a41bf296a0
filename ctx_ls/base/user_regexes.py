"""People's regular expressions, which must not be able to hang us."""

import importlib
import re
import string
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

# The standard library's own parser, which has no public name.
_parser = importlib.import_module("re._parser")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")
_SLOW_SECONDS = 0.02
_MAX_PUMPS = 64
_SAMPLES = {"DIGIT": "1", "SPACE": " ", "WORD": "a", "NOT_DIGIT": "a", "NOT_SPACE": "a", "NOT_WORD": " "}


@lru_cache(256)
def regex_fault(pattern: str) -> str | None:
    """Why it cannot be used, if it cannot."""
    try:
        compiled = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return f"not a regular expression ({error})"
    for prefix, pump in _loops(_parser.parse(pattern), ""):
        # Each step is a little longer, so one that explodes is caught while it is still quick.
        for times in range(1, _MAX_PUMPS):
            if all(_is_slow(compiled, prefix + pump * times + "\n\0") for _ in range(2)):
                return f"a regular expression that would hang on many {pump!r}; do not repeat what itself repeats"
    return None


def _is_slow(compiled: re.Pattern[str], text: str) -> bool:
    started = time.thread_time()
    compiled.match(text)
    return time.thread_time() - started > _SLOW_SECONDS


def _loops(items: Any, prefix: str) -> Iterator[tuple[str, str]]:
    """For each repetition: text that reaches it, and text that goes round it once."""
    for kind, value in items:
        if kind.name in _REPEATS:
            inner = list(_loops(value[2], prefix))
            if value[1] > 4:
                rounds = {_sample(value[2]), *(pump for _, pump in inner)}
                yield from ((prefix, pump) for pump in rounds if pump)
            yield from inner
        elif kind.name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
            yield from _loops(value[-1], prefix)
        elif kind.name == "BRANCH":
            yield from (loop for branch in value[1] for loop in _loops(branch, prefix))
        prefix += _sample([(kind, value)])


def _sample(items: Any) -> str:
    """A short text that these items match."""
    text = ""
    for kind, value in items:
        match kind.name:
            case "LITERAL":
                text += chr(value)
            case "RANGE":
                text += chr(value[0])
            case "ANY" | "NOT_LITERAL":
                text += "b" if value == ord("a") else "a"
            case "CATEGORY":
                text += _SAMPLES.get(value.name.removeprefix("CATEGORY_"), "a")
            case "IN" if value[0][0].name == "NEGATE":
                text += next(each for each in string.printable if each not in _sample(value[1:]))
            case "IN":
                text += _sample(value[:1])
            case "SUBPATTERN":
                text += _sample(value[-1])
            case "BRANCH":
                text += _sample(value[1][0])
            case "MAX_REPEAT" | "MIN_REPEAT":
                text += _sample(value[2]) * min(value[0], 100)
    return text

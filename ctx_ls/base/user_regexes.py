"""Runs the regular expressions that people write in settings and constraints, under a time limit."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_LIMIT_SECONDS = 2
_TRIAL_SECONDS, _TRIAL_LENGTH = 0.1, 20_000
_REPEATED_GROUP = r"(?<!\\)(\((?:\\.|[^\\()]|(?1))*\))(?:[*+]|\{\d*,\})"


def find_all(pattern: str, text: str, flags: int = 0) -> "list[regex.Match[str]]":
    """Returns every match, or raises TimeoutError after two seconds."""
    try:
        return list(_compiled(pattern, flags).finditer(text, timeout=_LIMIT_SECONDS))
    except TimeoutError:
        raise TimeoutError(f"the regular expression {pattern} took over {_LIMIT_SECONDS} seconds") from None


@lru_cache(4096)
def _compiled(pattern: str, flags: int) -> "regex.Pattern[str]":
    import regex  # It is slow to import, and most projects have no patterns of their own.

    return regex.compile(pattern, flags)


@lru_cache(256)
def regex_fault(pattern: str) -> str | None:
    """Says why a pattern cannot be used, or returns None. Users write the syntax of Python's `re`."""
    import regex

    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return f"not a regular expression ({error})"
    # A typical mistake, such as `(a+)+$`, is reported now, rather than when some file runs into the time limit.
    for group in regex.finditer(_REPEATED_GROUP, pattern, overlapped=True):
        for character in sorted({*group[1], *"a1 "}):
            if _is_slow(f"{group[0]}$", character) and _is_slow(pattern[group.start() :], character):
                return f"a regular expression that would hang on many {character!r}; do not repeat what itself repeats"
    return None


def _is_slow(pattern: str, character: str) -> bool:
    import regex

    try:
        regex.match(pattern, f"{character * _TRIAL_LENGTH}\n\0{pattern}", timeout=_TRIAL_SECONDS)
    except TimeoutError:
        return True
    except regex.error:
        pass  # A part of a pattern need not be valid alone.
    return False

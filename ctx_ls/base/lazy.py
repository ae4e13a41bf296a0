"""Compiles regular expressions on first use, since compiling them all would take a fifth of a command's time."""

import re
from typing import cast


class _Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = (pattern, flags)

    def __getattr__(self, name: str) -> object:
        # The value is kept on the instance, so that only the first call comes through here.
        setattr(self, name, value := getattr(re.compile(*self._source), name))
        return value


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods: the functions of `re` do not accept it."""
    return cast(re.Pattern[str], _Pattern(pattern, flags))

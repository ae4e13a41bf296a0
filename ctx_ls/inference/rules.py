"""Picks a prompt's category from its words, without a model."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ctx_ls.base.user_regexes import find_all
from ctx_ls.settings.team import CategoryRule

# The earliest word in the prompt decides, so "add a test for the bug" is not a fix.
_CATEGORY = re.compile(
    r"""\b(?:
      (?P<testing>(?:add|write|create)\s+(?:\w+\s+){0,2}tests?)
    | (?P<documentation>document\w*|docs|docstrings?|readme|changelog)
    | (?P<bugfix>fix\w*|bugs?|errors?|crash\w*|broken|fail(?:s|ing|ure)|regression|exploit)
    | (?P<refactoring>refactor\w*|clean\w*|renam\w+|simplif\w+|extract|tidy|restructure|deduplicate)
    | (?P<performance>perf|performance|optimi[sz]\w+|cach(?:e|es|ing)|faster|slow|speed\s+up)
    | (?P<feature>add|create|implement|introduce|build)
    )\b""",
    re.I | re.X,
)


CATEGORIES = (*_CATEGORY.groupindex, "other")


def categorise(prompt: str, team_rules: Sequence[CategoryRule] = ()) -> str:
    for rule in team_rules:
        with suppress(TimeoutError):  # A category is not worth losing the prompt for.
            if find_all(rule.match, prompt[:2000], re.I):
                return rule.category
    match = _CATEGORY.search(prompt[:2000])
    return match.lastgroup if match and match.lastgroup else "other"

"""Detects when two tools report the same problem."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from ctx_ls.findings.model import Finding, Observed, Problem

# Tools word these differently, but one name can have each of them only once.
_ABOUT_A_NAME = {"undefined_name": "undefined", "unused_import": "unused", "unused_variable": "unused"}
_NO_RULE = ("", "error", "compile", "format")


def is_same_rule(one: Problem | Finding, other: Problem | Finding) -> bool:
    return one.code not in _NO_RULE and _rule(one.code) == _rule(other.code)


def _rule(code: str) -> str:
    """tsserver says 2304 where tsc says TS2304."""
    return re.sub(r"^(?:TS|SC)(?=\d)", "", code)


def _are_duplicates(one: Problem | Finding, other: Problem | Finding) -> bool:
    # Parsers seldom agree on where a broken statement goes wrong.
    if one.category == other.category == "syntax_error":
        return True
    if one.line != other.line:
        return False
    overlap = all((a.line, a.column) <= (b.end_line, b.end_column) for a, b in ((one, other), (other, one)))
    is_same_kind = one.category in _ABOUT_A_NAME and _ABOUT_A_NAME[one.category] == _ABOUT_A_NAME.get(other.category)
    return overlap and (is_same_kind or is_same_rule(one, other) or one.message == other.message)


class DuplicateFinder:
    def __init__(self, problems: Iterable[Problem]) -> None:
        self._by_line: dict[int, list[Problem]] = defaultdict(list)
        self.add(problems)

    def add(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self._by_line[problem.line].append(problem)

    def of(self, problem: Problem | Finding) -> Iterator[Problem]:
        near = (each for line in range(problem.line - 1, problem.line + 2) for each in self._by_line.get(line, ()))
        return (each for each in near if _are_duplicates(problem, each))


def without_duplicates(forwarded: Iterable[Observed], own: Iterable[Observed]) -> list[Observed]:
    """Returns the forwarded findings of a file that neither a checker nor an earlier server reports."""
    known = DuplicateFinder(own)
    kept: list[Observed] = []
    # What one server lists twice is two problems, so only different sources are compared.
    for _, group in groupby(sorted(forwarded, key=attrgetter("agent")), attrgetter("agent")):
        fresh = [each for each in group if not any(known.of(each))]
        known.add(fresh)
        kept += fresh
    return kept

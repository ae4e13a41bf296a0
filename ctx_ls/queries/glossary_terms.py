"""Finds the glossary term at a position in a line."""

import re

from ctx_ls.knowledge.glossary import Glossary, Term

_NAME = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_MOST_WORDS = 4
_REACH = 200


def term_at(glossary: Glossary, line: str, column: int) -> Term | None:
    """Returns the longest match. A one-word term must be a whole name: `sort_order` is not about orders."""
    if not glossary.terms():
        return None
    left = max(0, column - _REACH)
    line, column = line[left : column + _REACH], column - left
    name = next((each for each in _NAME.finditer(line) if each.start() <= column < each.end()), None)
    if name is None:
        return None
    parts = list(_PART.finditer(line))
    runs = [
        (first.start(), last.end())
        for size in range(_MOST_WORDS, 1, -1)
        for first, last in zip(parts, parts[size - 1 :], strict=False)
        if first.start() <= column < last.end() and re.fullmatch(r"[\w -]+", line[first.start() : last.end()])
    ]
    spans = sorted([*runs, name.span()], key=lambda span: span[0] - span[1])
    return next(filter(None, (glossary.lookup(line[start:end]) for start, end in spans)), None)

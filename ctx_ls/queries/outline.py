"""Finds the definitions in one text of a file, and the decisions that its comments cite."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ctx_ls.base.text import encode
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.syntax.languages import parse
from ctx_ls.syntax.symbols import Definition, definitions

Point = tuple[int, int]
"""A line and a character in it, both from 0."""

_PROSE = re.compile("comment|string|text|heredoc")


class Mention(NamedTuple):
    start: Point
    end: Point
    decision: Decision


class Outline:
    def __init__(self, history: FileHistory, decisions: Decisions) -> None:
        self.path = history.path
        self.lines = history.lines
        self._text = history.text
        self._decisions = decisions
        self._language = history.language

    @property
    def definitions(self) -> list[Definition]:
        return _definitions(self._language, self._text) if self._language else []

    def definition_named_at(self, point: Point) -> Definition | None:
        line, column = point
        if not re.match(r"[\w$]", self.lines[line][column : column + 1]):
            return None
        named = (each for each in self.definitions if each.line == line and 0 <= column - each.column < len(each.name))
        return next(named, None)

    def mentions(self, lines: range | None = None) -> list[Mention]:
        """Finds the decisions cited in comments and strings. In code, `adr_1` is left to the main language server."""
        found = list(self._mentioned(lines or range(len(self.lines))))
        if not (found and self._language):
            return found
        root = parse(self._language, "\n".join(self.lines))

        def is_prose(mention: Mention) -> bool:
            line, ends = mention.start[0], (mention.start[1], mention.end[1])
            start, end = ((line, len(encode(self.lines[line][:column]))) for column in ends)
            node = root.named_descendant_for_point_range(start, end)
            return node is not None and bool(_PROSE.search(node.type))

        return list(filter(is_prose, found))

    def _mentioned(self, lines: range) -> Iterator[Mention]:
        part = self.lines[lines.start : lines.stop]
        starts = [0, *accumulate(len(line) + 1 for line in part)]
        for start, end, decision in self._decisions.cited_in("\n".join(part), self.path):
            row = bisect_right(starts, start) - 1
            if decision.path != self.path:
                line = lines.start + row
                yield Mention((line, start - starts[row]), (line, end - starts[row]), decision)

    def mention_at(self, point: Point) -> Mention | None:
        on_line = self.mentions(range(point[0], point[0] + 1))
        return next((each for each in on_line if each.start <= point <= each.end), None)

    def decisions_by_definition(self, governing: list[Decision]) -> dict[Definition, list[Decision]]:
        """Assigns each decision to the definitions that it names or that cite it, or else to the file's first."""
        found: dict[Definition, list[Decision]] = {}
        for decision in sorted(governing, key=lambda each: not each.definition):
            named = [each for each in self.definitions if each.name in (*decision.symbols, decision.definition)]
            for definition in named or self.definitions[:1]:
                found.setdefault(definition, []).append(decision)
        for mention in self.mentions():
            around = [each for each in self.definitions if self._top_of(each) <= mention.start[0] <= each.last]
            if around and mention.decision not in found.setdefault(around[-1], []):
                found[around[-1]].append(mention.decision)
        return found

    def _top_of(self, definition: Definition) -> int:
        """Returns the first line of a definition, counting the comment above it."""
        top = definition.first
        while top > 0 and self.lines[top - 1].lstrip().startswith(("#", "//", "/*", "*")):
            top -= 1
        return top


@lru_cache(8)
def _definitions(language: str, text: str) -> list[Definition]:
    return [each for each in definitions(language, text) if each.kind != "variable"]

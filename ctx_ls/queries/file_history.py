"""What is known of one text of a file: its definitions, the prompts behind them, and the decisions that it cites."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from ctx_ls.base.clock import from_iso
from ctx_ls.base.text import encode, split_lines
from ctx_ls.history.attribution.blame import Origin
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp.document import Point
from ctx_ls.project import Project
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.languages import language_of, parse

if TYPE_CHECKING:
    from ctx_ls.syntax.symbols import Definition

_PROSE = re.compile("comment|string|text|heredoc")


class Share(NamedTuple):
    intent: Intent
    lines: int
    """None are left of one that was rewritten."""


class Mention(NamedTuple):
    start: Point
    end: Point
    decision: Decision


@lru_cache(2)
def _lines(text: str) -> list[str]:
    return split_lines(text)


class FileHistory:
    """Points are a checker's: they do not count a byte order mark."""

    def __init__(self, project: Project, path: str, text: str) -> None:
        self.project = project
        self.path = path
        self._text = text
        self._language = language_of(path, text)

    @cached_property
    def lines(self) -> list[str]:
        return _lines(self._text)

    @cached_property
    def origins(self) -> list[Origin]:
        self.project.index.refresh_unless_bulky()
        return self.project.blame.origins(self.path, self._text)

    def origins_of(self, first: int, last: int) -> list[Origin]:
        """Some lines need not wait for the whole file's after an edit elsewhere."""
        if "origins" in vars(self):
            return self.origins[first : last + 1]
        self.project.index.refresh_unless_bulky()
        return self.project.blame.origins_in(self.path, self._text, range(first, last + 1))

    @cached_property
    def has_prompts(self) -> bool:
        return any(origin.intent for origin in self.origins)

    def intent_at(self, line: int) -> Intent | None:
        id = self.origins[line].intent if line < len(self.origins) else None
        return self.project.blame.intents([id]).get(id) if id else None

    def shares(self, first: int, last: int) -> list[Share]:
        """Of the intents behind these lines, the latest first."""
        origins = [
            origin
            for origin, line in zip(self.origins_of(first, last), self.lines[first : last + 1], strict=False)
            if origin.intent and line.strip()
        ]
        lines = Counter(origin.intent or "" for origin in origins)
        intents = (
            self.project.blame.intents({*lines, *(id for origin in origins for id in origin.earlier)}) if lines else {}
        )
        latest = sorted(intents.values(), key=lambda intent: -from_iso(intent.timestamp))
        return [Share(intent, lines[intent.id]) for intent in latest]

    @property
    def definitions(self) -> "list[Definition]":
        return _definitions(self._language, self._text) if self._language else []

    def definition_named_at(self, point: Point) -> "Definition | None":
        line, column = point
        if not re.match(r"[\w$]", self.lines[line][column : column + 1]):
            return None
        named = (each for each in self.definitions if each.line == line and 0 <= column - each.column < len(each.name))
        return next(named, None)

    def mentions(self, lines: range | None = None) -> list[Mention]:
        """Of decisions, in comments and other prose. In code, `adr_1` is the main server's to explain."""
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
        for start, end, decision in self.project.decisions.cited_in("\n".join(part), self.path):
            row = bisect_right(starts, start) - 1
            if decision.path != self.path:
                yield Mention(
                    (lines.start + row, start - starts[row]), (lines.start + row, end - starts[row]), decision
                )

    def mention_at(self, point: Point) -> Mention | None:
        on_line = self.mentions(range(point[0], point[0] + 1))
        return next((each for each in on_line if each.start <= point <= each.end), None)


@lru_cache(8)
def _definitions(language: str, text: str) -> "list[Definition]":
    from ctx_ls.syntax.symbols import definitions

    return [each for each in definitions(language, text) if each.kind != "variable"]

"""Holds the text of an editor's buffer, and converts between its positions and LSP's.

pygls's own document also ends lines at form feeds and U+2028, which puts later edits on the wrong line.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types as lsp

from ctx_ls.base.text import lines_with_ends
from ctx_ls.findings.model import Point, Replacement

_BOM = "\ufeff"
_UNITS = {lsp.PositionEncodingKind.Utf8: ("utf-8", 1), lsp.PositionEncodingKind.Utf16: ("utf-16-le", 2)}


@dataclass(eq=False)
class Document:
    """One version of a buffer. It never changes, so other threads may read it."""

    lines: list[str]
    """The lines with their ends. The last has none, and may be empty."""
    version: int
    _encoding: str

    @staticmethod
    def of(text: str, version: int, encoding: str) -> "Document":
        return Document(_split(text), version, encoding)

    @cached_property
    def text(self) -> str:
        """The text without a byte order mark, like text that is read from disk. Only positions count the mark."""
        return "".join(self.lines).removeprefix(_BOM)

    def changed(self, changes: Sequence[lsp.TextDocumentContentChangeEvent], version: int) -> "Document":
        result = Document(self.lines.copy(), version, self._encoding)
        for change in changes:
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                result._replace(change.range, change.text)
            else:
                result.lines = _split(change.text)
        return result

    def _replace(self, span: lsp.Range, text: str) -> None:
        (first, start), (last, end) = sorted([self.point(span.start), self.point(span.end)])
        # The line above is split again too: an edit can bring a CR and an LF together.
        above = max(first - 1, 0)
        lines = _split("".join(self.lines[above:first]) + self.lines[first][:start] + text + self.lines[last][end:])
        if last < len(self.lines) - 1:
            lines.pop()
        self.lines[above : last + 1] = lines

    def _width(self, text: str) -> int:
        if text.isascii() or self._encoding not in _UNITS:
            return len(text)
        codec, size = _UNITS[lsp.PositionEncodingKind(self._encoding)]
        return len(text.encode(codec, "surrogatepass")) // size

    def _body(self, line: int) -> str:
        return self.lines[line].rstrip("\r\n")

    def point(self, position: lsp.Position) -> Point:
        """A position past the end of its line, or of the buffer, means that end."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        body = self._body(position.line)
        if body.isascii():
            return position.line, min(position.character, len(body))
        units = 0
        for index, character in enumerate(body):
            if units >= position.character:
                return position.line, index
            units += self._width(character)
        return position.line, len(body)

    def lines_of(self, span: lsp.Range) -> tuple[int, int]:
        """Returns the first and last line. A selection of whole lines ends at the start of the next."""
        start, end = sorted([self.point(span.start), self.point(span.end)])
        return start[0], end[0] - (end[1] == 0 and end[0] > start[0])

    def checker_point(self, position: lsp.Position) -> Point:
        """Returns the point as a checker counts it, without a byte order mark."""
        line, character = self.point(position)
        return line, max(0, character - (not line and self.lines[0].startswith(_BOM)))

    def position(self, point: Point) -> lsp.Position:
        line, character = point
        if line >= len(self.lines):
            line, character = len(self.lines) - 1, len(self.lines[-1])
        return lsp.Position(line=line, character=self._width(self._body(line)[:character]))

    def range(self, start: Point, end: Point) -> lsp.Range:
        """Converts a checker's points, which do not count a byte order mark."""
        shift = self.lines[0].startswith(_BOM)
        first, last = (self.position((line, character + (shift and not line))) for line, character in (start, end))
        return lsp.Range(start=first, end=last)

    def edits(self, replacements: Iterable[Replacement]) -> list[lsp.TextEdit]:
        """Converts replacements to edits that use this document's line ends."""
        line_end = "\r\n" if self.lines[0].endswith("\r\n") else "\n"
        edits = []
        for start, end, text in sorted(replacements):
            text = text.replace("\r\n", "\n")
            # If the last line has no line end, Neovim would take one as the start of another line.
            if start[0] < len(self.lines) <= end[0] and self.lines[-1]:
                text = text.removesuffix("\n")
            edits.append(lsp.TextEdit(self.range(start, end), text.replace("\n", line_end)))
        return edits


def _split(text: str) -> list[str]:
    lines = lines_with_ends(text)
    if not lines or lines[-1][-1] in "\r\n":
        lines.append("")
    return lines

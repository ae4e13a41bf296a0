"""An editor's buffer, and the one place where its positions are converted.

pygls's own document also ends lines at form feeds and U+2028, which puts later edits on the wrong line.
"""

from collections.abc import Sequence

from lsprotocol import types as lsp

from ctx_ls.base.text import lines_with_ends

_MARK = "\ufeff"
_UNITS = {lsp.PositionEncodingKind.Utf8: ("utf-8", 1), lsp.PositionEncodingKind.Utf16: ("utf-16-le", 2)}
Point = tuple[int, int]
"""A line and a character (code point) in it, from 0."""


class Document:
    """One version of a buffer. It never changes, so other threads may read it."""

    def __init__(self, lines: list[str], version: int, encoding: str) -> None:
        """`lines` keep their ends; the last has none, and may be empty."""
        self.lines = lines
        self.version = version
        self._encoding = encoding
        self._text: str | None = None

    @staticmethod
    def of(text: str, version: int, encoding: str) -> "Document":
        return Document(_split(text), version, encoding)

    @property
    def text(self) -> str:
        """The text without a byte order mark, like text that is read from disk. Only positions count the mark."""
        if self._text is None:
            self._text = "".join(self.lines).removeprefix(_MARK)
        return self._text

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
        """The first and the last. A selection of whole lines ends at the start of the next."""
        start, end = sorted([self.point(span.start), self.point(span.end)])
        return start[0], end[0] - (end[1] == 0 and end[0] > start[0])

    def checker_point(self, position: lsp.Position) -> Point:
        """As a checker counts: without a byte order mark."""
        line, character = self.point(position)
        return line, max(0, character - (not line and self.lines[0].startswith(_MARK)))

    def position(self, point: Point) -> lsp.Position:
        line, character = point
        if line >= len(self.lines):
            line, character = len(self.lines) - 1, len(self.lines[-1])
        return lsp.Position(line=line, character=self._width(self._body(line)[:character]))

    def range(self, start: Point, end: Point) -> lsp.Range:
        """From a checker's points, which do not count a byte order mark."""
        shift = self.lines[0].startswith(_MARK)
        first, last = (self.position((line, character + (shift and not line))) for line, character in (start, end))
        return lsp.Range(start=first, end=last)


def _split(text: str) -> list[str]:
    lines = lines_with_ends(text)
    if not lines or lines[-1][-1] in "\r\n":
        lines.append("")
    return lines

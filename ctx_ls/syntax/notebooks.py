"""Reads a Jupyter notebook's cells, and converts between places in a cell and places in the file's JSON.

A notebook's `lines` are those of all its cells, one after another, and then those of its outputs and metadata.
A "row" is an index into them. Rows do not depend on how the JSON is spelt.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import is_notebook, lines_with_ends, split_lines, without_surrogates

Point = tuple[int, int]
"""A line and a character in it, both from 0."""

_TOKEN = lazy.regex(r'"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|[][{}]')
_ESCAPE = lazy.regex(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_LINE_END = lazy.regex(r"\r\n|\r|\n")
_BINARY = ("image/", "audio/", "video/", "application/pdf", "application/octet-stream")
_SKETCH = '{"nbformat": 4, "nbformat_minor": 4, "metadata": {"sketch": true, '


class NotANotebook(CtxError):
    """The message is the cause and the way out, without the file's name."""

    def __init__(self, message: str, point: Point = (0, 0)) -> None:
        super().__init__(message)
        self.point = point


class _Piece(NamedTuple):
    """The inside of one JSON string."""

    offset: int
    spelt: str

    @property
    def text(self) -> str:
        return without_surrogates(json.loads(f'"{self.spelt}"')) if "\\" in self.spelt else self.spelt

    def offset_of(self, index: int) -> int:
        extra = 0
        for escape in _ESCAPE.finditer(self.spelt):
            if escape.start() - extra >= index:
                break
            extra += len(escape[0]) - 1
        return self.offset + index + extra

    def index_of(self, offset: int) -> int:
        return len(_ESCAPE.sub("?", self.spelt[: max(0, offset - self.offset)]))


@dataclass(eq=False)
class NotebookPart:
    """A cell's source, or a text in its outputs or in the metadata. The JSON may hold it in many strings."""

    cell: int | None
    """The index of the cell that it belongs to."""
    pieces: list[_Piece] = field(default_factory=list)
    is_source: bool = False
    language: str | None = None
    """Only the source of a code cell has one."""
    first_row: int = 0

    @cached_property
    def _texts(self) -> list[str]:
        return [piece.text for piece in self.pieces]

    @cached_property
    def text(self) -> str:
        return "".join(self._texts)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text) or [""]

    @cached_property
    def _piece_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._texts[:-1]))]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def offset_of(self, point: Point, *, is_end: bool = False) -> int:
        """Returns a place in the file. Between two strings, an end belongs to the first."""
        line, character = max(point, (0, 0))
        start = self._line_starts[line] if line < len(self._line_starts) else len(self.text)
        index = min(start + character, len(self.text))
        number = max(0, bisect_right(self._piece_starts, index - is_end) - 1)
        return self.pieces[number].offset_of(index - self._piece_starts[number])

    def point_of(self, offset: int) -> Point:
        number = max(0, bisect_right(self.pieces, offset, key=lambda piece: piece.offset) - 1)
        index = self._piece_starts[number] + self.pieces[number].index_of(offset)
        line = bisect_right(self._line_starts, index) - 1
        return line, index - self._line_starts[line]


class Notebook:
    def __init__(self, text: str) -> None:
        data = _parsed(text)
        self.text = text
        self.language = _kernel_language(data)
        cells = _cells_of(data)
        self.cells, self._others = _parts(text, ("worksheets", "cells") if "cells" not in data else ("cells",))
        if len(cells) != len(self.cells):
            raise NotANotebook("it has more than one list of cells; open and save it in Jupyter")
        for part, cell in zip(self.cells, cells, strict=True):
            if cell.get("cell_type") == "code":
                part.language = _name_at(cell, "metadata", "vscode", "languageId") or self.language
        self.source_lines = _numbered(self.cells, 0)

    @cached_property
    def lines(self) -> list[str]:
        return self.source_lines + _numbered(self._others, len(self.source_lines))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def part_at(self, row: int) -> NotebookPart | None:
        parts = self.cells if row < len(self.source_lines) else self._others if row < len(self.lines) else []
        return parts[bisect_right(parts, row, key=lambda part: part.first_row) - 1] if parts else None

    def in_file(self, part: NotebookPart, point: Point, *, is_end: bool = False) -> Point:
        """Converts a point in a part to one in the JSON."""
        offset = part.offset_of(point, is_end=is_end)
        line = bisect_right(self._line_starts, offset) - 1
        return line, offset - self._line_starts[line]

    def in_cell(self, cell: NotebookPart, point: Point) -> Point:
        """Converts a point in the JSON to the nearest one in a cell."""
        return cell.point_of(self._offset(point))

    def cell_at(self, point: Point) -> NotebookPart:
        """Returns the last cell whose source begins on or above a line of the JSON. There must be a cell."""
        next_line = self._offset((point[0] + 1, 0))
        return self.cells[max(0, bisect_right(self.cells, next_line, key=lambda cell: cell.pieces[0].offset) - 1)]

    def _offset(self, point: Point) -> int:
        return self._line_starts[point[0]] + point[1] if point[0] < len(self._line_starts) else len(self.text)

    def spelt(self, part: NotebookPart, text: str) -> str:
        """Spells a text for the inside of a part's strings, with a string for each line if the part has that."""
        separator = ""
        if len(part.pieces) > 1:
            separator = self.text[part.pieces[0].offset + len(part.pieces[0].spelt) : part.pieces[1].offset]
        spelt = ((json.dumps(line, ensure_ascii=False)[1:-1], line[-1] == "\n") for line in lines_with_ends(text))
        return "".join(line + separator * has_end for line, has_end in spelt)

    @cached_property
    def source_by_file_line(self) -> dict[int, list[str]]:
        """The lines of source that begin on each line of the JSON."""
        found: dict[int, list[str]] = {}
        for cell in self.cells:
            for line, text in enumerate(cell.lines if cell.text else ()):
                found.setdefault(self.in_file(cell, (line, 0))[0], []).append(text)
        return found

    def sketch(self) -> str:
        return sketch_of([(cell.language, cell.text) for cell in self.cells], self.language)


@lru_cache(4)
def read_notebook(text: str) -> Notebook:
    return Notebook(text)


def notebook_in(path: str, text: str) -> Notebook | None:
    """Returns None for another kind of file, and for a broken notebook."""
    try:
        return read_notebook(text) if is_notebook(path) else None
    except NotANotebook:
        return None


def as_written(path: str, text: str) -> list[str]:
    """Returns a file's lines for showing, with a notebook's source in place of its JSON."""
    source = notebook.source_by_file_line if (notebook := notebook_in(path, text)) else {}
    return [" ⏎ ".join(source[at]) if at in source else line for at, line in enumerate(split_lines(text))]


def sketch_of(cells: Iterable[tuple[str | None, str]], language: str) -> str:
    """Writes a notebook that has only source, with one line of JSON for each line of a cell.

    It stands for the file where an editor sends only the cells. A cell that is not code has no language.
    """
    written = [
        {
            "cell_type": "code" if own else "markdown",
            "metadata": {} if own in (None, language) else {"vscode": {"languageId": own}},
            **({"execution_count": None, "outputs": []} if own else {}),
            "source": lines_with_ends(text) + [""] * (text[-1:] in "\r\n"),
        }
        for own, text in cells
    ]
    rest = json.dumps({"cells": written}, indent=1, ensure_ascii=False)[1:]
    return f'{_SKETCH}"language_info": {json.dumps({"name": language})}}},{rest}\n'


def is_sketch(text: str) -> bool:
    return text.startswith(_SKETCH)


def _parsed(text: str) -> dict[str, Any]:
    try:
        # Editors open an empty file as a notebook without cells.
        data = json.loads(text, parse_int=float) if text.strip() else {"cells": []}
    except json.JSONDecodeError as error:
        cause = (
            f"it is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')}); repair or restore it"
        )
        if text.startswith("version https://git-lfs"):
            cause = "it is only a Git LFS pointer; run `git lfs pull`"
        elif "\n<<<<<<< " in f"\n{text}":
            cause = "it has merge conflict markers; resolve them"
        raise NotANotebook(cause, (error.lineno - 1, error.colno - 1)) from None
    except RecursionError:
        raise NotANotebook("its JSON is nested too deeply; clear its outputs") from None
    return data if isinstance(data, dict) else {}


def _cells_of(data: dict[str, Any]) -> list[dict[str, Any]]:
    """Version 3 of the format keeps cells in worksheets, and calls a code cell's source `input`."""
    sheets = [data] if "cells" in data else data.get("worksheets")
    if not isinstance(sheets, list) or not all(isinstance(_at(each, "cells"), list) for each in sheets):
        raise NotANotebook("it has no list of cells; repair or restore it")
    cells = [cell for sheet in sheets for cell in sheet["cells"]]
    for number, cell in enumerate(cells, 1):
        source = cell.get("source", cell.get("input", "")) if isinstance(_at(cell, "cell_type"), str) else None
        if not all(isinstance(each, str) for each in (source if isinstance(source, list) else [source])):
            raise NotANotebook(f"cell {number} needs a cell_type, and text as its source; repair or restore it")
    return cells


def _at(data: object, *keys: str) -> object:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _name_at(data: object, *keys: str) -> str:
    return without_surrogates(name).lower() if isinstance(name := _at(data, *keys), str) else ""


def _kernel_language(data: dict[str, Any]) -> str:
    """A dialect such as Sage calls itself Python in only one of the two places."""
    names = (_name_at(data, "metadata", *keys) for keys in (("language_info", "name"), ("kernelspec", "language")))
    return next((name for name in names if name and not name.startswith(("python", "ipython"))), "python")


def _strings(text: str) -> Iterator[tuple[Sequence[str | None], int, _Piece | None]]:
    """Yields the keys that lead to each string of valid JSON, with None for a list, and where the last key begins.

    It also yields where each object opens, without a piece.
    """
    keys: list[str | None] = []
    key_start = 0
    for token in _TOKEN.finditer(text):
        if token[2]:
            keys[-1], key_start = _Piece(0, token[1]).text, token.start()
        elif token.lastindex:
            is_binary = any(key and key.startswith(_BINARY) for key in keys[-2:])
            if not is_binary:
                yield keys, key_start, _Piece(token.start(1), token[1])
        elif token[0] in "]}":
            keys.pop()
        else:
            if token[0] == "{":
                yield keys, token.start(), None
            keys.append(None)


def _parts(text: str, lists: Sequence[str]) -> tuple[list[NotebookPart], list[NotebookPart]]:
    """Returns the cells' sources, and all other texts. `lists` are the keys that lead to the cells."""
    to_cell = [each for key in lists for each in (key, None)]
    cells, others, depth, last_key = list[NotebookPart](), list[NotebookPart](), len(to_cell), -1
    for keys, key_start, piece in _strings(text):
        is_in_cell = keys[:depth] == to_cell
        if piece is None:
            if is_in_cell and len(keys) == depth:
                # An empty source has no string, so the cell's start stands for it.
                cells.append(NotebookPart(len(cells), [_Piece(key_start, "")], is_source=True))
            continue
        is_continued, last_key = key_start == last_key, key_start
        if is_in_cell and keys[depth : depth + 1] in (["source"], ["input"]):
            cells[-1].pieces[0 if not is_continued else len(cells[-1].pieces) :] = [piece]
        elif is_continued and others[-1].pieces[-1].spelt.endswith("\\n"):
            others[-1].pieces.append(piece)
        else:
            if keys[-1] is not None and "\\" not in (pair := text[key_start : piece.offset + len(piece.spelt) + 1]):
                piece = _Piece(key_start, pair)  # A key can show that its value is a secret.
            others.append(NotebookPart(len(cells) - 1 if is_in_cell else None, [piece]))
    return cells, others


def _numbered(parts: Iterable[NotebookPart], first_row: int) -> list[str]:
    lines: list[str] = []
    for part in parts:
        part.first_row = first_row + len(lines)
        lines += part.lines
    return lines

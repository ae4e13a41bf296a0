"""Relates the sketch of an open notebook to its file, whose lines are the ones that agents can look up."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import differences, file_stamp, read_text
from ctx_ls.findings.live_context import Selection
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.table import FindingsTable
from ctx_ls.syntax.notebooks import NotANotebook, Notebook, Point, is_sketch, notebook_in, read_notebook

Placed = TypeVar("Placed", Observed, Selection)


def saved_notebook(root: Path, path: str) -> Notebook | None:
    return _read(root, path, file_stamp(root / path))


@lru_cache(16)
def _read(root: Path, path: str, stamp: object) -> Notebook | None:
    with suppress(CtxError):
        return notebook_in(path, read_text(root / path, path))
    return None


def has_same_cells(root: Path, path: str, sketch: str) -> bool:
    saved = saved_notebook(root, path)
    return saved is not None and [each.lines for each in saved.cells] == [
        each.lines for each in read_notebook(sketch).cells
    ]


def spelt_like(text: str, other: str) -> str:
    """Returns another version of a buffer's file in a form that can be compared with the buffer."""
    with suppress(NotANotebook):
        return read_notebook(other).sketch() if is_sketch(text) else other
    return text


def as_saved(root: Path, path: str, text: str, places: Iterable[Placed]) -> list[Placed]:
    """Moves places in a sketch to the file. A line that is not saved yet gets the place of a saved one beside it."""
    saved = saved_notebook(root, path) if is_sketch(text) else None
    if saved is None or not saved.cells or not (sketch := read_notebook(text)).cells:
        return list(places)
    moved = []
    for each in places:
        start = _moved(sketch, saved, (each.line - 1, each.column - 1))
        end = max(_moved(sketch, saved, (each.end_line - 1, each.end_column - 1)), start)
        place = {"line": start[0] + 1, "column": start[1] + 1, "end_line": end[0] + 1, "end_column": end[1] + 1}
        moved.append(each.model_copy(update=place))
    return moved


def secrets_in_outputs(table: FindingsTable, path: str, text: str) -> list[Observed]:
    """Editors do not send outputs and metadata, so what the file's check found there still holds for a sketch."""
    stored = table.of_file(path, "quick") if is_sketch(text) else []
    return [each for each in stored if each.code == "secret" and each.cell_line is None]


def on_their_cells(root: Path, path: str, text: str, secrets: list[Observed]) -> Iterator[Observed]:
    """Moves `secrets_in_outputs` to the first lines of their cells in the sketch."""
    if secrets and (saved := saved_notebook(root, path)) and saved.cells and (sketch := read_notebook(text)).cells:
        for each in secrets:
            cell = saved.cells[min(each.cell or 1, len(saved.cells)) - 1]
            line, column = _at_row(sketch, _rows(saved, sketch)[cell.first_row], 0)
            where = "this cell's saved output" if each.cell else "the notebook's metadata"
            place = {"line": line + 1, "end_line": line + 1, "column": column + 1, "end_column": column + 1000}
            yield each.model_copy(update=place | {"message": f"{each.message}, in {where}"})


def _moved(source: Notebook, target: Notebook, point: Point) -> Point:
    cell = source.cell_at(point)
    line, column = source.in_cell(cell, point)
    return _at_row(target, _rows(source, target)[cell.first_row + min(line, len(cell.lines) - 1)], column)


def _at_row(notebook: Notebook, row: int, column: int) -> Point:
    cell = notebook.part_at(row)
    assert cell
    return notebook.in_file(cell, (row - cell.first_row, min(column, len(notebook.source_lines[row]))))


@lru_cache(4)
def _rows(source: Notebook, target: Notebook) -> list[int]:
    """Returns, for each row of one version, the same row of another or the nearest that it has."""
    rows, last = list[int](), len(target.source_lines) - 1
    ends = (range(len(source.source_lines), 0), range(last + 1, 0))
    for was, now in [*differences(source.source_lines, target.source_lines), ends]:
        rows += range(now.start - (was.start - len(rows)), now.start)
        rows += [max(0, min(now.start + count, now.stop - 1)) for count in range(len(was))]
    return rows

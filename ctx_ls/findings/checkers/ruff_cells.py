"""Gives ruff a notebook's cells, and corrects its answer for what magics do."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ctx_ls.syntax.magics import program_of
from ctx_ls.syntax.notebooks import Notebook, sketch_of


def for_ruff(notebook: Notebook) -> str:
    """ruff refuses many notebooks that Jupyter opens, so it gets a tidy one with the same cells."""
    python = program_of(notebook).cells
    cells = (("python", "\n".join(cell.lines)) if cell in python else (None, "") for cell in notebook.cells)
    return sketch_of(cells, "python")


def in_rows(notebook: Notebook, items: Iterable[Any]) -> Iterator[Any]:
    """Converts ruff's items, whose lines count from the top of a cell."""
    program = program_of(notebook)
    for item in items if notebook.cells else ():
        cell, start, end = notebook.cells[(item["cell"] or 1) - 1], item["location"], item["end_location"]
        if item["fix"] and not _stays_in_cell(item):
            item["fix"] = None
        for edit in item["fix"]["edits"] if item["fix"] else ():
            edit["location"]["row"] += cell.first_row
            edit["end_location"]["row"] += cell.first_row
        for location in (start, end):
            location["row"] = cell.first_row + min(location["row"], len(cell.lines))
        if _point(end) < _point(start):
            end |= start
        name = re.split(r"\W", notebook.source_lines[start["row"] - 1][start["column"] - 1 :], maxsplit=1)[0]
        is_defined = item["code"] == "F821" and program.may_define(name, start["row"] - 1)
        if not is_defined and not (item["code"] == "F401" and name in program.words):
            yield item


def _stays_in_cell(item: Any) -> bool:
    """ruff does not name an edit's cell. A fix in several parts may add an import to another, or rename there."""
    edits, start, end = item["fix"]["edits"], _point(item["location"]), _point(item["end_location"])
    return len(edits) == 1 or all(
        start <= _point(edit["location"]) and _point(edit["end_location"]) <= end and "import " not in edit["content"]
        for edit in edits
    )


def _point(location: Any) -> tuple[int, int]:
    return location["row"], location["column"]

"""Converts findings, fixes and selections between a notebook's sketch and its cells."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from ctx_ls.findings.live_context import Selection
from ctx_ls.findings.model import Finding, Fix, Point, Replacement
from ctx_ls.findings.running.forwarded import Diagnostic
from ctx_ls.lsp.workspace import Buffer, CellBuffer, CellPlace, CheckedDocument
from ctx_ls.syntax.notebooks import Notebook, NotebookPart, read_notebook


def by_cell(notebook: Buffer, checked: CheckedDocument) -> Iterable[tuple[CellBuffer, CheckedDocument]]:
    """Gives each cell its share of the result for the notebook's newest sketch."""
    sketch = read_notebook(checked.document.text)
    findings, fixes = defaultdict[int | None, list[Finding]](list), dict[str, Fix]()
    for each in checked.findings if sketch.cells else ():
        part = sketch.cell_at(start := (each.line - 1, each.column - 1))
        line, column = sketch.in_cell(part, start)
        last, end = sketch.in_cell(part, (each.end_line - 1, each.end_column))
        place = {"line": line + 1, "column": column + 1, "end_line": last + 1, "end_column": end}
        findings[part.cell].append(each.model_copy(update=place))
        # The guard restores lines of JSON, which need not lie in one cell.
        if each.category != "intent" and (fix := checked.fixes.get(each.id)):
            with suppress(ValueError):  # Another tool's fix may be one of the JSON itself.
                fixes[each.id] = fix._replace(replacements=[_in_cell(sketch, part, one) for one in fix.replacements])
    return [(cell, CheckedDocument(cell.document, findings[cell.place.index], fixes)) for cell in notebook.open_cells]


def _in_cell(sketch: Notebook, part: NotebookPart, edit: Replacement) -> Replacement:
    text = "".join(json.loads(f'["{edit.text}"]'))
    return Replacement(sketch.in_cell(part, edit.start), sketch.in_cell(part, edit.end), text)


def _in_sketch(place: CellPlace, point: Point) -> Point:
    sketch = read_notebook(place.sketch.text)
    return sketch.in_file(sketch.cells[place.index], point)


def selection_in_sketch(place: CellPlace, span: Selection) -> Selection:
    line, column = _in_sketch(place, (span.line - 1, span.column - 1))
    last, end = _in_sketch(place, (span.end_line - 1, span.end_column - 1))
    in_cell = {"cell": place.index + 1, "cell_line": span.line}
    return Selection(line=line + 1, column=column + 1, end_line=last + 1, end_column=end + 1, **in_cell)


def forwarded_in_sketch(notebook: Buffer) -> list[Diagnostic]:
    """Returns what other servers show in all of a notebook's cells."""
    return [
        each._replace(
            start=(start := _in_sketch(cell.place, each.start)),
            end=_in_sketch(cell.place, each.end),
            given_line=start[0],
        )
        for cell in notebook.open_cells
        for each in cell.forwarded
    ]

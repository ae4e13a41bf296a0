"""Anchors a dismissal in the text that its finding was seen in."""

from ctx_ls.findings.checkers import CHECKERS
from ctx_ls.findings.identity import Anchor, anchor_at
from ctx_ls.findings.model import Finding
from ctx_ls.findings.notebooks import Checkable


def anchor_in(text: str, finding: Finding) -> Anchor | None:
    """Returns None for a finding that has no line of its own in what its checker read."""
    source, row = Checkable(finding.file, text), finding.line - 1
    if source.notebook:
        cells = {each.cell: each for each in source.notebook.cells}
        cell = cells.get(finding.cell - 1) if finding.cell else None
        # Other tools count the lines of the JSON.
        if not (cell and finding.cell_line and any(each.name == finding.agent for each in CHECKERS)):
            return None
        row = cell.first_row + finding.cell_line - 1
    return anchor_at(finding, source.lines, row) if 0 <= row < len(source.lines) else None

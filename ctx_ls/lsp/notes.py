"""Asks the user for a reason through a file, as git does for a commit message, because LSP cannot ask for text."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from ctx_ls.base.text import file_stamp, one_line, read_text, split_lines
from ctx_ls.lsp import pages
from ctx_ls.project import Project
from ctx_ls.store.files import writing
from ctx_ls.syntax.notebooks import is_sketch, read_notebook

_SCISSORS = "<!-- Write above this line"


@dataclass
class NoteForm:
    project: Project
    path: str
    text: str
    """The whole buffer, as it was when the form was created."""
    lines: range
    file: Path
    stamp: object
    reason: str = ""

    @staticmethod
    def create(project: Project, path: str, text: str, lines: range) -> "NoteForm":
        where = one_line(place_of(path, text, lines), 200).replace("-->", "")
        form = f"\n{_SCISSORS} why {where} is there.\n     Saving records it. Close the file unsaved to give up. -->\n"
        file = pages.write(project, f"note-{secrets.token_hex(3)}", form)
        return NoteForm(project, path, text, lines, file, file_stamp(file))

    def take_reason(self) -> str | None:
        """Returns the saved reason if it is new, and deletes the form's file."""
        if (stamp := file_stamp(self.file)) in (None, self.stamp):
            return None
        self.stamp = stamp
        written = read_text(self.file, self.file.name).partition(_SCISSORS)[0]
        # What was typed is not redacted, so it does not stay here.
        with writing(self.file):
            self.file.unlink()
        if (reason := "\n".join(split_lines(written)).strip()) in ("", self.reason):
            return None
        self.reason = reason
        return reason


def place_of(path: str, text: str, lines: range) -> str:
    """Names lines as the editor numbers them."""
    lead = f"{path}:"
    if is_sketch(text):
        cell = (sketch := read_notebook(text)).cell_at((lines.start, 0))
        first = sketch.in_cell(cell, (lines.start, 0))[0]
        lead, lines = f"{path}, cell {(cell.cell or 0) + 1}, line ", range(first, first + len(lines))
    return lead + (str(lines.stop) if len(lines) == 1 else f"{lines.start + 1}-{lines.stop}")

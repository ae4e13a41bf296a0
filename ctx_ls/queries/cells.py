"""Answers for one cell of an open notebook as if it were a file, with lines that count from the cell's top."""

from collections.abc import Sequence
from functools import cached_property

from ctx_ls.history.attribution.blame import Origin
from ctx_ls.history.commits.origins import CommittedFile
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.why import StoryRange, StoryReader
from ctx_ls.syntax.languages import SUFFIXES
from ctx_ls.syntax.notebooks import read_notebook


class CellHistory(FileHistory):
    def __init__(self, notebook: FileHistory, index: int) -> None:
        """`notebook` is the history of a sketch, in which a cell's lines follow each other."""
        cell = read_notebook(notebook.text).cells[index]
        super().__init__(notebook.path, cell.text, notebook._blame)
        self.notebook = notebook
        self.first_line = read_notebook(notebook.text).in_file(cell, (0, 0))[0]
        self.language = cell.language if cell.language in SUFFIXES else None

    @cached_property
    def _origins(self) -> list[Origin]:
        return self.origins_near(0, len(self.lines) - 1)

    def origins_near(self, first: int, last: int) -> list[Origin]:
        return self.notebook.origins_near(self.first_line + first, self.first_line + min(last, len(self.lines) - 1))


def quick_stories(
    reader: StoryReader, history: FileHistory, committed: CommittedFile | None, lines: Sequence[int]
) -> list[StoryRange]:
    """Tells what is known so far of some lines of a file or a cell."""
    if not isinstance(history, CellHistory):
        return reader.ranges(history, committed, lines, quick=True)
    shift = history.first_line
    found = reader.ranges(history.notebook, committed, [line + shift for line in lines], quick=True)
    return [StoryRange(start - shift, end - shift, story) for start, end, story in found]

"""Lets checkers see a notebook as its cells, and puts what they find where the file's JSON has it."""

from typing import TypeVar

from ctx_ls.base.text import MAX_FILE_BYTES, is_notebook, split_lines
from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.model import Fix, Point, Problem, Replacement
from ctx_ls.findings.spans import problem_at
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.notebooks import NotANotebook, Notebook, NotebookPart, read_notebook

BROKEN_NOTEBOOK = "broken-notebook"
P = TypeVar("P", bound=Problem)


class Checkable:
    """A text as checkers see it. In a notebook, their problems count its rows until `placed` converts them."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._text = text
        self.notebook: Notebook | None = None
        self._error: NotANotebook | None = None
        try:
            self.notebook = _within_limit(read_notebook(text)) if is_notebook(path) else None
        except NotANotebook as error:
            self._error = error
        self.language = self.notebook.language if self.notebook else language_of(path, text)

    @property
    def lines(self) -> list[str]:
        return self.notebook.lines if self.notebook else split_lines(self._text)

    def check(self, checker: Checker) -> list[Reported]:
        if self.notebook:
            return checker.check_notebook(self._path, self.notebook)
        # The JSON of a broken notebook can still give a secret away.
        is_skipped = self._error and len(self._text) > MAX_FILE_BYTES
        return [] if is_skipped else checker.check(self._path, self._text)

    def placed(self, problem: P, fix: Fix | None) -> tuple[P, Fix | None]:
        notebook = self.notebook
        if notebook is None:
            return problem, fix
        if (part := notebook.part_at(problem.line - 1)) is None:
            return problem, None
        start = (problem.line - 1 - part.first_row, problem.column - 1)
        line, column = notebook.in_file(part, start)
        last, end = notebook.in_file(part, (problem.end_line - 1 - part.first_row, problem.end_column), is_end=True)
        last, end = max((last, end), (line, column + 1))
        place = {"line": line + 1, "column": column + 1, "end_line": last + 1, "end_column": end}
        place |= {} if part.cell is None else {"cell": part.cell + 1}
        place |= {"cell_line": start[0] + 1, "cell_column": start[1] + 1} if part.is_source else {}
        if fix and part.text:
            edits = [_in_file(notebook, part, each) for each in fix.replacements]
            return problem.model_copy(update=place), fix._replace(replacements=edits)
        return problem.model_copy(update=place), None

    def fault(self) -> Problem | None:
        """Returns why a notebook cannot be read."""
        if self._error is None:
            return None
        return problem_at(
            self.lines,
            self._error.point,
            code=BROKEN_NOTEBOOK,
            message=f"Cannot read {self._path} as a notebook: {self._error}.",
            severity="error",
            category="syntax_error",
        )


def _within_limit(notebook: Notebook) -> Notebook:
    if sum(len(cell.text) for cell in notebook.cells if cell.language) > MAX_FILE_BYTES:
        raise NotANotebook(f"its code is over the limit of {MAX_FILE_BYTES // 1_000_000} MB; split it")
    return notebook


def _in_file(notebook: Notebook, cell: NotebookPart, edit: Replacement) -> Replacement:
    def converted(point: Point) -> Point:
        return notebook.in_file(cell, (point[0] - cell.first_row, point[1]))

    passes_the_end = edit.end[0] - cell.first_row >= len(cell.lines) and not cell.text.endswith("\n")
    text = edit.text.removesuffix("\n") if passes_the_end else edit.text
    return Replacement(converted(edit.start), converted(edit.end), notebook.spelt(cell, text))

"""Reports code that cites an outdated decision, and decisions whose files are gone."""

from functools import partial

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.checkers.waivers import unless_waived
from ctx_ls.findings.model import Problem
from ctx_ls.findings.spans import problem_at
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions.health import gone_files, outdated_citations
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.store.tree import Tree
from ctx_ls.syntax.magics import program_of
from ctx_ls.syntax.notebooks import Notebook

_problem = partial(problem_at, severity="warning", category="decision")


class DecisionChecker(Checker):
    name = "decisions"

    def handles(self, path: str, language: str | None) -> bool:
        return True

    def check(self, path: str, text: str) -> list[Reported]:
        lines = split_lines(text)
        if kind_of(path) == "docs":
            found = self._check_record(path, lines)
        else:
            found = [
                _problem(lines, (number, start), (number, end), code="superseded-decision", message=message)
                for number, start, end, message in outdated_citations(self.context.decisions, path, text)
            ]
        return unless_waived(list(map(Reported, found)), lines)

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        return self.check(path, program_of(notebook).as_typed)

    def _check_record(self, path: str, lines: list[str]) -> list[Problem]:
        record = next((each for each in self.context.decisions.all() if each.path == path and each.files), None)
        if record is None:
            return []
        git = Git(self.root, self.context.layout.git_dirs, Notices(lambda message: None))
        if not (gone := gone_files(record, Tree(git).files(), git)):
            return []
        number = next((number for number, line in enumerate(lines) if gone[0] in line), 0)
        message = f"No file is left of {', '.join(gone)}; update {record.id}, or mark it as deprecated"
        return [_problem(lines, (number, None), code="decision-files-gone", message=message)]

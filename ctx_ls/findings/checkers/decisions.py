"""Code that cites a decision which no longer holds, and a decision whose code is gone."""

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.checkers.waivers import unless_waived
from ctx_ls.findings.model import Problem
from ctx_ls.findings.spans import span
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions.health import gone_files, outdated_citations
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.store.tree import Tree


class DecisionChecker(Checker):
    name = "decisions"

    def handles(self, path: str, language: str | None) -> bool:
        return True

    def check(self, path: str, text: str) -> list[Reported]:
        lines = split_lines(text)
        if kind_of(path) == "docs":
            found = self._gone(path, lines)
        else:
            found = [
                _problem(lines, (number, start), (number, end), "superseded-decision", message)
                for number, start, end, message in outdated_citations(self.context.decisions, path, text)
            ]
        return unless_waived(list(map(Reported, found)), lines)

    def _gone(self, path: str, lines: list[str]) -> list[Problem]:
        record = next((each for each in self.context.decisions.all() if each.path == path and each.files), None)
        if record is None:
            return []
        git = Git(self.root, self.context.layout.git_dirs, Notices(lambda message: None))
        if not (gone := gone_files(record, Tree(git).files(), git)):
            return []
        number = next((number for number, line in enumerate(lines) if gone[0] in line), 0)
        message = f"No file is left of {', '.join(gone)}; update {record.id}, or mark it as deprecated"
        return [_problem(lines, (number, None), None, "decision-files-gone", message)]


def _problem(
    lines: list[str], start: tuple[int, int | None], end: tuple[int, int] | None, code: str, message: str
) -> Problem:
    return Problem(
        **span(lines, start, end, "characters"), code=code, message=message, severity="warning", category="decision"
    )

"""Turns the intent guard's notes into findings for a buffer."""

from ctx_ls.base.text import one_line, split_lines
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.spans import problem_at
from ctx_ls.history.attribution.guard import Undone


def guard_findings(inspector: Inspector, path: str, text: str, undone: list[Undone]) -> list[Observed]:
    lines = split_lines(text)
    problems = [
        problem_at(
            lines,
            (each.line - 1, None),
            code="intent-guard",
            message=f"What was removed here was written to {each.purpose}: {one_line(each.intent.headline, 240)}",
            severity="info",
            category="intent",
        )
        for each in undone
    ]
    return inspector.observed("guard", path, lines, list(map(Reported, problems)), [True] * len(problems))

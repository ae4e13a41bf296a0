"""The intent guard's notes, as quiet findings for a person's buffer."""

from ctx_ls.base.text import one_line, split_lines
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.model import Observed, Problem
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.spans import span
from ctx_ls.history.attribution.guard import Undone


def guard_findings(inspector: Inspector, path: str, text: str, undone: list[Undone]) -> list[Observed]:
    lines = split_lines(text)
    problems = [
        Problem(
            **span(lines, (each.line - 1, None), None, "characters"),
            code="intent-guard",
            message=f"What was removed here was written to {each.purpose}: {one_line(each.intent.headline, 240)}",
            severity="info",
            category="intent",
        )
        for each in undone
    ]
    return inspector.observed("guard", path, lines, list(map(Reported, problems)), [True] * len(problems))

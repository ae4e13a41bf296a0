"""Applies `ctx-allow ID: reason` comments, on a finding's line or alone above it."""

import re
from collections.abc import Iterable

from ctx_ls.findings.checkers.base import Reported


def waiver_in(lines: Iterable[str], code: str) -> bool | None:
    """Returns True for a waiver with a reason, False for one without, and None if there is none."""
    pattern = re.compile(rf"\bctx[-:] ?allow[:\s]\s*{re.escape(code)}(?![\w]|-\w)(.*)", re.I)
    reasons = [found[1] for line in lines if (found := pattern.search(line))]
    return any(re.search(r"[^\W\d_]{2}", reason) for reason in reasons) if reasons else None


def with_hint(report: Reported) -> Reported:
    message = f"{report.problem.message} (its waiver needs a reason: `ctx-allow {report.problem.code}: why`)"
    return report._replace(problem=report.problem.model_copy(update={"message": message}))


def unless_waived(reports: list[Reported], lines: list[str]) -> list[Reported]:
    if not reports or "allow" not in "\n".join(lines).lower():
        return reports
    kept = []
    for report in reports:
        first, last = report.problem.line - 1, report.problem.end_line - 1
        above = [line for line in lines[max(0, first - 1) : first] if re.match(r"\W*ctx[-:]", line, re.I)]
        waived = waiver_in([*above, *lines[first : first + 1], *lines[last : last + 1]], report.problem.code)
        if not waived:
            kept.append(report if waived is None else with_hint(report))
    return kept

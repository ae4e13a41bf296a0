"""A generated or minified file can have more findings than anyone would read, or than memory would hold."""

from collections import Counter
from collections.abc import Iterable

from ctx_ls.findings.checkers.base import Reported, Run
from ctx_ls.findings.model import Problem

MAX_IN_FILE, MAX_IN_LINE = 10_000, 100


def limited(checker: str, reports: Iterable[Reported]) -> list[Reported]:
    """Of one file, in their order, with one more that counts the rest. The blocking ones are the last to go."""
    kept: list[Reported] = []
    in_line: Counter[tuple[int, bool]] = Counter()
    in_file: Counter[bool] = Counter()
    for report in reports:
        place = (report.problem.line, blocking := report.problem.blocking)
        in_line[place] += 1
        if in_line[place] <= MAX_IN_LINE and in_file[blocking] < MAX_IN_FILE:
            in_file[blocking] += 1
            kept.append(report)
    others = [number for number, report in enumerate(kept) if not report.problem.blocking]
    surplus = set(others[MAX_IN_FILE - in_file[True] :])
    kept = [report for number, report in enumerate(kept) if number not in surplus]
    if left := in_line.total() - len(kept):
        note = Problem(
            code="too-many",
            message=f"{checker} has more findings here than are listed",
            detail=f"{left:,} are left out. If this file is generated, add it to findings.exclude.",
            line=1,
            column=1,
            end_line=1,
            end_column=1,
            severity="info",
            category="lint",
        )
        kept.append(Reported(note))
    return kept


def limited_run(checker: str, covered: list[str], reports: dict[str, list[Reported]]) -> Run:
    return Run(covered, {path: limited(checker, found) for path, found in reports.items()})

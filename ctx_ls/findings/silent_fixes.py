"""Chooses and applies the fixes that a save may make without asking."""

from collections.abc import Iterable, Mapping

from ctx_ls.base.text import lines_with_ends
from ctx_ls.findings.model import F, Fix, Replacement


def silent_fixes(
    findings: Iterable[F], fixes: Mapping[str, Fix], categories: Iterable[str], most: int
) -> list[tuple[F, Fix]]:
    """Picks safe fixes that do not overlap: new findings first, and formatting last, as other fixes can undo it."""
    chosen: list[tuple[F, Fix]] = []
    taken: set[int] = set()
    for finding in sorted(findings, key=lambda each: (not each.is_new, each.category == "formatting", each.line)):
        fix = fixes.get(finding.id)
        if fix and fix.safe and finding.category in categories and len(chosen) < most:
            lines = {
                line
                for start, end, _ in fix.replacements
                # Lines that are put between two others touch both.
                for line in range(start[0] - (start == end), max(start[0] + 1, end[0] + bool(end[1])))
            }
            if taken.isdisjoint(lines):
                chosen.append((finding, fix))
                taken |= lines
    return chosen


def applied(text: str, replacements: Iterable[Replacement]) -> str:
    lines = [*lines_with_ends(text), ""]
    for (first, start), (last, end), new in sorted(replacements, reverse=True):
        first, last = min(first, len(lines) - 1), min(last, len(lines) - 1)
        lines[first : last + 1] = [lines[first][:start] + new + lines[last][end:], *[""] * (last - first)]
    return "".join(lines)

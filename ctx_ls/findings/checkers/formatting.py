"""A formatter's output, as findings with fixes."""

from ctx_ls.base.text import differences, split_lines
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.checkers.limits import limited
from ctx_ls.findings.model import Fix, Problem, Replacement
from ctx_ls.findings.spans import span


def unformatted(formatter: str, text: str, formatted: str) -> list[Reported]:
    """One for each stretch that differs. The kind of line end is the editor's business."""
    old, new = (split_lines(each) for each in (text, formatted))
    stretches: list[tuple[range, range]] = []
    lacks_last_end = bool(old) and formatted.endswith("\n") and not text.endswith(("\n", "\r"))
    for was, now in differences([*old[:-1], None] if lacks_last_end else old, new):
        # Code that moves past a line shows as two changes, and one without the other would lose it.
        if stretches and _letters(old, stretches[-1][0]) != _letters(new, stretches[-1][1]):
            before = stretches.pop()
            was, now = range(before[0].start, was.stop), range(before[1].start, now.stop)
        stretches.append((was, now))
    found = []
    for was, now in stretches:
        problem = Problem(
            **span(old, (was.start, None), (was.stop, 0) if was else None, "characters"),
            code="format",
            message=f"{formatter} would format this differently",
            severity="style",
            category="formatting",
        )
        replacement = Replacement((was.start, 0), (was.stop, 0), "".join(f"{new[number]}\n" for number in now))
        found.append(Reported(problem, Fix(f"Format with {formatter}", [replacement], safe=True)))
    return limited(formatter, found)


def _letters(lines: list[str], numbers: range) -> list[str]:
    return sorted(each.lower() for number in numbers for each in lines[number] if each.isalnum() or each in "()[]{}")

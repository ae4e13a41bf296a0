"""Turns a formatter's output into findings with fixes."""

from ctx_ls.base.text import differences, split_lines
from ctx_ls.findings.checkers.base import Reported, limited
from ctx_ls.findings.model import Fix, Replacement
from ctx_ls.findings.spans import problem_at


def unformatted(formatter: str, text: str, formatted: str, first_row: int = 0) -> list[Reported]:
    """Reports each hunk that differs, ignoring the kind of line end. A notebook's cell begins at `first_row`."""
    old, new = ([""] * first_row + split_lines(each) for each in (text, formatted))
    hunks: list[tuple[range, range]] = []
    lacks_last_end = bool(old) and formatted.endswith("\n") and not text.endswith(("\n", "\r"))
    for was, now in differences([*old[:-1], None] if lacks_last_end else old, new):
        # Code that moves past a line shows as two changes, and one without the other would lose it.
        if hunks and _letters(old, hunks[-1][0]) != _letters(new, hunks[-1][1]):
            before = hunks.pop()
            was, now = range(before[0].start, was.stop), range(before[1].start, now.stop)
        hunks.append((was, now))
    found = []
    for was, now in hunks:
        problem = problem_at(
            old,
            (was.start, None),
            (was.stop, 0) if was else None,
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

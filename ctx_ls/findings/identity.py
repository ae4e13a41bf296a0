"""Gives problems ids that survive moving lines, and keeps a dismissed id with the very problem that had it.

Problems of one kind on identical lines differ only in their order, which changes when another is typed above them.
So a dismissal has an anchor, by which its problem is found in later versions of the file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from heapq import nlargest
from itertools import groupby, takewhile
from operator import eq, itemgetter
from zlib import crc32

from ctx_ls.base.text import differences, digest, encode, matching_lines
from ctx_ls.findings.model import Finding, Model, Problem

_POSITION = re.compile(r"\b(line|column|cell) \d+|\(\d+ > \d+\)")
_SECRET = "secret"
_MARK, _BLANK = 4, "0000"
_CONTEXT = 5


class Anchor(Model):
    """A problem's place in one version of a file."""

    path: str
    checker: str
    code: str
    message: str | None
    """A hash, or None if the stored message differs from the checker's."""
    marks: str
    """Four hex digits for each line: enough to align two versions, and too few to reveal a line."""
    row: int
    column: int
    span: str | None = None
    """The mark of the problem's own text. While that stays, the rest of its line may change."""

    @property
    def mark(self) -> str:
        return self.marks[self.row * _MARK : (self.row + 1) * _MARK]

    def row_in(self, marks: str) -> int | None:
        """Returns where the line is now, if it is unchanged."""
        return _row_now(self.marks, self.row, marks)

    def problem_among(self, problems: Mapping[int, Problem], lines: Sequence[str], marks: str) -> int | None:
        """Looks on the same line, wherever it is now, or else on the line that it was changed to."""
        alike = {
            number: each
            for number, each in problems.items()
            if each.code == self.code and self.message in (None, digest(kind_of(each)))
        }
        if (row := self.row_in(marks)) is not None:
            found = [number for number, each in alike.items() if each.line - 1 == row]
        else:
            edited = _rows_in_place_of(self.marks, self.row, marks)
            found = [n for n, each in alike.items() if each.line - 1 in edited and self.span == span_of(each, lines)]
            found = found if len(found) == 1 else []
        return min(found, key=lambda number: abs(alike[number].column - self.column), default=None)


def kind_of(problem: Problem | Finding) -> tuple[str, str]:
    return problem.code, _POSITION.sub("", problem.message)


def source_of(problem: Problem, lines: Sequence[str]) -> str:
    return "".join(lines[problem.line - 1].split()) if problem.line <= len(lines) else ""


def marks_of(lines: Iterable[str]) -> str:
    return "".join(f"{crc32(encode(''.join(line.split()))) & 0xFFFF:04x}" for line in lines)


def span_of(problem: Problem | Finding, lines: Sequence[str]) -> str:
    stop = problem.end_column if problem.end_line == problem.line else None
    return marks_of(line[problem.column - 1 : stop] for line in lines[problem.line - 1 : problem.line])


def anchor_at(finding: Finding, lines: Sequence[str], row: int) -> Anchor:
    """Another secret in the place of a dismissed one is a new one. In a cell, the columns are not those of `lines`."""
    return Anchor(
        path=finding.file,
        checker=finding.agent,
        code=finding.code,
        message=None if "[REDACTED" in finding.message or finding.message.endswith("…") else digest(kind_of(finding)),
        marks=marks_of(lines),
        row=row,
        column=finding.cell_column or finding.column,
        span=None if finding.code == _SECRET or finding.cell else span_of(finding, lines),
    )


def identify(
    checker: str, path: str, problems: Sequence[Problem], lines: Sequence[str], anchors: Mapping[str, Anchor]
) -> list[str]:
    """`anchors` are those of the file's dismissals, by id. No other problem gets one of these ids."""
    ids: dict[int, str] = {}
    free = dict(enumerate(problems))
    if own := {id: each for id, each in anchors.items() if each.checker == checker}:
        marks = marks_of(lines)
        for id, anchor in sorted(own.items(), key=lambda pair: pair[1].row_in(marks) is None):
            if (number := anchor.problem_among(free, lines, marks)) is not None:
                ids[number] = id
                del free[number]
    seen: Counter[object] = Counter()
    for number, problem in free.items():
        # An id is a hash, and a secret's line is never hashed.
        key = (kind_of(problem), "" if problem.code == _SECRET else source_of(problem, lines))
        while number not in ids or ids[number] in own:
            ids[number] = f"{checker}_{digest(path, key, seen[key])[:12]}"
            seen[key] += 1
    return [ids[number] for number in range(len(problems))]


def shared_start(one: Iterable[str], other: Iterable[str]) -> int:
    """Counts the items before the first difference."""
    return sum(takewhile(bool, map(eq, one, other)))


def _each(marks: str) -> list[str]:
    return [marks[start : start + _MARK] for start in range(0, len(marks), _MARK)]


@lru_cache(32)
def _runs(marks: str) -> tuple[list[str], list[list[int]]]:
    """Returns the mark and the rows of each run of identical lines. Blank lines do not count."""
    filled = ((mark, row) for row, mark in enumerate(_each(marks)) if mark != _BLANK)
    runs = [(mark, [row for _, row in run]) for mark, run in groupby(filled, itemgetter(0))]
    return [mark for mark, _ in runs], [rows for _, rows in runs]


def _rows_in_place_of(old_marks: str, row: int, new_marks: str) -> set[int]:
    (old, old_rows), (new, new_rows) = _runs(old_marks), _runs(new_marks)
    changed = (now for was, now in differences(old, new) if any(row in old_rows[run] for run in was))
    return {each for now in changed for run in now for each in new_rows[run]}


@lru_cache(256)
def _row_now(old_marks: str, row: int, new_marks: str) -> int | None:
    """Of identical lines, it takes the one whose neighbours fit best, unless they fit another old line better."""
    if old_marks == new_marks:
        return row
    (old, old_rows), (new, new_rows) = _runs(old_marks), _runs(new_marks)
    if (own := next((run for run, rows in enumerate(old_rows) if row in rows), None)) is None:
        rows = {was: now for now, was in matching_lines(_each(old_marks), _each(new_marks)).items()}
        return rows.get(row)
    diffed = matching_lines(old, new)

    def fit(was: int, now: int) -> tuple[int, bool]:
        above = shared_start(reversed(old[max(0, was - _CONTEXT) : was]), reversed(new[max(0, now - _CONTEXT) : now]))
        below = shared_start(old[was + 1 : was + 1 + _CONTEXT], new[now + 1 : now + 1 + _CONTEXT])
        return above + below, diffed.get(now) == was

    rivals, candidates = ([run for run, mark in enumerate(marks) if mark == old[own]] for marks in (old, new))
    for now in nlargest(_CONTEXT, candidates, key=partial(fit, own)):
        if all(fit(was, now) <= fit(own, now) for was in rivals):
            return new_rows[now][min(old_rows[own].index(row), len(new_rows[now]) - 1)]
    return None

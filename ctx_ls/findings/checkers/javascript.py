"""What the tools for JavaScript share."""

import re
from collections.abc import Callable

SCRIPTS = ("javascript", "typescript", "tsx")
Point = tuple[int, int]
_SEPARATOR = re.compile("[\u2028\u2029]")


def placer(lines: list[str]) -> Callable[[int, int], Point]:
    """Turns a tool's line and UTF-16 column, from 1, into an editor's, from 0: U+2028 and U+2029 end only its lines."""
    starts = []
    for number, line in enumerate(lines):
        starts.append((number, 0))
        starts += [(number, len(line[: each.end()].encode("utf-16-le")) // 2) for each in _SEPARATOR.finditer(line)]

    def place(line: int, column: int) -> Point:
        number, start = starts[line - 1] if 0 < line <= len(starts) else (len(lines), 0)
        return number, start + column - 1

    return place

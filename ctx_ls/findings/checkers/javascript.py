"""Holds what the JavaScript checkers share."""

import re
from collections.abc import Callable

from ctx_ls.findings.model import Point

SCRIPTS = ("javascript", "typescript", "tsx")
_SEPARATOR = re.compile("[\u2028\u2029]")


def point_converter(lines: list[str]) -> Callable[[int, int], Point]:
    """Converts a tool's line and UTF-16 column (from 1) to a point. The tools also end lines at U+2028 and U+2029."""
    starts = []
    for number, line in enumerate(lines):
        starts.append((number, 0))
        starts += [(number, len(line[: each.end()].encode("utf-16-le")) // 2) for each in _SEPARATOR.finditer(line)]

    def convert(line: int, column: int) -> Point:
        number, start = starts[line - 1] if 0 < line <= len(starts) else (len(lines), 0)
        return number, start + column - 1

    return convert

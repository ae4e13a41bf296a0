"""Parses `PATH[:LINE[-LINE]]`, and checks the lines against the file's length."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ctx_ls.base.errors import CtxError


def split_target(target: str) -> tuple[str, range | None]:
    """Returns the path and the 0-based lines."""
    match = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", target, re.S)
    if match is None:
        return target, None
    first, last = int(match[2]), int(match[3] or match[2])
    if not 1 <= first <= last:
        raise CtxError(f"{target} names no lines; they count from 1, the lower one first.")
    return match[1], range(first - 1, last)


def existing_lines(path: str, lines: Sequence[int] | None, total: int) -> Sequence[int]:
    """`lines` must be in ascending order."""
    if lines is None:
        return range(total)
    if lines[0] >= total:
        raise CtxError(f"{path} has no line {lines[0] + 1}; its last is {total}.")
    return lines[: bisect_left(lines, total)]

"""Converts the file names and positions that tools report into paths and problems."""

import os
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

from ctx_ls.base.text import lines_with_ends, split_lines
from ctx_ls.findings.model import Point, Problem

Unit = Literal["characters", "utf-8", "utf-16"]
Start = tuple[int, int | None]
BLOCKING_CATEGORIES = ("syntax_error", "undefined_name")
_FILES_KEPT = 64
_PLAIN_NAME = re.compile(r"(?:\w[\w.-]*/)*\w[\w.-]*")
_WORD = re.compile(r"[\w$]+")


def character_at(line: str, offset: int, unit: Unit) -> int:
    if unit == "characters" or line.isascii():
        return offset
    codec, size = ("utf-8", 1) if unit == "utf-8" else ("utf-16-le", 2)
    return len(line.encode(codec, "replace")[: offset * size].decode(codec, "ignore"))


def point_at(text: str, offset: int, unit: Unit) -> Point:
    lines = lines_with_ends(text[: character_at(text, offset, unit)] + " ")
    return len(lines) - 1, len(lines[-1]) - 1


def problem_at(
    lines: list[str], start: Start, end: Point | None = None, unit: Unit = "characters", **fields: Any
) -> Problem:
    """Builds a problem from positions that count from 0, with the end excluded.

    Without an end it covers one word, or the whole line if `start` has no column.
    `fields` are those of `Problem`; `blocking` follows from the category unless it is given.
    """

    def clamped(number: int) -> tuple[int, str]:
        number = max(0, min(number, len(lines) - 1) if lines else number)
        return number, lines[number] if lines else ""

    first, text = clamped(start[0])
    column = len(text) - len(text.lstrip()) if start[1] is None else character_at(text, max(0, start[1]), unit)
    column = min(column, max(0, len(text) - 1)) if lines else column
    if end is None and start[1] is None:
        last, stop = first, len(text.rstrip())
    elif end is None:
        last, stop = first, word.end() if (word := _WORD.match(text, column)) else 0
    else:
        last, text = clamped(max(first, end[0] - (end[1] <= 0)))
        stop = character_at(text, end[1], unit) if last == end[0] else len(text)
    stop = max(stop, column + 1 if last == first else 1)
    fields.setdefault("blocking", fields["category"] in BLOCKING_CATEGORIES)
    return Problem(line=first + 1, column=column + 1, end_line=last + 1, end_column=stop, **fields)


@lru_cache(_FILES_KEPT)
def _steps_to(root: str, name: str) -> list[str]:
    """Returns a plain name's folders and itself. If none is a link, `realpath` would leave the name as it is."""
    is_plain = os.name != "nt" and _PLAIN_NAME.fullmatch(name)
    return [f"{root}/{part}" for part in accumulate(name.split("/"), "{}/{}".format)] if is_plain else []


# A program that adds findings one at a time makes a locator for each.
_lines_in = lru_cache(4)(split_lines)


class FileLocator:
    """Finds the files and positions that a tool names when it runs in `folder`."""

    def __init__(
        self, root: Path, folder: str, read: Callable[[str], str], tree: Callable[[], list[str]] = list
    ) -> None:
        """`tree` lists the files among which a partial name is looked for."""
        self._tree = tree
        self.read = read
        self._root = root
        self._folder = folder
        self._lines: dict[str, list[str]] = {}

    @cached_property
    def _all_files(self) -> list[str]:
        return self._tree()

    def in_folder(self, folder: str) -> "FileLocator":
        """Returns a locator for a tool that ran in this folder instead."""
        return FileLocator(self._root, folder, self.read, lambda: self._all_files)

    def exists(self, path: str) -> bool:
        return os.path.isfile(self._root / path)

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            if len(self._lines) >= _FILES_KEPT:
                self._lines.clear()
            self._lines[path] = _lines_in(self.read(path))
        return self._lines[path]

    def relative(self, name: str) -> str | None:
        """Returns the path from the root, or None for a file outside the repository."""
        top = str(self._root)
        if self._folder == "." and (steps := _steps_to(top, name)) and not any(map(os.path.islink, steps)):
            return name
        path = os.path.realpath(os.path.join(self._root, self._folder, name.replace("\\", "/").replace("\0", "")))
        is_inside = os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(top, "")))
        return (path[len(top) :].lstrip(os.sep).replace(os.sep, "/") or ".") if is_inside else None

    def located(self, name: str) -> str | None:
        """Finds an existing file by a name that may be partial, or a path on another machine."""
        if len(name) > 1000:
            return None
        if (path := self.relative(name)) and self.exists(path):
            return path
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not {"site-packages", "node_modules"}.intersection(parts):
            tails = ("/".join(parts[start:]) for start in range(1, len(parts) - 1))
            if tail := next(filter(self.exists, tails), None):
                return tail
            ends = [path for path in self._all_files if path.endswith("/" + "/".join(parts))]
            return ends[0] if len(ends) == 1 else None
        return None

    def problem(
        self, path: str, start: Start, end: Point | None = None, unit: Unit = "characters", **fields: Any
    ) -> Problem:
        return problem_at(self.lines(path), start, end, unit, **fields)

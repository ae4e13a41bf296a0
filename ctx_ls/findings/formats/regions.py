"""SARIF's regions of text, which are given by lines and columns or by offsets."""

from typing import Any

from ctx_ls.base.text import lines_with_ends
from ctx_ls.findings.spans import Collector, Unit, character_at

Point = tuple[int, int]
# These do not say how they count, and it is not in UTF-16.
_UNITS: dict[str, Unit] = {"ruff": "characters", "bandit": "utf-8"}


def unit_of(run: Any, source: str) -> Unit:
    if kind := run.get("columnKind"):
        return "characters" if kind == "unicodeCodePoints" else "utf-16"
    return _UNITS.get(source, "utf-16")


def ends(region: Any, path: str, files: Collector, unit: Unit) -> tuple[Point, Point] | None:
    """In lines and characters from 0, the end excluded. None if it names no text."""

    def at_column(number: int, column: int | None) -> Point:
        line = "".join(files.lines(path)[number - 1 : number])
        return number - 1, len(line) if column is None else character_at(line, max(0, column - 1), unit)

    def at_offset(text: str, offset: int) -> Point:
        lines = lines_with_ends(text[: character_at(text, offset, unit)] + " ")
        return len(lines) - 1, len(lines[-1]) - 1

    if (first := region.get("startLine")) is not None:
        last = region.get("endLine") or first
        return at_column(first, region.get("startColumn", 1)), at_column(last, region.get("endColumn"))
    if (offset := region.get("charOffset", -1)) >= 0:
        text = files.read(path)
        return at_offset(text, offset), at_offset(text, offset + region.get("charLength", 0))
    return None

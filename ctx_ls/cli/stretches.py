"""Files cut into stretches of lines that share an origin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from ctx_ls.base.text import one_line
from ctx_ls.history.attribution.blame import Origin
from ctx_ls.knowledge.decisions import Decision


@dataclass
class Stretch:
    """Consecutive lines with one origin, counted from 1."""

    start: int
    end: int
    origin: Origin


@dataclass
class BlamedFile:
    path: str
    lines: list[str]
    stretches: list[Stretch]
    decisions: list[Decision]
    in_folder: bool


def stretches_of(origins: list[Origin], lines: Iterable[int]) -> Iterator[Stretch]:
    """`lines` count from 0, and may have gaps."""
    for (origin, _), group in groupby(enumerate(lines), key=lambda pair: (origins[pair[1]], pair[1] - pair[0])):
        numbers = [number for _, number in group]
        yield Stretch(numbers[0] + 1, numbers[-1] + 1, origin)


def line_numbers(stretches: list[Stretch]) -> str:
    spans: list[list[int]] = []
    for stretch in stretches:
        if spans and spans[-1][1] + 1 == stretch.start:
            spans[-1][1] = stretch.end
        else:
            spans.append([stretch.start, stretch.end])
    listed = ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in spans)
    return one_line(f"line {listed}" if listed.isdigit() else f"lines {listed}", 80)

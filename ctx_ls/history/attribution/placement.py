"""Finds where a recorded hunk now lies in a file. Weights are in tokens.

A wrong prompt is worse than none, so a match that could be chance is dropped.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, compress
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from ctx_ls.history.attribution.tokens import Stream
from ctx_ls.store.hunks import ADDED, SECRET, Hunk, Segment

CERTAIN_TOKENS = 40
MAX_SEED_COPIES = 48
_SUBSTANTIAL = 12
_MOVED_ALONE = 16
_MIN_LINE = 3
_NEARBY = 60
_GAP = Segment(-1, 1, 0)


class _Run(NamedTuple):
    """A hunk's segments from `first` to `stop`, found next to each other from token `start`."""

    first: int
    stop: int
    start: int
    weight: int
    whole_lines: int


class Placer:
    def __init__(self, hunk: Hunk, stream: Stream) -> None:
        self._hunk = hunk
        self._stream = stream
        self._line_numbers = [n for n, (flags, segment, _) in enumerate(hunk.lines) if segment or flags & SECRET]
        lines = [hunk.lines[number] for number in self._line_numbers]
        self._segments = [line.segment or _GAP for line in lines]
        self._added = [line.flags & ADDED for line in lines]
        self._before = [0, *accumulate([segment.size for segment in self._segments])]
        """The weight of the segments before each one."""
        self._total = self._before[-1]

    def place(self, is_free: Callable[[int], bool], duplicates: int, min_tokens: int) -> dict[int, int]:
        """Returns the token position of each of the hunk's lines that was found.

        `is_free` tells whether this hunk may still claim the token at a position.
        `duplicates` counts this turn's identical hunks that are not placed yet. One run must have `min_tokens`.
        """
        runs = self._best_first(is_free)
        anchors = (run for run in runs[:20] if self._copies(run, runs) <= duplicates)
        if (anchor := next(anchors, None)) is None:
            return {}
        placed = self._extend(anchor, runs)
        # The added lines may have been moved away from their context.
        if not any(map(self._adds, placed)):
            anchor = next((run for run in anchors if self._adds(run) and run.weight >= _MOVED_ALONE), anchor)
            placed = self._extend(anchor, runs)
        is_too_short = max(run.weight for run in placed) < min_tokens
        if is_too_short or self._is_undone(placed) or not self._is_reliable(anchor, placed):
            return {}
        return {self._line_numbers[index]: start for run in placed for index, start in self._members(run)}

    def _best_first(self, is_free: Callable[[int], bool]) -> list[_Run]:
        """Returns the runs that may still be claimed."""
        segments, stream = self._segments, self._stream
        if not any(self._added):
            return []
        long_runs = self._runs_from(stream.only_lines(segments)) if self._total >= CERTAIN_TOKENS else ()
        certain = [run for run in long_runs if run.weight >= CERTAIN_TOKENS and self._can_claim(run, is_free)]
        # A search across line breaks is slow, and would find nothing better than a long run with a unique line.
        settled = {index for run in certain for index in range(run.first, run.stop)}
        # Even after a formatter, some line of a run begins a line here, unless the edit itself began within one.
        may_start_within = self._added[0] or self._total <= stream.longest_line
        unsettled = ((index, segment) for index, segment in enumerate(segments) if index not in settled)
        found = ((at, stream.find(each, at_line_start=at > 0 or not may_start_within)) for at, each in unsettled)
        others = [run for run in self._runs_from(found) if run not in certain]
        if not any(map(self._adds, certain + others)):
            return []
        claimable = certain + [run for run in others if self._can_claim(run, is_free)]
        return sorted(claimable, key=attrgetter("weight", "whole_lines"), reverse=True)

    def _members(self, run: _Run) -> list[tuple[int, int]]:
        shift = run.start - self._before[run.first]
        return [(index, shift + self._before[index]) for index in range(run.first, run.stop)]

    def _run(self, first: int, stop: int, start: int) -> _Run:
        weight = self._before[stop] - self._before[first]
        edges = self._stream.boundaries
        return _Run(first, stop, start, weight, (start in edges) + (start + weight in edges))

    def _runs_from(self, found: Iterable[tuple[int, list[int]]]) -> Iterator[_Run]:
        """Takes segments in their order, each with where it was found, and yields the runs that hold them."""
        segments, before, holds = self._segments, self._before, self._stream.holds
        # All segments of a run lie at the same distance from where they lie in the hunk.
        reached: dict[int, int] = {}
        for index, starts in found:
            # Lines as common as `}` join runs, but start none.
            if len(starts) > (MAX_SEED_COPIES if segments[index].size >= _MIN_LINE else 4):
                continue
            for start in starts:
                if reached.get(shift := start - before[index], 0) > index:
                    continue
                first, stop = index, index + 1
                while first and holds(segments[first - 1], shift + before[first - 1]):
                    first -= 1
                while stop < len(segments) and holds(segments[stop], shift + before[stop]):
                    stop += 1
                reached[shift] = stop
                yield self._run(first, stop, shift + before[first])

    def _adds(self, run: _Run) -> bool:
        return any(self._added[run.first : run.stop])

    def _can_claim(self, run: _Run, is_free: Callable[[int], bool]) -> bool:
        added, shift = self._added[run.first : run.stop], run.start - self._before[run.first]
        return not any(added) or any(is_free(shift + at) for at in compress(self._before[run.first : run.stop], added))

    def _copies(self, run: _Run, runs: list[_Run]) -> int:
        """Counts the runs that match these segments at least as well as this one, itself included."""
        return sum(
            other.first < run.stop and run.first < other.stop and other[3:] >= run[3:]
            for other in runs
            if other.weight >= run.weight
        )

    def _is_undone(self, placed: list[_Run]) -> bool:
        """Tells whether the old text is back, and either explains the match or little of the new text was found."""
        old, weight = self._hunk.old_text, sum(run.weight for run in placed)
        if old is None or (len(placed) == 1 and weight == self._total):
            return False
        if weight < min(CERTAIN_TOKENS, self._total / 2):
            return bool(self._stream.find(old))
        # To explain the match, the old text must cover most of it, which leaves few places to look.
        most = ceil(0.8 * weight)
        first, stop = min(run.start for run in placed), max(run.start + run.weight for run in placed)
        starts = range(first + most - old.size, stop - most + 1) if old.size >= most else ()
        for start in filter(partial(self._stream.holds, old), starts):
            overlaps = (min(run.start + run.weight, start + old.size) - max(run.start, start) for run in placed)
            if sum(size for size in overlaps if size > 0) >= most:
                return True
        return False

    def _is_reliable(self, anchor: _Run, placed: list[_Run]) -> bool:
        if anchor.weight >= CERTAIN_TOKENS:
            return True
        if anchor.weight == self._total:
            fills_file = anchor.weight == self._stream.starts[-1]
            stands_alone = anchor.whole_lines == 2 and (anchor.weight >= _MIN_LINE or fills_file)
            return stands_alone or anchor.weight >= _SUBSTANTIAL
        weight = sum(run.weight for run in placed)
        has_unique_line = any(
            self._added[index]
            and self._segments[index].size >= _MIN_LINE
            and self._stream.is_unique(self._segments[index])
            for run in placed
            for index in range(run.first, run.stop)
        )
        if weight >= _SUBSTANTIAL:
            return has_unique_line or (anchor.weight >= _SUBSTANTIAL and weight >= 0.3 * self._total)
        # What is left of a small edit must be much of that edit, or much of the file.
        return has_unique_line and weight >= 0.4 * min(self._total, self._stream.starts[-1])

    def _extend(self, anchor: _Run, runs: list[_Run]) -> list[_Run]:
        placed = [anchor]
        used = set(range(anchor.first, anchor.stop))
        taken = set(range(anchor.start, anchor.start + anchor.weight))
        waiting = runs
        while waiting:
            known, later = len(placed), []
            for whole in waiting:
                run = self._unused_part(whole, used, taken)
                if run and self._belongs(run, placed, whole, runs):
                    insort(placed, run)
                    used.update(range(run.first, run.stop))
                    taken.update(range(run.start, run.start + run.weight))
                elif run:
                    later.append(whole)
            # A run may have come within reach of one that was placed after it was tried.
            waiting = later if len(placed) > known else []
        return placed

    def _unused_part(self, run: _Run, used: set[int], taken: set[int]) -> _Run | None:
        members = [(index, start) for index, start in self._members(run) if index not in used and start not in taken]
        if not members or members[-1][0] - members[0][0] != len(members) - 1:
            return None
        return self._run(members[0][0], members[-1][0] + 1, members[0][1])

    def _belongs(self, run: _Run, placed: list[_Run], whole: _Run, runs: list[_Run]) -> bool:
        at = bisect_left(placed, run)
        gaps = []
        if at:
            gaps.append(run.start - placed[at - 1].start - placed[at - 1].weight)
        if at < len(placed):
            gaps.append(placed[at].start - run.start - run.weight)
        in_order = min(gaps) >= 0
        if in_order and min(gaps) <= _NEARBY and run.weight >= _SUBSTANTIAL:
            return True
        if run.weight >= CERTAIN_TOKENS:
            return self._copies(whole, runs) == 1
        if not in_order or run.weight < _MIN_LINE or run.whole_lines < 2:
            return False
        unique = any(self._stream.is_unique(segment) for segment in self._segments[run.first : run.stop])
        if len(gaps) == 2:
            return unique or max(gaps) <= _NEARBY
        return unique and (gaps[0] <= _NEARBY or run.weight >= _SUBSTANTIAL)


def has_run_at(hunk: Hunk, number: int, stream: Stream, line: int, min_tokens: int) -> bool:
    """Tells whether at least `min_tokens` of a hunk match without a gap, if its line `number` lies at `line`."""
    start = stop = stream.starts[line]
    for at in range(number, len(hunk.lines)):
        if segment := hunk.lines[at].segment:
            if stop - start >= min_tokens or not stream.holds(segment, stop):
                break
            stop += segment.size
    for at in range(number - 1, -1, -1):
        if segment := hunk.lines[at].segment:
            if stop - start >= min_tokens or not stream.holds(segment, start - segment.size):
                break
            start -= segment.size
    return stop - start >= min_tokens

"""Matches the lines of a file to those of an older text, through edits, moves and reformatting.

Lines that are unique in both texts are matched first, and each match is extended over its equal neighbours. What lies
between two matches is then compared by tokens, across line breaks, so that a formatter changes nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, count, repeat
from operator import ne
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from ctx_ls.base import lazy

# Names are split into words, so that a rename keeps most of a line. Marks that formatters add or drop are left out.
_TOKEN = lazy.regex(r"""[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\s_"'`(){},;\\]""")
_MARGIN = 60
_MOVED_WITHIN, _MOVED_BETWEEN = 10, 30
"""How many tokens a run of lines needs to count as moved, rather than as written again by chance."""
_NEARBY = 12
_RELATED, _ALIKE, _SURE = 0.35, 0.5, 0.7
"""How alike two lines are if one may have replaced the other, probably did, and surely did."""
_MAX_TOKEN_PAIRS = 400_000_000
_MAX_LINE_PAIRS = 40_000
_LEAST_RUN = 7
_MAX_BODY = 60
_HEADER_ALIKE = 0.2
_SMALL_GAP, _NEIGHBOURS, _LEAST_SUPPORT = 4, 3, 10


@lru_cache(1 << 14)
def tokens_of(line: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(line[:2000].strip()))


class Text:
    """One version of a file."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.keys = list(map(str.strip, lines))

    def tokens(self, numbers: Iterable[int]) -> int:
        return sum(len(tokens_of(self.keys[number])) for number in numbers)

    def body_of(self, header: int) -> range:
        """Returns the lines that are indented below a line, such as a function's below its signature."""
        depth, end = _indent(self.lines[header]), header
        for number in range(header + 1, min(len(self.lines), header + _MAX_BODY)):
            # A brace on a line of its own, or the bracket that ends a long signature, does not end the body.
            if self.keys[number][:1] not in "{)" and _indent(self.lines[number]) <= depth:
                break
            end = number
        return range(header + 1, end + 1)


class _Run(NamedTuple):
    """Consecutive lines that are equal in both texts."""

    old: int
    new: int
    size: int


class Matching:
    """Which line of an older text each line of a newer one comes from."""

    def __init__(self, old: Text, new: Text) -> None:
        self.old = old
        self.new = new
        self.older: list[int | None] = [None] * len(new.keys)
        """For each new line, its old line. None means that it has none in this text."""
        self.likeness: dict[int, float] = {}
        """How alike each changed line is to its old one, below 1. A line that was only reformatted is not here."""
        self.guesses: set[int] = set()
        """The lines whose match, or whose lack of one, is in doubt."""
        self._least_alike = _ALIKE
        self._is_free = bytearray(b"\1") * len(old.keys)
        self._is_open = bytearray(b"\1") * len(new.keys)

    @staticmethod
    def of_versions(
        old: Text, new: Text, wanted: Collection[int] | None = None, *, loosely: bool = False
    ) -> "Matching":
        """Matches two versions of one file. It stops early once the `wanted` new lines all have an equal old one.

        `loosely` is for a commit that is known to be only reformatting.
        """

        def is_done() -> bool:
            return wanted is not None and not any(map(matching._is_open.__getitem__, wanted))

        matching = Matching(old, new)
        matching._least_alike = 0.01 if loosely else _ALIKE
        head, tail = equal_ends(old.keys, new.keys)
        ends = [_Run(0, 0, head), _Run(len(old.keys) - tail, len(new.keys) - tail, tail)]
        matching._take(ends)
        if is_done():
            return matching
        in_place, moved = matching._unique_runs(in_order=True)
        matching._take([*in_place, *matching._telling(moved, _MOVED_WITHIN)])
        matching._extend([_Run(0, 0, head), *in_place, *moved, ends[1]])
        if not is_done():
            matching._take_moved(_MOVED_WITHIN)
            matching._compare_gaps(from_edges=True)
        return matching

    @staticmethod
    def of_moved(old: Text, deleted: Iterable[int], new: Text, added: Iterable[int]) -> "Matching":
        """Matches the lines that one file gained with those that another lost in the same commit."""
        matching = Matching(old, new)
        matching._is_free, matching._is_open = _flags(deleted, len(old.keys)), _flags(added, len(new.keys))
        if matching._take_moved(_MOVED_BETWEEN):
            matching._compare_gaps(from_edges=False)
        return matching

    def lost(self) -> list[int]:
        """Returns the old lines that are gone or changed."""
        return [*compress(count(), self._is_free), *(self.older[new] or 0 for new in self.likeness)]

    def unsure(self) -> set[int]:
        """Returns the new lines that have no match, or only a guess."""
        return {*compress(count(), self._is_open), *self.guesses}

    def _take(self, runs: Iterable[_Run]) -> None:
        for old, new, size in runs:
            self.older[new : new + size] = range(old, old + size)
            self._is_free[old : old + size] = self._is_open[new : new + size] = bytes(size)

    def _link(self, new: int, old: int, likeness: float) -> None:
        self._take([_Run(old, new, 1)])
        self.likeness.pop(new, None)
        self.guesses.discard(new)
        if likeness < _SURE:
            self.guesses.add(new)
        if likeness < 1:
            self.likeness[new] = likeness

    def _unique_runs(self, *, in_order: bool) -> tuple[list[_Run], list[_Run]]:
        """Returns the runs around the lines that are unique on both sides: those still in order, and the rest."""
        old_at, new_at = _unique(self.old.keys, self._is_free), _unique(self.new.keys, self._is_open)
        shared = [key for key in new_at if key in old_at]
        kept = set()
        if in_order:
            blocks = Indel.opcodes([old_at[key] for key in shared], sorted(old_at[key] for key in shared))
            kept = {at for block in blocks.as_matching_blocks() for at in range(block.a, block.a + block.size)}
        runs: tuple[list[_Run], list[_Run]] = ([], [])
        reached, is_free = 0, self._is_free.copy()
        for at, key in enumerate(shared):
            old, new = old_at[key], new_at[key]
            if new >= reached and is_free[old]:
                size = self._equal_below(old, new, is_free)
                is_free[old : old + size], reached = bytes(size), new + size
                runs[at not in kept].append(_Run(old, new, size))
        return runs

    def _equal_below(self, old: int, new: int, is_free: bytearray) -> int:
        most = min(_flagged_from(is_free, old), _flagged_from(self._is_open, new))
        return _common_length(self.old.keys[old : old + most], self.new.keys[new : new + most])

    def _extend(self, runs: Sequence[_Run]) -> None:
        """Extends runs over equal lines: downwards first, because a body belongs to the header above it."""
        taken = [run for run in runs if not run.size or self.older[run.new] == run.old]
        for old, new, size in taken:
            self._take([_Run(old + size, new + size, self._equal_below(old + size, new + size, self._is_free))])
        for old, new, _ in taken:
            while old and new and self._is_free[old - 1] and self._is_open[new - 1]:
                if self.old.keys[old - 1] != self.new.keys[new - 1]:
                    break
                old, new = old - 1, new - 1
                self._take([_Run(old, new, 1)])

    def _telling(self, runs: list[_Run], least: int) -> list[_Run]:
        """Keeps the runs that have enough tokens, alone or with those that lie near them in both texts."""
        groups: list[list[_Run]] = []
        for run in runs:
            last = groups[-1][-1] if groups else None
            if last and run.new - last.new - last.size <= _NEARBY and 0 <= run.old - last.old - last.size <= _NEARBY:
                groups[-1].append(run)
            else:
                groups.append([run])
        return [
            run
            for group in groups
            if sum(self.new.tokens(range(each.new, each.new + min(each.size, 30))) for each in group) >= least
            and sum(bool(tokens_of(key)) for each in group for key in self.new.keys[each.new : each.new + each.size])
            > 1
            for run in group
        ]

    def _take_moved(self, least: int) -> bool:
        runs = self._telling(self._unique_runs(in_order=False)[1], least)
        self._take(runs)
        self._extend(runs)
        return bool(runs)

    def _compare_gaps(self, *, from_edges: bool) -> None:
        """Compares each stretch of unmatched lines with the unmatched old lines beside its neighbours' partners."""
        gaps = [(gap, self._across_from(gap, from_edges)) for gap in _stretches(self._is_open)]
        for gap, across in gaps:
            self._match_tokens([old for old in across if self._is_free[old]], gap)
        for gap, across in gaps:
            self._match_similar(
                [old for old in across if self._is_free[old]], [*filter(self._is_open.__getitem__, gap)]
            )
        changed = [new for gap, _ in gaps for new in gap]
        for new in reversed(changed):
            self._follow_body(new)
        for gap, across in gaps:
            if len(gap) > _SMALL_GAP:
                self._drop_chance_matches(gap)
            elif len(gap) == len(across) == 1 and self._is_open[gap[0]] and self._is_free[across[0]]:
                self._match_replaced(gap[0], across[0])

    def _match_replaced(self, new: int, old: int) -> None:
        """One line took the place of another. If both begin alike, as `limit = ...` does, its value was changed."""
        old_tokens, new_tokens = tokens_of(self.old.keys[old]), tokens_of(self.new.keys[new])
        if old_tokens and old_tokens[:1] == new_tokens[:1]:
            self._link(new, old, _likeness(self.old.keys[old], self.new.keys[new]))
        elif old_tokens and new_tokens:
            self.guesses.add(new)

    def _drop_chance_matches(self, gap: range) -> None:
        """In a rewritten passage, a line may match by chance. It counts only if it and its neighbours say enough."""

        def support(new: int, old: int) -> float:
            near = range(max(0, new - _NEIGHBOURS), min(len(self.older), new + _NEIGHBOURS + 1))
            agreeing = (each for each in near if (at := self.older[each]) is not None and abs(at - old) <= _NEARBY)
            return sum(self.new.tokens([each]) * (2 * self.likeness.get(each, 1) - 1) for each in agreeing)

        for new in [new for new in gap if (old := self.older[new]) is not None and support(new, old) < _LEAST_SUPPORT]:
            self._is_free[self.older[new] or 0], self._is_open[new], self.older[new] = 1, 1, None
            self.likeness.pop(new, None)
            self.guesses.add(new)

    def _across_from(self, gap: range, from_edges: bool) -> list[int]:
        above = self.older[gap.start - 1] if gap.start else -1 if from_edges else None
        below = self.older[gap.stop] if gap.stop < len(self.older) else len(self._is_free) if from_edges else None
        after = range(above + 1, above + 1 + _flagged_from(self._is_free, above + 1)) if above is not None else ()
        before = range(self._is_free.rfind(0, 0, below) + 1, below) if below is not None else ()
        return list(dict.fromkeys([*after, *before]))

    def _match_tokens(self, olds: list[int], news: Sequence[int]) -> None:
        """Matches the lines whose tokens are all still there, wherever a formatter has put the line breaks."""
        (old_tokens, old_lines), (new_tokens, new_lines) = _stream(self.old, olds), _stream(self.new, news)
        if not 0 < len(old_tokens) * len(new_tokens) <= _MAX_TOKEN_PAIRS:
            return
        partners: dict[int, list[int]] = defaultdict(list)
        longest, unmatched = Counter[int](), Counter(old_lines)
        for a, b, size in Indel.opcodes(old_tokens, new_tokens).as_matching_blocks():
            if size >= min(2, len(new_tokens)):
                for old, new in zip(old_lines[a : a + size], new_lines[b : b + size], strict=True):
                    partners[new].append(old)
                    unmatched[old] -= 1
                    longest[new] = max(longest[new], size)
        is_reformatted = old_tokens == new_tokens
        for new, lines in partners.items():
            size = self.new.tokens([new])
            if len(lines) == size and (is_reformatted or longest[new] > max(_LEAST_RUN, size)):
                self._link(new, lines[0], 0.9 if any(unmatched[old] for old in lines) else 1)

    def _match_similar(self, olds: list[int], news: list[int]) -> None:
        """Pairs changed lines, the most alike first."""
        if not olds or len(olds) * len(news) > _MAX_LINE_PAIRS:
            return
        choices, pairs = [tokens_of(self.old.keys[old]) for old in olds], []
        for at, new in enumerate(news):
            if tokens := tokens_of(self.new.keys[new]):
                best = process.extract(tokens, choices, scorer=Indel.normalized_similarity, limit=4)
                pairs += [(-likeness, abs(at - index), new, olds[index]) for _, likeness, index in best]
        for unlikeness, _, new, old in sorted(pairs):
            if self._is_open[new] and self._is_free[old] and -unlikeness >= self._least_alike:
                self._link(new, old, -unlikeness)
            elif self._is_open[new] and self._is_free[old] and -unlikeness >= _RELATED:
                self.guesses.add(new)

    def _follow_body(self, new: int) -> None:
        """A header, such as a signature or an `if`, comes from the header under which most of its body stood."""
        body = [line for line in self.new.body_of(new) if tokens_of(self.new.keys[line])]
        if not body or not tokens_of(self.new.keys[new]):
            return
        found = [old for line in body if (old := self.older[line]) is not None]
        if len(found) < len(body) / 2:
            return
        current = self.older[new]
        candidates = [
            old for old in range(max(0, min(found[:3]) - _NEARBY), found[0]) if self._is_free[old] or old == current
        ]
        best = None
        for old in candidates:
            old_body = self.old.body_of(old)
            inside = sum(line in old_body for line in found)
            likeness = _likeness(self.old.keys[old], self.new.keys[new])
            if inside >= len(body) / 2 and likeness >= _HEADER_ALIKE:
                best = max(best or (0, 0), (likeness, old))
        if best and best[1] != current:
            if current is not None:
                self._is_free[current] = 1
            self._link(new, int(best[1]), best[0])


def equal_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Returns how many lines at the start and at the end are surely the same ones. Most changes are in one place."""
    head = _common_length(old, new)
    tail = min(_common_length(reversed(old), reversed(new)), min(len(old), len(new)) - head)
    # The margin keeps an insertion from being matched with its like neighbour.
    return max(0, head - _MARGIN), max(0, tail - _MARGIN)


def _likeness(old: str, new: str) -> float:
    return Indel.normalized_similarity(tokens_of(old), tokens_of(new))


@lru_cache(1 << 12)
def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _common_length(old: Iterable[str], new: Iterable[str]) -> int:
    differs = bytes(map(ne, old, new))
    return len(differs) - len(differs.lstrip(b"\0"))


def _flags(numbers: Iterable[int], size: int) -> bytearray:
    flags = bytearray(size)
    for number in numbers:
        flags[number] = 1
    return flags


def _flagged_from(flags: bytearray, start: int) -> int:
    end = flags.find(0, start)
    return max(0, (len(flags) if end < 0 else end) - start)


def _stretches(flags: bytearray) -> Iterator[range]:
    start = flags.find(1)
    while start >= 0:
        end = start + _flagged_from(flags, start)
        yield range(start, end)
        start = flags.find(1, end)


def _unique(keys: list[str], flags: bytearray) -> dict[str, int]:
    """Returns the flagged lines that occur once among those, and hold more than brackets."""
    flagged = list(compress(keys, flags))
    counts, places = Counter(flagged), dict(zip(flagged, compress(count(), flags), strict=True))
    return {key: at for key, at in places.items() if counts[key] == 1 and len(key) > 3}


def _stream(text: Text, numbers: Sequence[int]) -> tuple[list[str], list[int]]:
    """Returns the tokens of these lines, and the line of each token."""
    tokens = [tokens_of(text.keys[number]) for number in numbers]
    return list(chain(*tokens)), list(chain(*map(repeat, numbers, map(len, tokens))))

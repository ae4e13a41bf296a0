"""Decides which recorded edit owns each line of a text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ctx_ls.history.attribution.edits import Edit, FileEdits
from ctx_ls.history.attribution.placement import MAX_SEED_COPIES, Placer, has_run_at
from ctx_ls.history.attribution.tokens import Stream
from ctx_ls.store.hunks import BLANK, SECRET, Hunk, HunkLine

CLOCK_SKEW = 5
_MAX_EARLIER = 10


class Owner(NamedTuple):
    edit: Edit
    line: HunkLine


class Moved(NamedTuple):
    """The edits made to another file, parts of which may have moved here."""

    edits: FileEdits
    arrived: set[int]
    """The hashes of the lines that are here, and no longer there."""
    there: Callable[[], Stream]
    """That file as it is now. Code that it still holds was copied, not moved."""
    min_tokens: int


class Attribution:
    def __init__(self, stream: Stream, committed: Sequence[float | None], moved: Sequence[Moved] = ()) -> None:
        """`committed` is the time of each line's commit, or None if it has none yet."""
        self._stream = stream
        self._committed = committed
        arrivals = ((edit, hunk, source) for source in moved for edit, hunk in self._arrivals_from(source))
        self.arrivals = sorted(arrivals, key=lambda arrival: -arrival[0].time)
        """The hunks that may have moved here from other files, newest first."""
        self._claims: list[Owner | None] = []
        self._covered = bytearray()
        self._bare_owners: dict[int, Owner] = {}
        self._beside_bare = {line + step for line, size in enumerate(stream.sizes) if not size for step in (-1, 1)}
        self._duplicates: Counter[tuple[str, Hunk]] = Counter()

    def owners(self, edits: Sequence[Edit]) -> list[Owner | None]:
        """`edits` are this file's own, oldest first."""
        size = self._stream.starts[-1]
        self._claims, self._covered, self._bare_owners = [None] * size, bytearray(size), {}
        everything = [*((edit, hunk) for edit in edits for hunk in edit.hunks), *(each[:2] for each in self.arrivals)]
        self._duplicates = Counter((edit.intent, hunk) for edit, hunk in everything)
        for edit in reversed(edits):
            if not edit.blind:
                self._apply(edit, edit.hunks)
        # An overwrite that hid the old text only gets lines that no earlier edit had seen.
        if any(edit.blind for edit in edits):
            seen: set[int] = set()
            for edit in edits:
                if edit.blind:
                    self._apply(edit, edit.hunks, withheld=frozenset() if edit.stated else frozenset(seen))
                seen |= {segment.hash for segment in edit.segments()}
        for edit, hunk, source in self.arrivals:
            self._apply(edit, [hunk], source=source)
        return [self._owner_of(line) for line in range(len(self._stream.lines))]

    def _arrivals_from(self, source: Moved) -> list[tuple[Edit, Hunk]]:
        """Returns the hunks that are worth a search: enough of one matches around a line that has arrived.

        Even after a formatter, some line of a hunk or of its context is nearly always still whole.
        """
        edits, stream, found = source.edits.all, self._stream, set()
        for hashed in source.arrived.intersection(source.edits.places):
            lines = stream.lines_by_hash[hashed][:MAX_SEED_COPIES]
            for edit, hunk, number in source.edits.places[hashed]:
                if (edit, hunk) not in found and any(
                    self._is_old_enough(edits[edit], line)
                    and has_run_at(edits[edit].hunks[hunk], number, stream, line, source.min_tokens)
                    for line in lines
                ):
                    found.add((edit, hunk))
        return [(edits[edit], edits[edit].hunks[hunk]) for edit, hunk in sorted(found)]

    def _is_old_enough(self, edit: Edit, line: int) -> bool:
        """An edit cannot have written a line that was committed before it."""
        committed = self._committed[line]
        return committed is None or edit.stated or committed >= edit.time - CLOCK_SKEW

    def _apply(
        self, edit: Edit, hunks: list[Hunk], withheld: frozenset[int] = frozenset(), source: Moved | None = None
    ) -> None:
        stream, claims = self._stream, self._claims

        def is_free(position: int) -> bool:
            return claims[position] is None and self._is_old_enough(edit, stream.line_of(position))

        for hunk in hunks:
            copies = self._duplicates[edit.intent, hunk]
            placed = Placer(hunk, stream).place(is_free, copies, source.min_tokens if source else 0)
            self._duplicates[edit.intent, hunk] = copies - 1
            if source and placed:
                lines = (hunk.lines[number] for number in placed)
                if source.there().holds_most([line.segment for line in lines if line.segment and line.added]):
                    continue
            for number, start in placed.items():
                line = hunk.lines[number]
                assert line.segment
                size = line.segment.size
                stop, first = start + size, stream.line_of(start)
                last = first if stop <= stream.starts[first + 1] else stream.line_of(stop - 1)
                self._covered[start:stop] = b"\1" * size
                if line.added and line.segment.hash not in withheld:
                    owner = Owner(edit, line)
                    if first == last and not any(claims[start:stop]) and self._is_old_enough(edit, first):
                        claims[start:stop] = [owner] * size
                    elif None in claims[start:stop]:
                        for position in filter(is_free, range(start, stop)):
                            claims[position] = owner
                if withheld or (first == last and first not in self._beside_bare):
                    continue
                for bare, stored in self._bare_neighbours(hunk, number, range(start, stop), range(first, last + 1)):
                    if stored.added and self._is_old_enough(edit, bare):
                        self._bare_owners.setdefault(bare, Owner(edit, stored))

    def _bare_neighbours(
        self, hunk: Hunk, number: int, positions: range, lines: range
    ) -> Iterator[tuple[int, HunkLine]]:
        """Pairs the lines without tokens (blank, or just `)`) around a placed line with their stored lines."""
        stream = self._stream
        yield from ((line, hunk.lines[number]) for line in lines if not stream.sizes[line])
        for step, edge, boundary in ((1, lines[-1], positions.stop), (-1, lines[0], positions.start)):
            here, line = [], edge + step
            while 0 <= line < len(stream.sizes) and not stream.sizes[line]:
                here.append(line)
                line += step
            if boundary not in stream.boundaries or all(map(self._bare_owners.__contains__, here)):
                continue
            beside = (hunk.lines[n] for n in range(number + step, len(hunk.lines) if step > 0 else -1, step))
            stored = list(takewhile(lambda line: not line.segment and not line.flags & SECRET, beside))
            closers = [line for line in stored if not line.flags & BLANK]
            if step > 0 and len(lines) > 1:
                closers.insert(0, hunk.lines[number])  # A formatter that wraps a call adds a `)` line.
            yield from zip((n for n in here if stream.lines[n].strip()), closers, strict=False)
            blanks = (line for line in stored if line.flags & BLANK)
            yield from zip((n for n in here if not stream.lines[n].strip()), blanks, strict=False)

    def _owner_of(self, line: int) -> Owner | None:
        start, stop = self._stream.starts[line : line + 2]
        if start == stop:
            return self._bare_owners.get(line)
        if 0 in self._covered[start:stop]:
            return None
        claims = self._claims[start:stop]
        return claims[0] if claims.count(claims[0]) == len(claims) else max(dict.fromkeys(claims), key=claims.count)


class Lineage:
    """Follows a line back through the edits that revised it."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = edits

    def _find_writers(self, hashed: int) -> list[Owner]:
        return [Owner(edit, edit.written[hashed]) for edit in self._edits if hashed in edit.written]

    def earlier(self, owner: Owner, before_move: Owner | None) -> tuple[str, ...]:
        """Returns the other intents behind a line, newest first."""
        if owner.line.earlier is None and (before_move is None or before_move is owner):
            return ()
        intents = [owner.edit.intent]
        if before_move and before_move.edit.time < owner.edit.time:
            owner = before_move
            intents.append(owner.edit.intent)
        while owner.line.earlier is not None and len(intents) <= _MAX_EARLIER:
            writers = [w for w in self._find_writers(owner.line.earlier) if w.edit.time < owner.edit.time]
            # If several turns wrote such a line, we cannot tell which one this edit revised.
            if len({writer.edit.intent for writer in writers}) != 1:
                break
            owner = writers[-1]
            intents.append(owner.edit.intent)
        return tuple(dict.fromkeys(intents))[1:]

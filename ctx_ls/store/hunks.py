"""Defines the stored form of code: a hash for each line, never its text."""

import base64
import struct
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Evidence = Literal["edit", "inferred", "manual"]

ADDED, BLANK, SECRET, _HAS_TOKENS, _HAS_EARLIER = 1, 2, 4, 8, 16
MAX_TOKENS = 0xFFFF
_HAS_OLD_TEXT = 1
_SEGMENT = struct.Struct("<IHB")
_HASH = struct.Struct("<I")
_new = tuple.__new__
"""This makes a named tuple sooner than its class does, and a report unpacks very many lines."""


class Segment(NamedTuple):
    """A run of tokens, findable in any token stream whatever its line breaks."""

    hash: int
    size: int
    first: int
    """One byte of the first token's hash, which narrows the search."""


class HunkLine(NamedTuple):
    flags: int
    segment: Segment | None = None
    earlier: int | None = None
    """The hash of the line that this one revised."""

    @property
    def added(self) -> bool:
        return bool(self.flags & ADDED)

    @property
    def size(self) -> int:
        return self.segment.size if self.segment else 0


class Hunk(NamedTuple):
    """Consecutive lines after an edit: those it added, and context."""

    lines: tuple[HunkLine, ...]
    old_text: Segment | None = None

    def added_segments(self, min_tokens: int) -> list[Segment]:
        return [line.segment for line in self.lines if line.added and line.segment and line.size >= min_tokens]


class LineName(NamedTuple):
    """What finds a line of a note again after its value was edited."""

    hash: int
    scope: int
    namesakes: int
    """How many lines of the file had this name."""
    rival: int
    """How well the best of the others matched this line's surroundings."""


def names_as_hunk(names: Iterable[LineName]) -> Hunk:
    """Returns a note's second hunk. It adds no line, so a reader that knows nothing of names passes over it."""
    lines = (HunkLine(0, Segment(name, min(count, MAX_TOKENS), rival), scope) for name, scope, count, rival in names)
    return Hunk(tuple(lines))


def names_from(hunk: Hunk) -> list[LineName]:
    return [LineName(name.hash, scope or 0, name.size, name.first) for _, name, scope in hunk.lines if name]


def pack(hunk: Hunk) -> str:
    data = bytearray([_HAS_OLD_TEXT if hunk.old_text else 0])
    if hunk.old_text:
        data += _SEGMENT.pack(*hunk.old_text)
    for flags, segment, earlier in hunk.lines:
        data.append(flags | (_HAS_TOKENS if segment else 0) | (0 if earlier is None else _HAS_EARLIER))
        if segment:
            data += _SEGMENT.pack(*segment)
        if earlier is not None:
            data += _HASH.pack(earlier)
    return base64.b64encode(data).decode()


def segments_in(packed: str) -> Iterator[tuple[int, int, bool]]:
    """Yields the hash, size and added flag of each line with tokens, at a third of the cost of `unpack`."""
    data = base64.b64decode(packed, validate=True)
    try:
        at = 1 + (_SEGMENT.size if data[0] & _HAS_OLD_TEXT else 0)
        while at < len(data):
            flags = data[at]
            if flags & _HAS_TOKENS:
                hashed, size, _ = _SEGMENT.unpack_from(data, at + 1)
                yield hashed, size, bool(flags & ADDED)
            at += 1 + (_SEGMENT.size if flags & _HAS_TOKENS else 0) + (_HASH.size if flags & _HAS_EARLIER else 0)
        if at != len(data):
            raise IndexError
    except (struct.error, IndexError):
        raise ValueError("a hunk is cut short") from None


def unpack(packed: str) -> Hunk:
    """Raises ValueError if `packed` is not a hunk."""
    data = base64.b64decode(packed, validate=True)
    lines, old_text, at = [], None, 1
    try:
        if data[0] & _HAS_OLD_TEXT:
            old_text = Segment(*_SEGMENT.unpack_from(data, at))
            at += _SEGMENT.size
        while at < len(data):
            flags, segment, earlier = data[at], None, None
            at += 1
            if flags & _HAS_TOKENS:
                segment = _new(Segment, _SEGMENT.unpack_from(data, at))
                at += _SEGMENT.size
            if flags & _HAS_EARLIER:
                (earlier,) = _HASH.unpack_from(data, at)
                at += _HASH.size
            lines.append(_new(HunkLine, (flags & (ADDED | BLANK | SECRET), segment, earlier)))
    except (struct.error, IndexError):
        raise ValueError("a hunk is cut short") from None
    return Hunk(tuple(lines), old_text)

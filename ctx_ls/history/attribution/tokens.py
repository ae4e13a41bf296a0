"""Turns code into tokens, ignoring what formatters change. Stored hashes depend on every detail here."""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, compress, count, repeat
from operator import add, and_
from zlib import crc32

from ctx_ls.base import lazy
from ctx_ls.base.text import encode, split_lines
from ctx_ls.store.hunks import MAX_TOKENS, Segment

# A token is a word, one Chinese or Japanese character, or one symbol other than quotes and ( ) , ; \
_TOKEN = lazy.regex("[^\\W\u3040-\u9fff]+|[^\\s\"'`(),;\\\\\ufeff]")
# This gives the same tokens for ASCII, much faster.
_ASCII_TOKEN = lazy.regex(r"[0-9A-Za-z_]+|[^\t-\r\x1c-\x20\"'`(),;\\]")
_IGNORED = b"\x1c\x1d\x1e\x1f\"'`(),;\\"
_SPACES = bytes.maketrans(_IGNORED, b" " * len(_IGNORED))
_SYMBOLS = [
    each for code in range(128) if not (each := bytes([code])).isalnum() and each not in b"_ \t\n\v\f\r" + _IGNORED
]
_FEW = 4


def tokenize(line: str) -> list[str]:
    return (_ASCII_TOKEN if line.isascii() else _TOKEN).findall(line)


# An edit's old and new text share most lines, and so do one file's successive edits.
@lru_cache(8192)
def normalised(line: str) -> str:
    return " ".join(tokenize(line))


def line_hash(line: str) -> int:
    return crc32(encode(normalised(line)))


def segment_of(tokens: str) -> Segment | None:
    """`tokens` must be normalised text."""
    data = encode(tokens)
    if not data or (size := data.count(b" ") + 1) > MAX_TOKENS:
        return None
    return Segment(crc32(data), size, crc32(data.partition(b" ")[0]) & 0xFF)


def _encoded(lines: Sequence[str]) -> list[bytes]:
    """Returns what `normalised` gives for each line. Spacing out a whole text's symbols is twice as fast."""
    data = encode("\n".join(lines)).translate(_SPACES)
    for symbol in _SYMBOLS:
        data = data.replace(symbol, b" %b " % symbol)
    return [
        b" ".join(spaced.split()) if line.isascii() else encode(normalised(line))
        for line, spaced in zip(lines, data.split(b"\n"), strict=False)
    ]


def hashes_of(lines: Sequence[str]) -> frozenset[int]:
    return frozenset(map(crc32, _encoded(lines)))


class Stream:
    """A file's tokens, in which a segment is found whatever the line breaks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        texts = _encoded(lines)
        self.line_hashes: Sequence[int] = list(map(crc32, texts))
        self.sizes: Sequence[int] = [text.count(b" ") + 1 if text else 0 for text in texts]
        """The number of tokens in each line."""
        self.longest_line = max(self.sizes, default=0)
        self.starts = [0, *accumulate(self.sizes)]
        """The position of each line's first token; the last entry is the number of tokens."""
        self._line_at = dict(zip(self.starts, count()))
        self.boundaries = self._line_at.keys()
        self._text = b" ".join(filter(None, texts))
        self._by_first: dict[int, list[int]] = {}
        self._windows: dict[tuple[int, int, bool], bytes] = {}
        """The hash at each occurrence, by first token and size. Dictionaries would take far more memory."""
        self._frequent: dict[tuple[Segment, bool], list[int]] = {}

    @cached_property
    def _tokens(self) -> tuple["array[int]", bytes]:
        """Each token's offset in the text, and one byte of its hash."""
        tokens = self._text.split()
        offsets = array("I", map(add, accumulate(map(len, tokens), initial=0), count()))
        return offsets, bytes(map(and_, map(crc32, tokens), repeat(0xFF)))

    @cached_property
    def _line_starts(self) -> dict[int, list[int]]:
        """The positions at which lines begin, by one byte of their first token's hash."""
        starts: dict[int, list[int]] = {}
        firsts = self._tokens[1]
        for start in compress(self.starts, self.sizes):
            starts.setdefault(firsts[start], []).append(start)
        return starts

    @cached_property
    def lines_by_hash(self) -> dict[int, list[int]]:
        lines: dict[int, list[int]] = {}
        for line, hashed in enumerate(self.line_hashes):
            lines.setdefault(hashed, []).append(line)
        return lines

    def line_of(self, position: int) -> int:
        return self._line_at.get(position) or bisect_right(self.starts, position) - 1

    def only_lines(self, segments: Sequence[Segment]) -> list[tuple[int, list[int]]]:
        """Returns the index of each segment that is exactly one whole line here, with that line's start."""
        lines_by_hash, starts, sizes = self.lines_by_hash, self.starts, self.sizes
        return [
            (index, [starts[lines[0]]])
            for index, (hashed, size, _) in enumerate(segments)
            if (lines := lines_by_hash.get(hashed)) and len(lines) == 1 and sizes[lines[0]] == size
        ]

    def find(self, segment: Segment, *, at_line_start: bool = False) -> list[int]:
        if known := self._frequent.get((segment, at_line_start)):
            return known
        wanted, size, first = segment
        starts = self._line_starts.get(first, []) if at_line_start else self._starts_of(first)
        if (hashes := self._windows.get((first, size, at_line_start))) is None:
            text, offsets, fitting = self._text, self._tokens[0], starts[: bisect_right(starts, self.starts[-1] - size)]
            listed = [crc32(text[offsets[start] : offsets[start + size] - 1]) for start in fitting]
            hashes = self._windows[first, size, at_line_start] = array("I", listed).tobytes()
        found, needle, at = [], wanted.to_bytes(4, sys.byteorder, signed=wanted < 0), -1
        while (at := hashes.find(needle, at + 1)) >= 0:
            if at % 4 == 0:
                found.append(starts[at // 4])
        if len(found) > _FEW:
            self._frequent[segment, at_line_start] = found
        return found

    def _starts_of(self, first: int) -> list[int]:
        if first not in self._by_first:
            gaps = map(len, self._tokens[1].split(bytes([first]))[:-1])
            self._by_first[first] = list(map(add, accumulate(gaps), count()))
        return self._by_first[first]

    def has_wrapped(self, segment: Segment) -> bool:
        """Tells whether several whole lines make up the segment."""
        size, line_at = segment.size, self._line_at
        fitting = [start for start in self._line_starts.get(segment.first, ()) if start + size in line_at]
        return any(self.holds(segment, start) for start in fitting if self.sizes[line_at[start]] < size)

    def holds(self, segment: Segment, start: int) -> bool:
        (hashed, size, first), (offsets, firsts) = segment, self._tokens
        stop = start + size
        if not (0 <= start < stop < len(offsets) and firsts[start] == first):
            return False
        return crc32(self._text[offsets[start] : offsets[stop] - 1]) == hashed

    def holds_most(self, segments: Sequence[Segment]) -> bool:
        held = (each for each in segments if each.hash in self.lines_by_hash or self.find(each))
        return 2 * sum(each.size for each in held) > sum(each.size for each in segments)

    def is_unique(self, segment: Segment) -> bool:
        """Whole lines count first, so `import os` is unique beside `import os.path`."""
        if len(self.lines_by_hash.get(segment.hash, ())) > 1:
            return False
        whole = [start for start in self.find(segment, at_line_start=True) if start + segment.size in self.boundaries]
        return len(whole or self.find(segment)) == 1


@lru_cache(4)
def stream_of(text: str) -> Stream:
    """The saved, committed and blamed texts are usually equal, so they share one stream and its search caches."""
    return Stream(split_lines(text))

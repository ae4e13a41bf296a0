"""Turns code into tokens, ignoring what formatters change. Stored hashes depend on every detail here."""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, count, repeat
from typing import NamedTuple
from zlib import crc32

from ctx_ls.base import lazy
from ctx_ls.base.text import encode, split_lines
from ctx_ls.store.hunks import MAX_TOKENS, Segment

# A token is a word, one Chinese or Japanese character, or one symbol other than quotes and ( ) , ; \
_TOKEN = lazy.regex("[^\\W\u3040-\u9fff]+|[^\\s\"'`(),;\\\\\ufeff]")
# This gives the same tokens for ASCII, much faster.
_ASCII_TOKEN = lazy.regex(r"[0-9A-Za-z_]+|[^\t-\r\x1c-\x20\"'`(),;\\]")
_FEW = 4


def tokenize(line: str) -> list[str]:
    return (_ASCII_TOKEN if line.isascii() else _TOKEN).findall(line)


# An edit's old and new text share most lines, and so do one file's successive edits.
@lru_cache(8192)
def normalised(line: str) -> str:
    return " ".join(tokenize(line))


@lru_cache(8192)
def line_hash(line: str) -> int:
    return crc32(encode(normalised(line)))


def segment_of(tokens: str) -> Segment | None:
    """`tokens` must be normalised text."""
    data = encode(tokens)
    if not data or (size := data.count(b" ") + 1) > MAX_TOKENS:
        return None
    return Segment(crc32(data), size, crc32(data.partition(b" ")[0]) & 0xFF)


class _LineParts(NamedTuple):
    text: bytes
    hash: int
    widths: tuple[int, ...]
    """The length of each token, with the space after it."""
    firsts: bytes


@lru_cache(8192)
def _line_parts(line: str) -> _LineParts:
    text = encode(normalised(line))
    tokens = text.split()
    widths = tuple(len(each) + 1 for each in tokens)
    return _LineParts(text, crc32(text), widths, bytes(crc32(each) & 0xFF for each in tokens))


class Stream:
    """A file's tokens, in which a segment is found whatever the line breaks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        by_line = list(map(_line_parts, lines))
        self.line_hashes = [each.hash for each in by_line]
        self.starts = [0, *accumulate(len(each.firsts) for each in by_line)]
        """The position of each line's first token; the last entry is the number of tokens."""
        self.line_of = array("I", chain.from_iterable(map(repeat, count(), (len(each.firsts) for each in by_line))))
        self.boundaries = set(self.starts)
        self._text = b" ".join([each.text for each in by_line if each.text])
        self._offsets = array("I", accumulate(chain.from_iterable(each.widths for each in by_line), initial=0))
        self._firsts = b"".join([each.firsts for each in by_line])
        self._by_first: dict[int, list[int]] = {}
        self._windows: dict[tuple[int, int], bytes] = {}
        """The hash at each occurrence, by first token and size. Dictionaries would take far more memory."""
        self._frequent: dict[Segment, list[int]] = {}

    def size(self, line: int) -> int:
        return self.starts[line + 1] - self.starts[line]

    def find(self, segment: Segment) -> list[int]:
        if segment in self._frequent:
            return self._frequent[segment]
        wanted, size, first = segment
        if (starts := self._by_first.get(first)) is None:
            gaps = map(len, self._firsts.split(bytes([first]))[:-1])
            starts = self._by_first[first] = [before + number for number, before in enumerate(accumulate(gaps))]
        if (hashes := self._windows.get((first, size))) is None:
            text, offsets, fitting = self._text, self._offsets, starts[: bisect_right(starts, self.starts[-1] - size)]
            listed = [crc32(text[offsets[start] : offsets[start + size] - 1]) for start in fitting]
            hashes = self._windows[first, size] = array("I", listed).tobytes()
        found, needle, at = [], wanted.to_bytes(4, sys.byteorder, signed=wanted < 0), -1
        while (at := hashes.find(needle, at + 1)) >= 0:
            if at % 4 == 0:
                found.append(starts[at // 4])
        if len(found) > _FEW:
            self._frequent[segment] = found
        return found

    def holds(self, segment: Segment, start: int) -> bool:
        end = start + segment.size
        if start < 0 or end > self.starts[-1]:
            return False
        return crc32(self._text[self._offsets[start] : self._offsets[end] - 1]) == segment.hash

    def holds_most(self, segments: Sequence[Segment]) -> bool:
        return 2 * sum(each.size for each in segments if self.find(each)) > sum(each.size for each in segments)

    def is_unique(self, segment: Segment) -> bool:
        """Whole lines count first, so `import os` is unique beside `import os.path`."""
        found = self.find(segment)
        whole = [start for start in found if {start, start + segment.size} <= self.boundaries]
        return len(whole or found) == 1


@lru_cache(4)
def stream_of(text: str) -> Stream:
    """The saved, committed and blamed texts are usually equal, so they share one stream and its search caches."""
    return Stream(split_lines(text))

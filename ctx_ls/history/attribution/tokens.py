"""Turns code into tokens, ignoring what formatters change. Stored hashes depend on every detail here."""

import sys
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, count, repeat
from operator import add, and_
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


def line_hash(line: str) -> int:
    return _encoded(line)[1]


def segment_of(tokens: str) -> Segment | None:
    """`tokens` must be normalised text."""
    data = encode(tokens)
    if not data or (size := data.count(b" ") + 1) > MAX_TOKENS:
        return None
    return Segment(crc32(data), size, crc32(data.partition(b" ")[0]) & 0xFF)


@lru_cache(8192)
def _encoded(line: str) -> tuple[bytes, int, int]:
    """Returns a line's tokens, their hash and their number."""
    text = encode(normalised(line))
    return text, crc32(text), text.count(b" ") + bool(text)


class Stream:
    """A file's tokens, in which a segment is found whatever the line breaks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        texts, hashes, sizes = zip(*map(_encoded, lines), strict=True) if lines else ((), (), ())
        self.line_hashes: Sequence[int] = hashes
        self.starts = [0, *accumulate(sizes)]
        """The position of each line's first token; the last entry is the number of tokens."""
        self.boundaries = set(self.starts)
        self._text = b" ".join(filter(None, texts))
        self._by_first: dict[int, list[int]] = {}
        self._windows: dict[tuple[int, int], bytes] = {}
        """The hash at each occurrence, by first token and size. Dictionaries would take far more memory."""
        self._frequent: dict[Segment, list[int]] = {}

    @cached_property
    def _tokens(self) -> tuple["array[int]", bytes]:
        """Each token's offset in the text, and one byte of its hash."""
        tokens = self._text.split()
        offsets = array("I", map(add, accumulate(map(len, tokens), initial=0), count()))
        return offsets, bytes(map(and_, map(crc32, tokens), repeat(0xFF)))

    @cached_property
    def lines_by_hash(self) -> dict[int, list[int]]:
        lines: dict[int, list[int]] = {}
        for line, hashed in enumerate(self.line_hashes):
            lines.setdefault(hashed, []).append(line)
        return lines

    def line_of(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def size(self, line: int) -> int:
        return self.starts[line + 1] - self.starts[line]

    def only_line(self, segment: Segment) -> list[int]:
        """Returns the start of the whole line that is this segment, unless there is none or more than one."""
        lines = self.lines_by_hash.get(segment.hash, ())
        return [self.starts[lines[0]]] if len(lines) == 1 and self.size(lines[0]) == segment.size else []

    def find(self, segment: Segment) -> list[int]:
        if known := self._frequent.get(segment):
            return known
        wanted, size, first = segment
        if (starts := self._by_first.get(first)) is None:
            gaps = map(len, self._tokens[1].split(bytes([first]))[:-1])
            starts = self._by_first[first] = list(map(add, accumulate(gaps), count()))
        if (hashes := self._windows.get((first, size))) is None:
            text, offsets, fitting = self._text, self._tokens[0], starts[: bisect_right(starts, self.starts[-1] - size)]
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
        offsets, end = self._tokens[0], start + segment.size
        return 0 <= start < end < len(offsets) and crc32(self._text[offsets[start] : offsets[end] - 1]) == segment.hash

    def holds_most(self, segments: Sequence[Segment]) -> bool:
        return 2 * sum(each.size for each in segments if self.find(each)) > sum(each.size for each in segments)

    def is_unique(self, segment: Segment) -> bool:
        """Whole lines count first, so `import os` is unique beside `import os.path`."""
        found = self.find(segment)
        whole = [start for start in found if start in self.boundaries and start + segment.size in self.boundaries]
        return len(whole or found) == 1


@lru_cache(4)
def stream_of(text: str) -> Stream:
    """The saved, committed and blamed texts are usually equal, so they share one stream and its search caches."""
    return Stream(split_lines(text))

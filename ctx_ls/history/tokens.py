"""Code as a stream of tokens, without what formatters change. Stored hashes depend on every detail here."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from zlib import crc32

from ctx_ls.store.hunks import MAX_TOKENS, Segment
from ctx_ls.text import encode

# A word, one Chinese or Japanese character, or one mark other than quotes and ( ) , ; \
_TOKEN = re.compile("[^\\W\u3040-\u9fff]+|[^\\s\"'`(),;\\\\\ufeff]")
# The same for ASCII, and much quicker.
_ASCII_TOKEN = re.compile(r"[0-9A-Za-z_]+|[^\t-\r\x1c-\x20\"'`(),;\\]")


def tokenize(line: str) -> list[str]:
    return (_ASCII_TOKEN if line.isascii() else _TOKEN).findall(line)


# An edit's old and new text share most lines, and so do one file's successive edits.
@lru_cache(8192)
def normalised(line: str) -> str:
    """The line's tokens, with a space between them."""
    return " ".join(tokenize(line))


@lru_cache(8192)
def line_hash(line: str) -> int:
    return crc32(encode(normalised(line)))


def segment_of(tokens: str) -> Segment | None:
    """Of normalised text."""
    data = encode(tokens)
    if not data or (size := data.count(b" ") + 1) > MAX_TOKENS:
        return None
    return Segment(crc32(data), size, crc32(data.partition(b" ")[0]) & 0xFF)


class Stream:
    """A file's tokens, in which a segment is found whatever the line breaks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        by_line = [encode(normalised(line)) for line in lines]
        tokens = b" ".join(by_line).split()
        sizes = [line.count(b" ") + 1 if line else 0 for line in by_line]
        self.line_hashes = [crc32(line) for line in by_line]
        self.starts = [0, *accumulate(sizes)]
        """The position of each line's first token; the last entry is the number of tokens."""
        self.line_of = [number for number, size in enumerate(sizes) for _ in range(size)]
        self.boundaries = set(self.starts)
        self._text = b" ".join(tokens)
        self._offsets = [0, *accumulate(len(token) + 1 for token in tokens)]
        self._by_first: dict[int, list[int]] = defaultdict(list)
        for position, token in enumerate(tokens):
            self._by_first[crc32(token) & 0xFF].append(position)
        self._windows: dict[tuple[int, int], dict[int, list[int]]] = {}

    def size(self, line: int) -> int:
        return self.starts[line + 1] - self.starts[line]

    def find(self, segment: Segment) -> list[int]:
        wanted, size, first = segment
        windows = self._windows.get((first, size))
        if windows is None:
            windows = self._windows[first, size] = {}
            text, offsets, last = self._text, self._offsets, self.starts[-1] - size
            for start in self._by_first[first]:
                if start <= last:
                    windows.setdefault(crc32(text[offsets[start] : offsets[start + size] - 1]), []).append(start)
        return windows.get(wanted, [])

    def holds(self, segment: Segment, start: int) -> bool:
        end = start + segment.size
        if start < 0 or end > self.starts[-1]:
            return False
        return crc32(self._text[self._offsets[start] : self._offsets[end] - 1]) == segment.hash

    def is_unique(self, segment: Segment) -> bool:
        """`import os` is unique beside `import os.path`: whole lines count first."""
        found = self.find(segment)
        whole = [start for start in found if {start, start + segment.size} <= self.boundaries]
        return len(whole or found) == 1

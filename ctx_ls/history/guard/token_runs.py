"""Describes a change by the short runs of tokens that it makes and breaks.

A run crosses line breaks and takes in a token's neighbours. So it outlasts a formatter, it tells one place from
another, and even a pure deletion makes new runs, where the two sides now meet. Only hashes are kept.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from ctx_ls.base import lazy
from ctx_ls.base.text import encode
from ctx_ls.knowledge.scan.kinds import suffix_of

RUN_LENGTH = 4
_MAX_LINE = 1000
_TOKEN = lazy.regex(r"""\w+|\\(?=.)|[^\s\w"'`\\]""")
_WORD = lazy.regex(r"\w+")
_ANY_COMMENT = lazy.regex(r"(?m)(?:#|//|/\*|--|^\s*\*) .*")
_STRING = r"""("(?:[^"\\]|\\.)*"|'[^']*')"""
_SLASHES = """.c .cc .cpp .cxx .h .hh .hpp .hxx .cs .java .js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .php .kt .swift
    .scala .dart .zig .groovy .sol .vue .svelte .css .scss .proto .m .mm"""
_SLASH_COMMENT = lazy.regex(rf"{_STRING}|(?<!:)//.*|/\*.*?\*/|^\s*(?:/\*|\*(?:\s|/|$)).*")
_DASH_COMMENT = lazy.regex(rf"{_STRING}|--.*")
_HASH_COMMENT = lazy.regex(rf"{_STRING}|(?<!\S)#.*|<!--.*?-->")
_COMMENTS = dict.fromkeys(_SLASHES.split(), _SLASH_COMMENT) | dict.fromkeys((".sql", ".lua", ".hs"), _DASH_COMMENT)
_INDENTED = (".py", ".yaml", ".yml")


class RunChange(NamedTuple):
    gained: Collection[int]
    lost: Collection[int]
    added_tokens: Sequence[int]
    """The words and marks that the new text has more of, each as often as it has."""
    removed_tokens: Sequence[int]


def run_change(path: str, old: Sequence[str], new: Sequence[str]) -> RunChange:
    """`old` and `new` are the changed lines, with a few of their neighbours."""
    suffix = suffix_of(path)
    was, now = ([token for line in lines for token in _tokens(suffix, line)] for lines in (old, new))
    if was == now and suffix in _INDENTED:
        return RunChange(*_difference(_indentation(suffix, old), _indentation(suffix, new)), [], [])
    added, removed = _difference(was, now)
    gained, lost = _difference(_runs(was), _runs(now))
    return RunChange({*gained}, {*lost}, added, removed)


def words_in(lines: Iterable[str]) -> set[str]:
    """Returns the words of the code, roughly. This costs far less than its runs."""
    return {*_WORD.findall(_ANY_COMMENT.sub("", "\n".join(lines)))}


def has_tokens(path: str, line: str) -> bool:
    return bool(_tokens(suffix_of(path), line))


@lru_cache(1 << 13)
def _tokens(suffix: str, line: str) -> list[int]:
    code = _COMMENTS.get(suffix, _HASH_COMMENT).sub(r"\1", line[:_MAX_LINE])
    return list(map(crc32, encode(" ".join(_TOKEN.findall(code))).split()))


def _runs(tokens: list[int]) -> list[int]:
    # The hash of a tuple of numbers is the same in every process. The zeros let a text's two ends form runs.
    padded = [0] * (RUN_LENGTH - 1) + tokens + [0] * (RUN_LENGTH - 1)
    return [hash(run) & 0xFFFFFFFF for run in zip(*(padded[start:] for start in range(RUN_LENGTH)), strict=False)]


def _indentation(suffix: str, lines: Sequence[str]) -> list[int]:
    """Hashes each line with whether it lies deeper than the one above, which in these languages is its meaning."""
    code = [(len(line) - len(line.lstrip()), tokens) for line in lines if (tokens := _tokens(suffix, line))]
    steps = ((depth - above, *tokens) for (above, _), (depth, tokens) in pairwise(code))
    return [hash(step) & 0xFFFFFFFF for step in steps]


def _difference(old: Iterable[int], new: Iterable[int]) -> tuple[list[int], list[int]]:
    was, now = Counter(old), Counter(new)
    # Few entries differ, and comparing the views finds those far sooner than subtracting the counters would.
    added = [each for each, times in now.items() - was.items() for _ in range(times - was[each])]
    return added, [each for each, times in was.items() - now.items() for _ in range(times - now[each])]

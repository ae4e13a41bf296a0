"""Turns text into a bag of hashed word stems. The scan stores these, and so holds no line of anyone's code."""

import re
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Set
from functools import lru_cache

from ctx_ls.store.words import parts_of

WORD = re.compile(r"\w+(?:-\w+)*")
_PART = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=...)(?:(?:i[sz]|at)?(?:ing|ions?|ed|ers?|ors?|es?)|ments?|ies|ied|y|(?<![su])s)$")
_STOP_WORDS = frozenset(
    """a about after all also an and any are as at be been but by can could did do does for from had has have how i if
    in into is it its me my no not of on or our should so some than that the their them then there these they this to
    was we were what when where which while who why will with would you your""".split()  # noqa: SIM905
)
_MAX_WORD = 64


def name_hash(name: str) -> int:
    return zlib.crc32(name.encode("utf-8", "replace"))


@lru_cache(200_000)
def terms_of(word: str) -> tuple[int, ...]:
    """Hashes the word's parts and the whole, which is equal for `unused-import` and `UnusedImport`."""
    parts = _PART.findall(parts_of(word).lower()) if len(word) <= _MAX_WORD else []
    stems = [_stem(part) for part in parts if part not in _STOP_WORDS and (len(part) > 1 or not part.isascii())]
    return tuple(map(name_hash, [*stems, "".join(parts)] if len(parts) > 1 else stems))


def _stem(word: str) -> str:
    return re.sub(r"(?<=..)([b-df-hj-np-rt])\1$", r"\1", _ENDING.sub("", word))


def terms_in(text: str) -> dict[int, int]:
    counts: dict[int, int] = {}
    for word, times in Counter(WORD.findall(text)).items():
        for term in terms_of(word):
            counts[term] = counts.get(term, 0) + times
    return counts


def packed(counts: Mapping[int, int]) -> bytes:
    """Packs the total, then the sorted terms, then their counts."""
    terms = sorted(counts)
    return array("I", [sum(counts.values()), *terms, *map(counts.__getitem__, terms)]).tobytes()


def matched(bag: bytes, wanted: Set[int]) -> tuple[int, dict[int, int]]:
    """Returns a packed bag's total, and its counts of the wanted terms."""
    numbers = memoryview(bag).cast("I")
    size = len(numbers) // 2
    terms = numbers[1 : size + 1]
    if len(wanted) * 8 > size:
        return numbers[0], {term: numbers[size + 1 + bisect_left(terms, term)] for term in {*terms} & wanted}
    positions = ((term, bisect_left(terms, term)) for term in wanted)
    return numbers[0], {term: numbers[size + 1 + at] for term, at in positions if at < size and terms[at] == term}

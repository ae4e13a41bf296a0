"""What revival asks of the index, each thing once for as long as the index stays the same."""

import math
from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property, lru_cache

from ctx_ls.store.index import Index
from ctx_ls.store.rows import Extent

MAX_POSTINGS = 1000
# Added to the size of a young store, in which every word is rare or unknown, so that none counts as common.
_YOUNG = 20
_KEPT_PHRASES = 4096
# Turns are counted up to here, so that the cost stays level.
_MAX_SINCE = 2000


class Lookups:
    def __init__(self, index: Index, until: float) -> None:
        self._index, self._until = index, until
        self._size = index.totals()["intents"] + _YOUNG
        self._turns: dict[int, tuple[str, float, int]] = {}
        self._extents: dict[str, Extent] = {}
        self._documents = lru_cache(_KEPT_PHRASES)(index.documents_with)

    def holders(self, phrase: str, most: int = MAX_POSTINGS) -> list[int]:
        return self._documents(f'"{phrase}"', most)

    def askers(self, phrase: str) -> frozenset[int]:
        """The rows that have it in their request."""
        return frozenset(self._documents(f'asked : "{phrase}"', MAX_POSTINGS))

    def rarity(self, holders: int) -> float:
        """Up to 1, for a phrase that no turn has."""
        in_all = holders if holders < MAX_POSTINGS else self._size
        return math.log(1 + self._size / (1 + in_all)) / math.log(1 + self._size)

    def turns(self, rows: Collection[int]) -> dict[int, tuple[str, float, int]]:
        """The session, the time and the size of each."""
        if unread := [row for row in rows if row not in self._turns]:
            self._turns |= self._index.at_rows(unread)
        return {row: self._turns[row] for row in rows if row in self._turns}

    def extents(self, sessions: Collection[str]) -> dict[str, Extent]:
        if unread := [each for each in sessions if each not in self._extents]:
            self._extents |= self._index.extents(unread, self._until)
        return {each: self._extents[each] for each in sessions if each in self._extents}

    def turns_since(self, moment: float) -> int:
        return len(self._times) - bisect_right(self._times, moment)

    @cached_property
    def _times(self) -> list[float]:
        return self._index.latest_times(self._until, _MAX_SINCE)[::-1]

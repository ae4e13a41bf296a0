"""Finds the earlier turns that share a prompt's rare words, one for each conversation."""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from ctx_ls.briefing.revival.terms import TROUBLE, keys_in, phrases_in
from ctx_ls.store.index import Index

TRUNKS = (None, "HEAD", "main", "master", "dev", "develop", "development", "next", "staging", "trunk")
_SAME_BRANCH = 2
_RARE_NAME_HOLDERS, _RARE_NAME_TURNS = 4, 40
_MAX_POSTINGS = 1000
_MAX_CANDIDATES = 600
_USUAL_LENGTH = 2000
# What a match counts for as a pair, and in another turn of the conversation.
_PAIR, _OTHER_TURN = 0.6, 0.45


class Match(NamedTuple):
    row: int
    time: float
    strength: float
    """About 1 when a few rare words are shared, and most of the prompt's are."""
    words: int
    has_rare_name: bool = False
    session: str = ""
    branch: str | None = None
    shared: frozenset[str] = frozenset()
    is_same_branch: bool = False
    """It is from the present branch, and that is no trunk."""


class Retrieval:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._postings = lru_cache(4096)(lambda phrase, generation: index.documents_with(f'"{phrase}"', _MAX_POSTINGS))
        self._size = lru_cache(1)(lambda generation: index.totals()["intents"])

    def _is_rare(self, rows: list[int], not_in: str | None) -> bool:
        """A conversation about a thing names it in many turns, so conversations are counted."""
        if not 0 < len(rows) <= _RARE_NAME_TURNS:
            return False
        sessions = {session for session, *_ in self._index.at_rows(rows).values()} - {not_in}
        return len(sessions) <= _RARE_NAME_HOLDERS

    def matches(
        self, text: str, not_in: str | None, branch: str | None, period: tuple[float, float], deadline: float
    ) -> list[Match]:
        """The strongest first. `not_in` is a session. At the deadline, the words read so far must do."""
        generation, phrases = self._index.generation(), phrases_in(text)
        # The 20 keep a young store, in which every word is rare or unknown, from counting any word as common.
        size, whole = self._size(generation) + 20, 0.0
        held: dict[int, dict[str, float]] = defaultdict(dict)
        rare_names = {name for name in keys_in(text) if self._is_rare(self._postings(name, generation), not_in)}
        phrases = dict.fromkeys(sorted(rare_names), False) | phrases
        for phrase in takewhile(lambda _: monotonic() < deadline, sorted(phrases, key=lambda each: not phrases[each])):
            postings = self._postings(phrase, generation)
            holders = len(postings) if len(postings) < _MAX_POSTINGS else size
            rarity = math.log(1 + size / (holders + 1)) / math.log(1 + size)
            whole += rarity if phrases[phrase] and not TROUBLE.fullmatch(phrase) else 0
            for row in postings:
                held[row][phrase] = rarity * (1 if phrases[phrase] else _PAIR)
        sums = {row: sum(weights.values()) for row, weights in held.items()}
        rows = self._index.at_rows(sorted(sums, key=sums.__getitem__, reverse=True)[:_MAX_CANDIDATES])
        sessions: dict[str, list[int]] = defaultdict(list)
        for row, (session, time, length, _) in rows.items():
            if session != not_in and period[0] <= time < period[1]:
                sums[row] /= max(1, length / _USUAL_LENGTH) ** 0.25
                sessions[session].append(row)
        found = []
        for session, own in sessions.items():
            # Of equals, the later: "yes, do it" repeats its request, and has the edits.
            best = max(own, key=lambda row: (sums[row], rows[row][1]))
            rest = {phrase: weight for row in own for phrase, weight in held[row].items() if phrase not in held[best]}
            strength = (sums[best] + _OTHER_TURN * sum(rest.values())) / math.sqrt(max(whole, 0.8))
            is_same = branch not in TRUNKS and any(rows[row][3] == branch for row in own)
            strength *= _SAME_BRANCH if is_same else 1
            words = sum(phrases[each] and not TROUBLE.fullmatch(each) for each in held[best])
            has_rare_name = not rare_names.isdisjoint(held[best])
            if words or has_rare_name:
                _, time, _, its_branch = rows[best]
                shared = frozenset(held[best])
                found.append(Match(best, time, strength, words, has_rare_name, session, its_branch, shared, is_same))
        return sorted(found, key=lambda match: -match.strength)

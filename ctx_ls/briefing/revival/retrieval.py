"""Finds the earlier turns that share a prompt's rare words, one for each conversation."""

import math
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from ctx_ls.briefing.revival.terms import TROUBLE, keys_in, phrases_in
from ctx_ls.store.index import Index

TRUNKS = (None, "HEAD", "main", "master", "dev", "develop", "development", "next", "staging", "trunk")
# Turns are counted up to here, so that the cost stays level.
MAX_TURNS = 2000
# Added to the size of a young store, in which every word is rare or unknown, so that none counts as common.
YOUNG = 20
# A branch with more is a trunk under another name.
MAX_BRANCH_CONVERSATIONS = 20
_BRANCH_TURNS = 500
_SAME_BRANCH = 2
_RARE_NAME_HOLDERS, _RARE_NAME_TURNS = 4, 40
_MAX_POSTINGS = 1000
_MAX_CANDIDATES = 600
_MAX_EQUALS = 10
_USUAL_LENGTH = 2000
# What a match counts for as a pair, and in another turn of the conversation.
_PAIR, _OTHER_TURN = 0.6, 0.45
# And outside the request: an agent's account mentions much in passing.
_UNASKED = 0.6


class Match(NamedTuple):
    row: int
    time: float
    strength: float
    """About 1 when a few rare words are shared, and most of the prompt's are."""
    words: int
    has_rare_name: bool = False
    session: str = ""
    branch: str | None = None
    is_same_branch: bool = False
    """It is from the present branch, and that is no trunk."""
    turns_since: int = 0
    """How many the history has that are later."""
    turns_in_all: int = 0
    equals: tuple[int, ...] = ()
    """Rows of the conversation that match just as well, the latest first."""


class Retrieval:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._postings = lru_cache(4096)(lambda phrase, generation: index.documents_with(f'"{phrase}"', _MAX_POSTINGS))
        self._asked = lru_cache(4096)(
            lambda phrase, generation: frozenset(index.documents_with(f'asked : "{phrase}"', _MAX_POSTINGS))
        )
        self._times = lru_cache(1)(lambda until, generation: index.latest_times(until, MAX_TURNS)[::-1])
        self._size = lru_cache(1)(lambda generation: index.totals()["intents"])

    def _is_rare(self, rows: list[int], not_in: str | None) -> bool:
        """A conversation about a thing names it in many turns, so conversations are counted."""
        if not 0 < len(rows) <= _RARE_NAME_TURNS:
            return False
        sessions = {session for session, *_ in self._index.at_rows(rows).values()} - {not_in}
        return len(sessions) <= _RARE_NAME_HOLDERS

    def _is_feature(self, branch: str | None, until: float) -> bool:
        if branch is None or branch in TRUNKS:
            return False
        turns = self._index.latest_on(branch, 0, until, _BRANCH_TURNS)
        return len({session for _, session, *_ in turns}) <= MAX_BRANCH_CONVERSATIONS

    def matches(
        self, text: str, not_in: str | None, branch: str | None, period: tuple[float, float], deadline: float
    ) -> list[Match]:
        """The strongest first. `not_in` is a session. At the deadline, the words read so far must do."""
        generation, phrases = self._index.generation(), phrases_in(text)
        size, whole = self._size(generation) + YOUNG, 0.0
        held: dict[int, dict[str, float]] = defaultdict(dict)
        rare_names = {name for name in keys_in(text) if self._is_rare(self._postings(name, generation), not_in)}
        phrases = dict.fromkeys(sorted(rare_names), False) | phrases
        for phrase in takewhile(lambda _: monotonic() < deadline, sorted(phrases, key=lambda each: not phrases[each])):
            postings = self._postings(phrase, generation)
            holders = len(postings) if len(postings) < _MAX_POSTINGS else size
            rarity = math.log(1 + size / (holders + 1)) / math.log(1 + size)
            whole += rarity if phrases[phrase] and not TROUBLE.fullmatch(phrase) else 0
            asked = self._asked(phrase, generation) if 0 < len(postings) < _MAX_POSTINGS else ()
            for row in postings:
                held[row][phrase] = rarity * (1 if phrases[phrase] else _PAIR) * (1 if row in asked else _UNASKED)
        sums = {row: sum(weights.values()) for row, weights in held.items()}
        rows = self._index.at_rows(sorted(sums, key=sums.__getitem__, reverse=True)[:_MAX_CANDIDATES])
        sessions: dict[str, list[int]] = defaultdict(list)
        for row, (session, time, length, _) in rows.items():
            if session != not_in and period[0] <= time < period[1]:
                sums[row] /= max(1, length / _USUAL_LENGTH) ** 0.25
                sessions[session].append(row)
        on_branch = {session for session, own in sessions.items() if any(rows[row][3] == branch for row in own)}
        is_feature = bool(on_branch) and self._is_feature(branch, period[1])
        found, times = [], self._times(period[1], generation) if sessions else []
        for session, own in sessions.items():
            own.sort(key=lambda row: -rows[row][1])
            best = max(own, key=sums.__getitem__)
            rest = {phrase: weight for row in own for phrase, weight in held[row].items() if phrase not in held[best]}
            strength = (sums[best] + _OTHER_TURN * sum(rest.values())) / math.sqrt(max(whole, 0.8))
            is_same = is_feature and session in on_branch
            strength *= _SAME_BRANCH if is_same else 1
            words = sum(phrases[each] and not TROUBLE.fullmatch(each) for each in held[best])
            has_rare_name = not rare_names.isdisjoint(held[best])
            if words or has_rare_name:
                _, time, _, its_branch = rows[best]
                since = len(times) - bisect_right(times, time)
                equals = tuple(row for row in own if held[row] == held[best])[:_MAX_EQUALS]
                match = Match(best, time, strength, words, has_rare_name, session, its_branch, is_same)
                found.append(match._replace(turns_since=since, turns_in_all=len(times), equals=equals))
        return sorted(found, key=lambda match: -match.strength)

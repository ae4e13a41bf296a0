"""Finds the earlier turns that share a text's rare words, one for each conversation."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from ctx_ls.briefing.revival.search_terms import ERROR_WORD, identifiers_in, phrases_in
from ctx_ls.store.index import Index
from ctx_ls.store.rows import SessionSummary

_RARE_NAME_SESSIONS, _RARE_NAME_TURNS = 4, 40
_RAREST_WORDS, _RARE_WORD_ROWS = 12, 200
_MIN_TOTAL, _MIN_NORM = 0.8, 0.6
_MAX_CANDIDATES = 600
_MAX_EQUAL_ROWS = 10
_USUAL_LENGTH = 2000
_FOCUS_TURNS, _FOCUS_LENGTH = 3, 1000
# A match counts for less as a pair of words, or in another turn of the conversation.
_PAIR, _OTHER_TURN = 0.6, 0.45
# It also counts for less outside the request, because an agent's reply mentions much in passing.
_IN_REPLY = 0.6
# This many mentions give a word half its weight. A long conversation needs more, as it covers more topics.
_HALF, _HALF_PER_TURN = 0.4, 1 / 15
_MAX_POSTINGS = 1000
# This pads the size of a small store, so that none of its words counts as common.
_SIZE_PADDING = 20
_KEPT_PHRASES = 4096
# Turns are counted up to here, so that the cost stays level.
_MAX_SINCE = 2000

Mentions = dict[str, float]
Period = tuple[float, float]


class MatchedTurn(NamedTuple):
    row: int
    """The index row of the conversation's best turn."""
    session: str
    strength: float = 0
    """The best turn's score, which is about 1 when it shares a few rare words and most of the text's words."""
    depth: float = 0
    """The whole conversation's score, by the words that it repeats."""
    likeness: float = 0
    """The same as `depth`, with more weight on the rarest words."""
    focus: float = 0
    """The score of the best few turns for their length. A long conversation may have the words only scattered."""
    share: float = 0
    """The share of the text's words that occur anywhere in the conversation."""
    words: int = 0
    has_rare_name: bool = False
    equal_rows: tuple[int, ...] = ()
    """The conversation's rows that match equally well, the latest first."""


class IndexLookups:
    """Caches index queries. An instance is used until the index changes."""

    def __init__(self, index: Index, until: float) -> None:
        self._index, self._until = index, until
        self._size = index.totals()["intents"] + _SIZE_PADDING
        self._turns: dict[int, tuple[str, float, int]] = {}
        self._extents: dict[str, SessionSummary] = {}
        self._documents = lru_cache(_KEPT_PHRASES)(index.documents_with)

    def rows_with(self, phrase: str, most: int = _MAX_POSTINGS) -> list[int]:
        return self._documents(f'"{phrase}"', most)

    def rows_asking(self, phrase: str) -> frozenset[int]:
        """Returns the rows that have the phrase in their request."""
        return frozenset(self._documents(f'asked : "{phrase}"', _MAX_POSTINGS))

    def rarity(self, matches: int) -> float:
        """The result is 1 for a phrase that no turn has, and less for commoner ones."""
        in_all = matches if matches < _MAX_POSTINGS else self._size
        return math.log(1 + self._size / (1 + in_all)) / math.log(1 + self._size)

    def turns(self, rows: Collection[int]) -> dict[int, tuple[str, float, int]]:
        """Returns the session, time and length of each row."""
        if unread := [row for row in rows if row not in self._turns]:
            self._turns |= self._index.at_rows(unread)
        return {row: self._turns[row] for row in rows if row in self._turns}

    def extents(self, sessions: Collection[str]) -> dict[str, SessionSummary]:
        if unread := [each for each in sessions if each not in self._extents]:
            self._extents |= self._index.extents(unread, self._until)
        return {each: self._extents[each] for each in sessions if each in self._extents}

    def turns_since(self, moment: float) -> int:
        return len(self._times) - bisect_right(self._times, moment)

    @cached_property
    def _times(self) -> list[float]:
        return self._index.latest_times(self._until, _MAX_SINCE)[::-1]


class _TurnScorer:
    """Scores turns against a text, weighting each phrase by its rarity in the history."""

    def __init__(self, phrases: dict[str, bool], rarities: dict[str, float], rare_names: set[str]) -> None:
        self._rarities, self._rare_names = rarities, rare_names
        self._worth = {phrase: rarity * (1 if phrases[phrase] else _PAIR) for phrase, rarity in rarities.items()}
        self._topical = {phrase for phrase in rarities if phrases[phrase] and not ERROR_WORD.fullmatch(phrase)}
        self._total = max(_MIN_TOTAL, sum(rarities[phrase] for phrase in self._topical))
        self._norm = math.sqrt(max(_MIN_NORM, sum(rarities[phrase] ** 2 for phrase in self._topical)))

    def worth(self, mentions: Mentions) -> float:
        return sum(self._worth[phrase] * count for phrase, count in mentions.items())

    def focus(self, mentions: Mentions, length: int) -> float:
        shared = sum(self._rarities[phrase] ** 2 for phrase in mentions if phrase in self._topical)
        return shared / self._norm / math.sqrt(length / _FOCUS_LENGTH)

    def match(
        self, session: str, hits: dict[int, Mentions], worths: dict[int, float], focuses: dict[int, float], turns: int
    ) -> MatchedTurn:
        """`hits` holds a conversation's matching turns, the latest first. `turns` counts all of its turns."""
        best = max(hits, key=worths.__getitem__)
        rest = {phrase: count for each in hits.values() for phrase, count in each.items() if phrase not in hits[best]}
        counts: Mentions = defaultdict(float)
        for each in hits.values():
            for phrase, count in each.items():
                counts[phrase] += count
        weights = {phrase: _saturated(count, turns) for phrase, count in counts.items()}
        return MatchedTurn(
            best,
            session,
            strength=(worths[best] + _OTHER_TURN * self.worth(rest)) / math.sqrt(self._total),
            depth=self.worth(weights) / math.sqrt(self._total),
            likeness=self.worth({phrase: self._rarities[phrase] * weights[phrase] for phrase in weights}) / self._norm,
            focus=sum(sorted(map(focuses.__getitem__, hits))[-_FOCUS_TURNS:]) / min(_FOCUS_TURNS, turns),
            share=sum(self._rarities[phrase] for phrase in counts if phrase in self._topical) / self._total,
            words=len(self._topical.intersection(hits[best])),
            has_rare_name=not self._rare_names.isdisjoint(hits[best]),
            equal_rows=tuple(row for row in hits if hits[row] == hits[best])[:_MAX_EQUAL_ROWS],
        )


class Likeness(NamedTuple):
    row: int
    measure: float


class Retrieval:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._lookups = lru_cache(1)(lambda generation, until: IndexLookups(index, until))

    def lookups(self, period: Period) -> IndexLookups:
        return self._lookups(self._index.generation(), period[1])

    def matches(self, text: str, own_session: str | None, period: Period, deadline: float) -> list[MatchedTurn]:
        """Returns the strongest first. At the deadline, it goes on with the phrases looked up so far."""
        lookups = self.lookups(period)
        scorer, hits = _look_up(lookups, text, own_session, deadline)
        worths = {row: scorer.worth(mentions) for row, mentions in hits.items()}
        rows = lookups.turns(sorted(worths, key=worths.__getitem__, reverse=True)[:_MAX_CANDIDATES])
        sessions: dict[str, dict[int, Mentions]] = defaultdict(dict)
        focuses: dict[int, float] = {}
        for row, (session, time, length) in sorted(rows.items(), key=lambda each: -each[1][1]):
            if session != own_session and period[0] <= time < period[1]:
                worths[row] /= max(1, length / _USUAL_LENGTH) ** 0.25
                focuses[row] = scorer.focus(hits[row], length)
                sessions[session][row] = hits[row]
        found = [
            scorer.match(session, sessions[session], worths, focuses, extent.turns)
            for session, extent in lookups.extents(sessions).items()
        ]
        return sorted((each for each in found if each.words or each.has_rare_name), key=lambda each: -each.strength)

    def likenesses(self, text: str, own_session: str | None, period: Period) -> dict[str, Likeness]:
        """Scores sessions, the best first. It uses only the rarest words, so it is much quicker than `matches`."""
        lookups = self.lookups(period)
        words = [phrase for phrase, is_single in phrases_in(text).items() if is_single]
        holders = {word: lookups.rows_with(word, _RARE_WORD_ROWS) for word in words}
        weights = {
            word: lookups.rarity(len(rows)) ** 2 for word, rows in holders.items() if len(rows) < _RARE_WORD_ROWS
        }
        norm = math.sqrt(max(_MIN_NORM, sum(weights.values())))
        rarest = sorted((word for word in weights if holders[word]), key=lambda word: -weights[word])[:_RAREST_WORDS]
        turns = lookups.turns({row for word in rarest for row in holders[word]})
        counts: dict[str, Mentions] = defaultdict(lambda: defaultdict(float))
        rows: dict[str, int] = {}
        for word in rarest:
            for row in turns.keys() & holders[word]:
                session, time, _ = turns[row]
                if session != own_session and period[0] <= time < period[1]:
                    counts[session][word] += _IN_REPLY
                    rows.setdefault(session, row)
        measures = {
            session: sum(weights[word] * _saturated(n, extent.turns) for word, n in counts[session].items()) / norm
            for session, extent in lookups.extents(counts).items()
        }
        best_first = sorted(measures, key=lambda each: -measures[each])
        return {each: Likeness(rows[each], measures[each]) for each in best_first}


def _saturated(mentions: float, turns: int) -> float:
    return mentions / (mentions + _HALF + _HALF_PER_TURN * turns)


def _look_up(
    lookups: IndexLookups, text: str, own_session: str | None, deadline: float
) -> tuple[_TurnScorer, dict[int, Mentions]]:
    rare_names = {name for name in identifiers_in(text) if _is_rare(lookups, name, own_session)}
    phrases = dict.fromkeys(sorted(rare_names), False) | phrases_in(text)
    rarities: dict[str, float] = {}
    hits: dict[int, Mentions] = defaultdict(dict)
    for phrase in takewhile(lambda _: monotonic() < deadline, sorted(phrases, key=lambda each: not phrases[each])):
        holders = lookups.rows_with(phrase)
        rarities[phrase] = lookups.rarity(len(holders))
        asked = lookups.rows_asking(phrase) if 0 < len(holders) < _MAX_POSTINGS else ()
        for row in holders:
            hits[row][phrase] = 1 if row in asked else _IN_REPLY
    return _TurnScorer(phrases, rarities, rare_names), hits


def _is_rare(lookups: IndexLookups, name: str, own_session: str | None) -> bool:
    """A conversation about a thing names it in many turns, so conversations are counted."""
    rows = lookups.rows_with(name)
    if not 0 < len(rows) <= _RARE_NAME_TURNS:
        return False
    return len({session for session, *_ in lookups.turns(rows).values()} - {own_session}) <= _RARE_NAME_SESSIONS

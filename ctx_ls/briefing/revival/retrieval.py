"""Finds the earlier turns that share a text's rare words, one for each conversation."""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from ctx_ls.briefing.revival.lookups import MAX_POSTINGS, Lookups
from ctx_ls.briefing.revival.terms import TROUBLE, keys_in, phrases_in
from ctx_ls.store.index import Index

_RARE_NAME_HOLDERS, _RARE_NAME_TURNS = 4, 40
_TELLING_WORDS, _TELLING_HOLDERS = 12, 200
_LEAST_WHOLE, _LEAST_NORM = 0.8, 0.6
_MAX_CANDIDATES = 600
_MAX_EQUALS = 10
_USUAL_LENGTH = 2000
_FOCUS_TURNS, _FOCUS_LENGTH = 3, 1000
# What a match counts for as a pair, and in another turn of the conversation.
_PAIR, _OTHER_TURN = 0.6, 0.45
# And outside the request: an agent's account mentions much in passing.
_UNASKED = 0.6
# So many mentions make a word count half. A long conversation needs more, as it touches on everything.
_HALF, _HALF_PER_TURN = 0.4, 1 / 15

Mentions = dict[str, float]
Period = tuple[float, float]


class MatchedTurn(NamedTuple):
    row: int
    """Its best turn."""
    session: str
    strength: float = 0
    """Of that turn. About 1 when a few rare words are shared, and most of the text's are."""
    depth: float = 0
    """Of the whole conversation, by the words that it keeps coming back to."""
    likeness: float = 0
    """The same, with more stress on the rarest words."""
    focus: float = 0
    """Of its best few turns, each for its size. A long talk may have all the words, but scattered."""
    share: float = 0
    """How much of the text's words the conversation has at all."""
    words: int = 0
    has_rare_name: bool = False
    equals: tuple[int, ...] = ()
    """Rows of the conversation that match just as well, the latest first."""


class _Query:
    """What a text's phrases are worth in this history."""

    def __init__(self, phrases: dict[str, bool], rarities: dict[str, float], rare_names: set[str]) -> None:
        self._rarities, self._rare_names = rarities, rare_names
        self._worth = {phrase: rarity * (1 if phrases[phrase] else _PAIR) for phrase, rarity in rarities.items()}
        self._topical = {phrase for phrase in rarities if phrases[phrase] and not TROUBLE.fullmatch(phrase)}
        self._whole = max(_LEAST_WHOLE, sum(rarities[phrase] for phrase in self._topical))
        self._norm = math.sqrt(max(_LEAST_NORM, sum(rarities[phrase] ** 2 for phrase in self._topical)))

    def worth(self, mentions: Mentions) -> float:
        return sum(self._worth[phrase] * count for phrase, count in mentions.items())

    def focus(self, mentions: Mentions, length: int) -> float:
        shared = sum(self._rarities[phrase] ** 2 for phrase in mentions if phrase in self._topical)
        return shared / self._norm / math.sqrt(length / _FOCUS_LENGTH)

    def match(
        self, session: str, held: dict[int, Mentions], worths: dict[int, float], foci: dict[int, float], turns: int
    ) -> MatchedTurn:
        """`held` has a conversation's turns that share anything, the latest first. It has had so many `turns`."""
        best = max(held, key=worths.__getitem__)
        rest = {phrase: count for each in held.values() for phrase, count in each.items() if phrase not in held[best]}
        counts: Mentions = defaultdict(float)
        for each in held.values():
            for phrase, count in each.items():
                counts[phrase] += count
        dwelt = {phrase: _dwelt(count, turns) for phrase, count in counts.items()}
        return MatchedTurn(
            best,
            session,
            strength=(worths[best] + _OTHER_TURN * self.worth(rest)) / math.sqrt(self._whole),
            depth=self.worth(dwelt) / math.sqrt(self._whole),
            likeness=self.worth({phrase: self._rarities[phrase] * dwelt[phrase] for phrase in dwelt}) / self._norm,
            focus=sum(sorted(map(foci.__getitem__, held))[-_FOCUS_TURNS:]) / min(_FOCUS_TURNS, turns),
            share=sum(self._rarities[phrase] for phrase in counts if phrase in self._topical) / self._whole,
            words=len(self._topical.intersection(held[best])),
            has_rare_name=not self._rare_names.isdisjoint(held[best]),
            equals=tuple(row for row in held if held[row] == held[best])[:_MAX_EQUALS],
        )


class Likeness(NamedTuple):
    row: int
    measure: float


class Retrieval:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._lookups = lru_cache(1)(lambda generation, until: Lookups(index, until))

    def lookups(self, period: Period) -> Lookups:
        return self._lookups(self._index.generation(), period[1])

    def matches(self, text: str, not_in: str | None, period: Period, deadline: float) -> list[MatchedTurn]:
        """The strongest first. `not_in` is a session. At the deadline, the words read so far must do."""
        lookups = self.lookups(period)
        query, held = _read(lookups, text, not_in, deadline)
        worths = {row: query.worth(mentions) for row, mentions in held.items()}
        rows = lookups.turns(sorted(worths, key=worths.__getitem__, reverse=True)[:_MAX_CANDIDATES])
        sessions: dict[str, dict[int, Mentions]] = defaultdict(dict)
        foci: dict[int, float] = {}
        for row, (session, time, length) in sorted(rows.items(), key=lambda each: -each[1][1]):
            if session != not_in and period[0] <= time < period[1]:
                worths[row] /= max(1, length / _USUAL_LENGTH) ** 0.25
                foci[row] = query.focus(held[row], length)
                sessions[session][row] = held[row]
        found = [
            query.match(session, sessions[session], worths, foci, extent.turns)
            for session, extent in lookups.extents(sessions).items()
        ]
        return sorted((each for each in found if each.words or each.has_rare_name), key=lambda each: -each.strength)

    def likenesses(self, text: str, not_in: str | None, period: Period) -> dict[str, Likeness]:
        """By session, the likest first. Much quicker than `matches`, as only the text's rarest words count."""
        lookups = self.lookups(period)
        holders = {word: lookups.holders(word, _TELLING_HOLDERS) for word, is_one in phrases_in(text).items() if is_one}
        weights = {
            word: lookups.rarity(len(rows)) ** 2 for word, rows in holders.items() if len(rows) < _TELLING_HOLDERS
        }
        norm = math.sqrt(max(_LEAST_NORM, sum(weights.values())))
        telling = sorted((word for word in weights if holders[word]), key=lambda word: -weights[word])[:_TELLING_WORDS]
        turns = lookups.turns({row for word in telling for row in holders[word]})
        counts: dict[str, Mentions] = defaultdict(lambda: defaultdict(float))
        rows: dict[str, int] = {}
        for word in telling:
            for row in turns.keys() & holders[word]:
                session, time, _ = turns[row]
                if session != not_in and period[0] <= time < period[1]:
                    counts[session][word] += _UNASKED
                    rows.setdefault(session, row)
        measures = {
            session: sum(weights[word] * _dwelt(count, extent.turns) for word, count in counts[session].items()) / norm
            for session, extent in lookups.extents(counts).items()
        }
        return {
            each: Likeness(rows[each], measures[each]) for each in sorted(measures, key=lambda each: -measures[each])
        }


def _dwelt(mentions: float, turns: int) -> float:
    return mentions / (mentions + _HALF + _HALF_PER_TURN * turns)


def _read(lookups: Lookups, text: str, not_in: str | None, deadline: float) -> tuple[_Query, dict[int, Mentions]]:
    rare_names = {name for name in keys_in(text) if _is_rare(lookups, name, not_in)}
    phrases = dict.fromkeys(sorted(rare_names), False) | phrases_in(text)
    rarities: dict[str, float] = {}
    held: dict[int, Mentions] = defaultdict(dict)
    for phrase in takewhile(lambda _: monotonic() < deadline, sorted(phrases, key=lambda each: not phrases[each])):
        holders = lookups.holders(phrase)
        rarities[phrase] = lookups.rarity(len(holders))
        askers = lookups.askers(phrase) if 0 < len(holders) < MAX_POSTINGS else ()
        for row in holders:
            held[row][phrase] = 1 if row in askers else _UNASKED
    return _Query(phrases, rarities, rare_names), held


def _is_rare(lookups: Lookups, name: str, not_in: str | None) -> bool:
    """A conversation about a thing names it in many turns, so conversations are counted."""
    rows = lookups.holders(name)
    if not 0 < len(rows) <= _RARE_NAME_TURNS:
        return False
    return len({session for session, *_ in lookups.turns(rows).values()} - {not_in}) <= _RARE_NAME_HOLDERS

"""Ranks documents by their best passage for a question."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from ctx_ls.base import lazy
from ctx_ls.history.ask.documents import MAX_PASSAGES
from ctx_ls.history.ask.passage_index import Indexed, PassageIndex
from ctx_ls.history.ask.synonyms import synonyms
from ctx_ls.history.ask.terms import terms_of, words_in

_ENDS = 4000
_MAX_TERMS, _MAX_ROWS, _RERANKED, _RAREST = 40, 3000, 200, 4
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 0.6, 0.5, 45
# These are the worth of a synonym, a framing word, a term elsewhere in the document, and a pair, beside a term's own.
_SYNONYM, _FRAMING_WORD, _ELSEWHERE, _PAIR = 0.75, 0.3, 0.7, 0.12
_RARITY_POWER, _USUAL_PASSAGES = 1.2, 16
# A record that someone wrote to be read is preferred to talk, the more so if the question asks when.
_WRITTEN, _WRITTEN_WHEN = 1.1, 1.4
# These words frame a question, and say little about its subject.
_FRAMING = """consider think thought try tried seen before happen reason decide decision instead rather way still
    use used make made come came first start begin now need thing originally already exist problem option idea
    anyone look hit known once propose weigh something like"""
_NAME = lazy.regex(r"\A[A-Z]|[a-z][A-Z_\d]")
_ASKS_WHEN = lazy.regex(r"(?i)\W*(?:when|since when|which (?:commit|release|version)|who)\b")


class Question(NamedTuple):
    topics: dict[str, dict[str, float]]
    """For each of the question's terms, the weight of itself and of each synonym. A rare term weighs more."""
    total: float
    """The weight of all its terms, also those that are in no passage."""
    pairs: set[tuple[str, str]]
    missing: list[str]
    """The words, as typed, that are in no passage."""
    missing_share: float
    frequencies: dict[str, int]
    asks_when: bool
    rarest_weight: float
    """The weight of a term that only one passage has."""

    def terms(self) -> frozenset[str]:
        return frozenset(term for weights in self.topics.values() for term in weights)


class Hit(NamedTuple):
    document: Indexed
    passage: str
    score: float
    """This is about 1 if the passage has all of the question's terms."""


def question_of(index: PassageIndex, text: str) -> Question:
    """Of a long paste, such as a stack trace, only the rarest terms of its two ends count."""
    text = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    terms, size, framing = terms_of(text), index.size(), {*terms_of(_FRAMING)}
    others = {term: synonyms().get(term, set()).difference(terms) for term in terms if term not in framing}
    frequencies = index.frequencies({*terms}.union(*others.values()))

    def rarity(passages: int) -> float:
        # The padding keeps every word of a young history from counting as common.
        return float(math.log(1 + (size + 20) / (passages + 0.5)) ** _RARITY_POWER)

    def weight(term: str) -> float:
        return rarity(frequencies[term]) * (_FRAMING_WORD if term in framing else 1)

    def weights_for(term: str) -> dict[str, float]:
        alike = {each: _SYNONYM * min(weight(each), weight(term)) for each in sorted(others.get(term, ()))}
        return {each: value for each, value in ({term: weight(term)} | alike).items() if frequencies[each]}

    found = {term: weights for term in dict.fromkeys(terms) if (weights := weights_for(term))}
    topics = dict(nlargest(_MAX_TERMS, found.items(), key=lambda each: max(each[1].values())))
    # A name such as `MessagePack` is missing even if its parts are not. Its last term is the whole of it.
    telling = {word[0]: own[-1:] if word[0].isascii() else own for word, own in words_in(text)}
    absent = {word: own[0] for word, own in telling.items() if framing.isdisjoint(own) and found.keys().isdisjoint(own)}
    lacking = sum(map(weight, [*absent.values()][:_MAX_TERMS]))
    total = lacking + sum(max(each.values()) for each in topics.values())
    return Question(
        topics,
        total,
        {*pairwise(terms)},
        [*absent],
        lacking and lacking / total,
        frequencies,
        bool(_ASKS_WHEN.match(text)),
        rarity(1),
    )


def best_hits(index: PassageIndex, question: Question, is_wanted: Callable[[Indexed], bool]) -> list[Hit]:
    """Returns one hit for each document, the best first."""
    sums, holders = _candidates(index, question)
    likely = nlargest(10 * _RERANKED, sums, key=sums.__getitem__)
    documents = index.documents({row // MAX_PASSAGES for row in likely})
    wanted = [row for row in likely if is_wanted(documents[row // MAX_PASSAGES])]
    best: dict[int, Hit] = {}
    for row, (terms, text) in index.passages(wanted[:_RERANKED]).items():
        document = documents[row // MAX_PASSAGES]
        score = _score(question, document, terms, holders)
        if document.number not in best or score > best[document.number].score:
            best[document.number] = Hit(document, text, score)
    return sorted(best.values(), key=lambda hit: (-hit.score, -hit.document.time))


def is_confident(question: Question, best: Hit) -> bool:
    """Tells whether a hit covers enough of the question, by words that are rare enough not to be there by chance."""
    found = 1 - question.missing_share
    share = best.score / _prior(question, best.document) * found
    rare_words = share * question.total / question.rarest_weight
    if rare_words < 3 and (found < 0.7 or any(map(_NAME.search, question.missing))):
        return False
    terms = {*terms_of(f"{best.document.title} {best.passage}")}
    left_out = (max(each.values()) for each in question.topics.values() if terms.isdisjoint(each))
    has_every_rare_word = max(left_out, default=0) < question.rarest_weight / 2
    return share >= 0.85 or rare_words >= 2.2 or (has_every_rare_word and share >= 0.4 and rare_words >= 1.3)


def _prior(question: Question, document: Indexed) -> float:
    return 1 if document.kind == "conversation" else _WRITTEN_WHEN if question.asks_when else _WRITTEN


def _candidates(index: PassageIndex, question: Question) -> tuple[dict[int, float], dict[str, set[int]]]:
    """Returns a rough score for each passage that has a term, and the documents that have each term."""
    sums, holders, rarest = defaultdict[int, float](float), dict[str, set[int]](), list[str]()
    for topic, weights in question.topics.items():
        rows: dict[int, float] = {}
        for term in sorted(weights, key=weights.__getitem__):
            # A common term is looked up only beside the rarest ones, so that the cost does not grow with the history.
            is_common = question.frequencies[term] > _MAX_ROWS
            rows |= dict.fromkeys(index.rows_with(term, rarest if is_common else [], _MAX_ROWS), weights[term])
        rarest += [topic] if topic in weights and len(rarest) < _RAREST else []
        holders[topic] = {row // MAX_PASSAGES for row in rows}
        for row, weight in rows.items():
            sums[row] += weight
    return sums, holders


def _score(question: Question, document: Indexed, terms: list[str], holders: Mapping[str, set[int]]) -> float:
    """This is BM25, with credit for terms elsewhere in the document, and for those that stand as in the question."""
    counts, total = Counter(terms), 0.0
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(terms) / _USUAL_LENGTH)
    for topic, weights in question.topics.items():
        here = [
            weights[term] * counts[term] * (1 + _SATURATION) / (counts[term] + damping)
            for term in weights
            if term in counts
        ]
        # A long conversation has many words by chance.
        share = _ELSEWHERE / (1 + document.size / _USUAL_PASSAGES)
        elsewhere = share * min(weights.values()) if document.number in holders[topic] else 0
        total += max(here, default=elsewhere)
    for pair in question.pairs.intersection(pairwise(terms)):
        total += _PAIR * sum(question.topics.get(term, {}).get(term, 0) for term in pair)
    return _prior(question, document) * total / (question.total * (1 - question.missing_share))

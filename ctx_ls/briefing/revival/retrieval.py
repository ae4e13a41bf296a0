"""Finds the earlier turns that share a prompt's rare words, one for each conversation."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise, takewhile
from time import monotonic
from typing import NamedTuple

from ctx_ls.briefing.revival.analyser import MAX_READ
from ctx_ls.store.index import Index
from ctx_ls.store.words import parts_of

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# Words that say nothing of a topic.
_IDLE = frozenset(
    """a about above actually add after again ago all already also am an and any anything are as ask at back be because
    been before being both branch but by can changes check commit could d did didn do does doesn doing don done down
    each earlier else even fine first fix for from get git give go going good got great had has have help here hey
    hi how i if in into is isn issue it its just know last let like ll look m made make may maybe me mean message
    might more most much must my need new next no not now of off ok okay on once one only or other our out over
    please pls previous previously problem push re really remember right run s said same say see seem seems should
    show similar so solve solved some something still such sure t take tell than thank thanks that the their them
    then there these they thing things think this those time to too try up us use using ve very want was way we well
    were what when where whether which while who why will with without won work would yeah yes yesterday yet you
    your""".split()  # noqa: SIM905
)
# The daily round, which every conversation goes through.
_ROUTINE = frozenset(
    """based brainstorm code codebase comment comments create current draft feedback issues lint linter merge open pass
    passing pr pull quick rebase repo repository review summarize test tests users""".split()  # noqa: SIM905
)
_TROUBLE = re.compile(r"(?:error|bug|fail|broke|crash|debug)\w*")
_COMPOUND = re.compile(r"\b[A-Za-z]\w*(?:[a-z0-9][A-Z]|[^\W_]_[^\W_])\w*")
# Spelled like names in code, but they are no one's topic.
_BRANDS = re.compile(
    r"(?i)git(?:hub|lab)|(?:java|type)script|(?:mac|i)os|(?:postgre|my|no)sql|graphql|powershell|vscode"
)
_RARE_NAME_HOLDERS = 4
_SHORT_PROMPT = 300
_MAX_TERMS = 60
_MAX_POSTINGS = 1000
_MAX_CANDIDATES = 600
_SAME_BRANCH = 2
_TRUNKS = (None, "HEAD", "main", "master", "develop", "trunk")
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


def names_in(text: str) -> list[str]:
    """Those in camelCase or snake_case, as the index holds them."""
    return [name.lower().replace("_", " ") for name in _COMPOUND.findall(text[:MAX_READ])]


def _names_as_phrases(text: str) -> list[str]:
    """Only in a short prompt: a long one mentions many in passing."""
    names = _COMPOUND.findall(text) if len(text) <= _SHORT_PROMPT else []
    return [" ".join(_WORD.findall(parts_of(name).lower())) for name in names if not _BRANDS.fullmatch(name)][:10]


def phrases_in(text: str) -> dict[str, bool]:
    """Each with whether it is one word, and not a pair of neighbours or a name made of several."""
    words = [word for word in _WORD.findall(parts_of(text[:MAX_READ]).lower()) if len(word) < 40]
    single = [word for word in words if word not in _IDLE and word not in _ROUTINE and len(word) > 1]
    pairs = [f"{one} {other}" for one, other in pairwise(words) if _IDLE.isdisjoint((one, other))]
    # In a script without spaces, a word is most often two characters.
    single += filter(_UNSPACED.match, pairs)
    longer = list(dict.fromkeys([*names_in(text)[:10], *pairs]))[: _MAX_TERMS // 2]
    return dict.fromkeys(longer, False) | dict.fromkeys(list(dict.fromkeys(single))[:_MAX_TERMS], True)


class Retrieval:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._postings = lru_cache(4096)(lambda phrase, generation: index.documents_with(f'"{phrase}"', _MAX_POSTINGS))
        self._size = lru_cache(1)(lambda generation: index.totals()["intents"])

    def matches(
        self, text: str, not_in: str | None, branch: str | None, period: tuple[float, float], deadline: float
    ) -> list[Match]:
        """The strongest first. `not_in` is a session. At the deadline, the words read so far must do."""
        generation, phrases = self._index.generation(), phrases_in(text)
        # The 20 keep a young store, in which every word is rare or unknown, from counting any word as common.
        size, whole = self._size(generation) + 20, 0.0
        held: dict[int, dict[str, float]] = defaultdict(dict)
        names = {name: self._postings(name, generation) for name in _names_as_phrases(text)}
        rare_names = {name for name, postings in names.items() if 0 < len(postings) <= _RARE_NAME_HOLDERS}
        phrases = dict.fromkeys(sorted(rare_names), False) | phrases
        for phrase in takewhile(lambda _: monotonic() < deadline, sorted(phrases, key=lambda each: not phrases[each])):
            postings = self._postings(phrase, generation)
            holders = len(postings) if len(postings) < _MAX_POSTINGS else size
            rarity = math.log(1 + size / (holders + 1)) / math.log(1 + size)
            whole += rarity if phrases[phrase] and not _TROUBLE.fullmatch(phrase) else 0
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
        for own in sessions.values():
            # Of equals, the later: "yes, do it" repeats its request, and has the edits.
            best = max(own, key=lambda row: (sums[row], rows[row][1]))
            rest = {phrase: weight for row in own for phrase, weight in held[row].items() if phrase not in held[best]}
            strength = (sums[best] + _OTHER_TURN * sum(rest.values())) / math.sqrt(max(whole, 0.8))
            strength *= _SAME_BRANCH if branch == rows[best][3] and branch not in _TRUNKS else 1
            words = sum(phrases[each] and not _TROUBLE.fullmatch(each) for each in held[best])
            has_rare_name = not rare_names.isdisjoint(held[best])
            found += [Match(best, rows[best][1], strength, words, has_rare_name)] if words or has_rare_name else []
        return sorted(found, key=lambda match: -match.strength)

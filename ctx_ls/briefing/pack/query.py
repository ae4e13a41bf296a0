"""What a task's text says about where to look."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise

from ctx_ls.knowledge.scan.terms import WORD, name_hash, terms_in

_MAX_READ = 20_000
_PATH = re.compile(r"[\w.-]*\w(?:[/\\.][\w-]+)+")
_CODE_LIKE = re.compile(r"`[^`\n]{1,200}`|\w*(?:_|[a-z][A-Z])\w*|\w+(?=\()|(?<=[.:])\w+|(?<=[a-z,] )[A-Z]\w+")
_ABOUT_TESTS = re.compile(
    r"(?i)^\W*tests?\b|\b(?:add|write|fix|update|flaky|failing|missing)(?: \w+){0,2} (?:tests?|specs?)\b"
)
_ABOUT_DOCS = re.compile(r"(?i)\b(?:readme|changelog|manual|documentation)\b")
_SATURATION, _LENGTH_MATTERS = 1.2, 0.75

Hits = tuple[int, Mapping[int, int]]
"""A document's length, and its counts of the query's terms."""


class TaskQuery:
    def __init__(self, text: str) -> None:
        # An issue form's comments are the same in every issue, and a blob is no word.
        self.text = re.sub(r"(?s)<!--.*?-->|\S{250,}", "", text[:_MAX_READ]).strip()
        self.title = self.text.partition("\n")[0][:300]
        self.whole = {term: 1 + math.log(times) for term, times in terms_in(self.text).items()}
        self.first = dict.fromkeys(terms_in(self.title), 1.0)
        self.terms = frozenset(self.whole)
        self.names = {name_hash(name) for code in _CODE_LIKE.findall(self.text) for name in re.findall(r"\w{3,}", code)}
        quoted = (
            code.strip("`").removesuffix("()")
            for code in _CODE_LIKE.findall(self.text) + re.findall(r"--\w[\w-]+", self.text)
        )
        self.literals = [code for code in dict.fromkeys(quoted) if len(code) > 3][:60]
        self.title_names = {name_hash(name) for name in re.findall(r"\w{3,}", self.title)}
        self.paths = [each.replace("\\", "/") for each in _PATH.findall(self.text)]
        """Files and dotted modules, in the order in which they are named."""
        self.is_about_tests = bool(_ABOUT_TESTS.search(self.title))
        self.is_about_docs = bool(_ABOUT_DOCS.search(self.title))

    @cached_property
    def phrases(self) -> set[tuple[str, str]]:
        return phrases_in(self.text)


def phrases_in(text: str) -> set[tuple[str, str]]:
    return set(pairwise(WORD.findall(text.lower())))


def rarities(documents: Iterable[Hits]) -> dict[int, float]:
    held = [counts for _, counts in documents]
    holders = Counter(term for counts in held for term in counts)
    return {term: math.log(1 + (len(held) - some + 0.5) / (some + 0.5)) for term, some in holders.items()}


def bm25(documents: list[Hits], wanted: Mapping[int, float], rarity: Mapping[int, float]) -> list[float]:
    usual = sum(length for length, _ in documents) / max(1, len(documents)) or 1
    weights = {term: weight * rarity.get(term, 0) for term, weight in wanted.items()}
    scores = []
    for length, counts in documents:
        half = _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * length / usual)
        scores.append(sum(weights[term] * times / (times + half) for term, times in counts.items() if term in weights))
    return scores

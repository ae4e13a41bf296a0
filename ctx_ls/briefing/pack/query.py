"""Extracts search terms, names and paths from a task's text, and scores documents against them with BM25."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise

from ctx_ls.knowledge.scan.terms import WORD, name_hash, terms_in

_MAX_READ = 20_000
_PATH = re.compile(r"[\w.-]*\w(?:[/\\.][\w-]+)+")
_CODE_LIKE = re.compile(r"`[^`\n]{1,200}`|\w*(?:_|[a-z][A-Z])\w*|\w+(?=\()|(?<=[.:])\w+|(?<=[a-z,] )[A-Z]\w+")
_ABOUT_TESTS = re.compile(
    r"(?i)^\W*tests?\b|\b(?:add|write|fix|update|flaky|failing|missing)(?: \w+){0,2} (?:tests?|specs?)\b"
)
_ABOUT_DOCS = re.compile(r"(?i)\b(?:readme|changelog|manual|documentation)\b")
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75

Hits = tuple[int, Mapping[int, int]]
"""A document's length, and its counts of the query's terms."""


class TaskQuery:
    def __init__(self, text: str) -> None:
        # An issue template's comments and very long strings say nothing about the task.
        self.text = re.sub(r"(?s)<!--.*?-->|\S{250,}", "", text[:_MAX_READ]).strip()
        self.title = self.text.partition("\n")[0][:300]
        self.whole = {term: 1 + math.log(times) for term, times in terms_in(self.text).items()}
        self.first = dict.fromkeys(terms_in(self.title), 1.0)
        self.terms = frozenset(self.whole)
        snippets = _CODE_LIKE.findall(self.text)
        self.names = {name_hash(name) for code in snippets for name in re.findall(r"\w{3,}", code)}
        quoted = (code.strip("`").removesuffix("()") for code in snippets + re.findall(r"--\w[\w-]+", self.text))
        self.literals = [code for code in dict.fromkeys(quoted) if len(code) > 3][:60]
        self.title_names = {name_hash(name) for name in re.findall(r"\w{3,}", self.title)}
        self.paths = [each.replace("\\", "/") for each in _PATH.findall(self.text)]
        """The files and dotted modules that the task names, in order."""
        self.is_about_tests = bool(_ABOUT_TESTS.search(self.title))
        self.is_about_docs = bool(_ABOUT_DOCS.search(self.title))
        self.phrases = phrases_in(self.text)


def phrases_in(text: str) -> set[tuple[str, str]]:
    return set(pairwise(WORD.findall(text.lower())))


def rarities(documents: Iterable[Hits]) -> dict[int, float]:
    all_counts = [counts for _, counts in documents]
    holders = Counter(term for counts in all_counts for term in counts)
    return {term: math.log(1 + (len(all_counts) - count + 0.5) / (count + 0.5)) for term, count in holders.items()}


def bm25(documents: list[Hits], wanted: Mapping[int, float], rarity: Mapping[int, float]) -> list[float]:
    mean_length = sum(length for length, _ in documents) / max(1, len(documents)) or 1
    weights = {term: weight * rarity.get(term, 0) for term, weight in wanted.items()}
    scores = []
    for length, counts in documents:
        half = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / mean_length)
        scores.append(sum(weights[term] * times / (times + half) for term, times in counts.items() if term in weights))
    return scores

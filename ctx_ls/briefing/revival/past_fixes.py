"""Finds the commit that fixed an error which a prompt describes. This needs no agent's logs."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from ctx_ls.agents.common.prompts import is_about_a_fault
from ctx_ls.base import lazy
from ctx_ls.history.ask.passage_index import PassageIndex
from ctx_ls.history.ask.ranking import best_hits, question_of
from ctx_ls.history.ask.terms import terms_of

_FIXES = lazy.regex(r"(?i)\b(?:(?:bug|hot)?fix\w*|prevent\w*|avoid\w*|handle\w*|guard\w*|no longer|don't|stop\w*)\b")
_ANY_FAULT = "error exception fail failure failed bug fix fixed broken crash again back still test tests see run"
_INDEXING_SECONDS = 1
_LEAST_PAIRS = 4


class PastFix(NamedTuple):
    sha: str
    time: float
    subject: str
    passage: str


def past_fix(index: PassageIndex, prompt: str, told: Collection[str], period: tuple[float, float]) -> PastFix | None:
    """The commit must cover most of the prompt, or quote it, as a message that repeats an error's text does."""
    if not is_about_a_fault(prompt):
        return None
    index.update(seconds=_INDEXING_SECONDS, only_commits=True)
    question = question_of(index, prompt)
    hits = best_hits(index, question, lambda each: each.kind == "commit" and period[0] <= each.time < period[1])
    for document, passage, score in hits[:3]:
        text = f"{document.title}\n{passage}"
        terms = terms_of(text)
        shared = (question.topics.keys() & terms) - {*terms_of(_ANY_FAULT)}
        share = score * (1 - question.missing_share)
        rare_words = sum(question.topics[term].get(term, 0) for term in shared) / question.rarest_weight
        is_covered = (share >= 0.5 and rare_words >= 1.6) or (
            share >= 0.3 and rare_words >= 2.8 and len(shared) <= 2 * rare_words
        )
        is_quoted = len(question.pairs.intersection(pairwise(terms))) >= _LEAST_PAIRS
        if (is_covered or is_quoted) and (_FIXES.search(text) or is_about_a_fault(text)):
            return None if document.id in told else PastFix(document.id, document.time, document.title, passage)
    return None

"""Chooses the one line that best says why some code exists, among all that people and agents wrote about it."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.text import one_line
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.wording import process_words
from ctx_ls.queries.passages import MAX_SUMMARY, Passage, passages_of
from ctx_ls.store.rows import Intent

Lead = Literal["note", "request", "plan", "reason", "commit"]
# These are the head starts of the sources. A passage that shares many words with the code gains up to 1.
_REQUEST, _PLAN, _STEP, _NARRATION, _CLOSING, _EARLIER_REQUEST = 0.8, 0.55, 0.25, 0.1, 0.15, 0.05
_SUBJECT, _BODY, _OLDER_COMMIT = 0.35, 0.15, -0.2
_WEAK_SUBJECT = -0.46
_LEAST_TELLING = -0.75
"""A passage of a lower quality, such as "wip" or "Initial commit", says nothing."""
_SQUASH_NUMBER = lazy.regex(r"\s*\((?:[#!]|GH-)\d+\)\.?$")


class Summary(NamedTuple):
    text: str
    lead: Lead
    source: str
    """The id of the intent or the commit that it is quoted from."""
    is_guess: bool = False
    is_telling: bool = True


class Subject(NamedTuple):
    """The words of the code that is to be explained."""

    near: frozenset[str]
    """Those of the line's paragraph, and of the definitions around it."""
    path: frozenset[str]

    def fit(self, passage: Passage) -> float:
        words = passage.words
        telling = words - process_words()
        shared = (
            len(telling & self.near)
            + 0.5 * len(telling & self.path - self.near)
            + 0.3 * len(words & self.near - telling)
        )
        return 1 - math.exp(-shared / 3)

    def best(self, passages: Sequence[Passage]) -> tuple[float, Passage] | None:
        """Returns the best of one text's passages with its score. The opening one wins unless another is far better."""
        scored = ((self.fit(each) + each.quality - 0.2 * bool(at), each) for at, each in enumerate(passages))
        return max(scored, key=lambda pair: pair[0], default=None)


class EditTalk(NamedTuple):
    """What was said about the edit that wrote a line."""

    intent: Intent
    narration: str
    step: tuple[str, str] | None
    """The plan's step, and the id of the intent that holds the plan."""
    before: Sequence[Intent]


def summary_of_note(note: Intent) -> Summary:
    return Summary(one_line(note.request, MAX_SUMMARY), "note", note.id)


def summary_of_commits(subject: Subject, commits: Sequence[CommitDetails]) -> Summary | None:
    """The first commit leads, which is the line's origin. Only if it says nothing does a later one."""
    for commit in commits:
        titles, body = _titles(commit), subject.best(passages_of(commit.body, is_wrapped=True))
        options = [*titles, *([body[1]] if body else [])]
        # A subject that says little, such as "Address review feedback", gives way to the pull request or the body.
        is_weak = not titles or titles[0].quality + subject.fit(titles[0]) < _WEAK_SUBJECT
        best = (
            max(options, key=lambda each: each.quality + subject.fit(each) / 2, default=None) if is_weak else titles[0]
        )
        if best and best.quality + subject.fit(best) > _LEAST_TELLING:
            return Summary(best.text, "commit", commit.sha)
    if not commits:
        return None
    first = commits[0]
    return Summary(one_line(first.subject, MAX_SUMMARY) or first.sha[:8], "commit", first.sha, is_telling=False)


def summary_of_edit(subject: Subject, talk: EditTalk, commits: Sequence[CommitDetails]) -> Summary | None:
    """`commits` begins with the one that carried the edit."""
    candidates = [*_from_conversation(subject, talk), *_from_commits(subject, commits)]
    if not candidates:
        return None
    _, passage, summary = max(candidates, key=lambda each: (each[1].quality > _LEAST_TELLING, each[0]))
    if passage.quality <= _LEAST_TELLING and talk.intent.request:
        # Where nothing says much, the person's own words are the least surprising.
        return Summary(
            one_line(talk.intent.request, MAX_SUMMARY), "plan" if talk.intent.plan else "request", talk.intent.id
        )
    return summary


@lru_cache(1024)
def _titles(commit: CommitDetails) -> list[Passage]:
    titles = (_SQUASH_NUMBER.sub("", title[:1000]) for title in (commit.subject, commit.pull_request_title))
    return [passage._replace(text=one_line(title, MAX_SUMMARY)) for title in titles for passage in _whole(title)]


def _whole(title: str) -> list[Passage]:
    """Judges a title by the best of its sentences."""
    return sorted(passages_of(re.sub(r"^\W+", "", title)), key=lambda each: -each.quality)[:1]


_Candidate = tuple[float, Passage, Summary]


def _from_conversation(subject: Subject, talk: EditTalk) -> Iterator[_Candidate]:
    def best_of(text: str, head_start: float, lead: Lead, source: str, *, is_guess: bool = False) -> list[_Candidate]:
        best = subject.best(passages_of(text))
        return [(best[0] + head_start, best[1], Summary(best[1].text, lead, source, is_guess))] if best else []

    intent = talk.intent
    # The more files a turn changed, the less its request and its closing words say of any one line.
    breadth = 0.11 * math.log2(max(1, len(intent.files)))
    said = best_of(talk.narration, _NARRATION, "reason", intent.id)
    lead: Lead = "plan" if intent.plan else "request"
    is_aside = False
    step = best_of(talk.step[0], _STEP, "plan", talk.step[1]) if talk.step else []
    head_start = (_PLAN if intent.plan else _REQUEST) - breadth
    for score, passage, summary in best_of(intent.request, head_start, lead, intent.id):
        # A plan that is only a list of steps says less about a line than the line's own step does.
        if intent.plan and step and step[0][1].text in passage.text:
            step = [(score, *step[0][1:])]
            continue
        # A request that neither the code nor the agent's words take up was probably about something else.
        echoed = subject.near.union(subject.path, *(each[1].words for each in said))
        is_aside = echoed.isdisjoint(passage.words - process_words()) or passage.quality < -0.4
        yield score - (0.55 if said or breadth > 0.2 else 0.1) * is_aside, passage, summary
    yield from said
    yield from best_of(intent.reason or "", _CLOSING - breadth / 2, "reason", intent.id)
    yield from step
    for earlier in talk.before if is_aside else ():
        for candidate in best_of(earlier.request, _EARLIER_REQUEST, "request", earlier.id, is_guess=True):
            if subject.fit(candidate[1]) > 0.45:
                yield candidate


def _from_commits(subject: Subject, commits: Sequence[CommitDetails]) -> Iterator[_Candidate]:
    for number, commit in enumerate(commits):
        titles = [(_SUBJECT + subject.fit(each) + each.quality, each) for each in _titles(commit)]
        body = subject.best(passages_of(commit.body, is_wrapped=True))
        for score, passage in [*titles, *([(body[0] + _BODY, body[1])] if body else [])]:
            yield score + _OLDER_COMMIT * bool(number), passage, Summary(passage.text, "commit", commit.sha)

"""Answers "what do we know about this?" with passages of commits, conversations, notes and decisions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.progress import ShowProgress, no_progress
from ctx_ls.base.text import one_line
from ctx_ls.git import Git
from ctx_ls.history.ask.documents import Kind
from ctx_ls.history.ask.passage_index import PassageIndex
from ctx_ls.history.ask.ranking import Hit, best_hits, is_confident, question_of
from ctx_ls.history.ask.terms import terms_of
from ctx_ls.history.commits.links import Linker
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.queries.intents import IntentQueries
from ctx_ls.store.index import Index
from ctx_ls.store.layout import CONTEXT
from ctx_ls.store.rows import Intent

MAX_QUESTION = 1_000_000
_NEAR_THE_BEST = 0.4


class Successor(NamedTuple):
    id: str
    title: str


class HistoryAnswer(NamedTuple):
    kind: Kind
    id: str
    title: str
    excerpt: str
    time: float
    author: str
    files: list[str]
    score: float
    session: str | None = None
    commits: Sequence[str] = ()
    intent: str | None = None
    status: str | None = None
    """This is `superseded`, `reverted`, `failed` or a decision's own status, if the answer no longer holds."""
    replaced_by: Successor | None = None
    project: Path | None = None
    """The root of its repository, if several were searched."""


class HistoryAnswers(NamedTuple):
    answers: list[HistoryAnswer]
    confident: bool
    terms: frozenset[str]
    missing: list[str]
    """The question's words that were found nowhere."""
    is_complete: bool = True
    """False if the older history has yet to be indexed."""


@dataclass(eq=False)
class AskQueries:
    _git: Git
    _index: Index
    _passages: PassageIndex
    _decisions: Decisions
    _intents: IntentQueries

    def __post_init__(self) -> None:
        self._linker = Linker(self._git, self._index)

    def ask(
        self, text: str, limit: int, since: float = 0, progress: ShowProgress = no_progress, seconds: float = math.inf
    ) -> HistoryAnswers:
        """After `seconds` of indexing, it answers from what has been indexed."""
        require_question(text)
        is_complete = self._passages.update(progress, seconds)
        question = question_of(self._passages, text)
        hits = best_hits(self._passages, question, lambda document: document.time >= since)
        answers = self._distinct([each for each in hits if each.score >= _NEAR_THE_BEST * hits[0].score], limit)
        confident = bool(answers) and is_confident(question, hits[0])
        return HistoryAnswers(answers, confident, question.terms(), question.missing, is_complete)

    def _distinct(self, hits: Sequence[Hit], limit: int) -> list[HistoryAnswer]:
        """Keeps one answer for each conversation. A commit and the conversation that made it are one."""
        found: list[HistoryAnswer] = []
        told: set[str] = set()
        for hit in hits:
            if len(found) >= limit:
                break
            document, is_talk = hit.document, hit.document.kind == "conversation"
            is_new = told.isdisjoint([document.id, hit.passage, *[document.session] * is_talk])
            if is_new and (answer := self._answer(hit)):
                if told.isdisjoint([*answer.commits, answer.intent]):
                    found.append(answer)
                session = answer.session if is_talk else None
                told.update(filter(None, [answer.id, *answer.commits, answer.intent, hit.passage, session]))
        return found

    def _answer(self, hit: Hit) -> HistoryAnswer | None:
        _, kind, id, time, title, *_ = hit.document
        answer = HistoryAnswer(kind, id, title, hit.passage, time, "", [], round(hit.score, 3))
        if kind == "commit":
            return self._of_commit(answer)
        return self._of_decision(answer) if kind == "decision" else self._of_intent(answer)

    def _of_commit(self, answer: HistoryAnswer) -> HistoryAnswer:
        entries = []
        with self._git.unless_partial():
            entries = self._git.log_with_changes("--diff-merges=first-parent", commits=[answer.id])
        (entry,) = entries or self._git.log(commits=[answer.id])
        files = [each.path for each in entry.changes if not each.path.startswith(f"{CONTEXT}/intents/")]
        answer = answer._replace(author=entry.commit.author, files=files, commits=[answer.id])
        if maker := self._linker.maker(entry.commit, files):
            answer = answer._replace(session=maker.session, intent=maker.id)
        revert = self._passages.reverting(answer.id, answer.title, answer.time)
        # A revert that was itself reverted has brought the commit back.
        if revert and not self._passages.reverting(*revert):
            return answer._replace(status="reverted", replaced_by=Successor(*revert[:2]))
        return answer

    def _of_intent(self, answer: HistoryAnswer) -> HistoryAnswer | None:
        if not (found := self._index.intents([answer.id])):
            return None
        (intent,) = self._intents.with_outcomes(found.values())
        commits = self._linker.carriers(intent)
        answer = answer._replace(title=one_line(intent.headline, 200), author=intent.author, files=intent.files)
        answer = answer._replace(session=intent.session, commits=commits, intent=intent.id)
        if intent.outcome != "failure":
            return answer
        status = "reverted" if intent.outcome_reason == "reverted" else "failed"
        return answer._replace(status=status, replaced_by=next(self._successors(intent, commits), None))

    def _successors(self, intent: Intent, commits: Sequence[str]) -> Iterator[Successor]:
        """Yields the commits that reverted a turn, and then the conversation's later work on the same files."""
        reverts = (self._passages.reverting(sha, sha, 0) for sha in commits)
        yield from (Successor(*each[:2]) for each in reverts if each)
        for later in self._index.session(intent.session):
            is_later = from_iso(later.timestamp) > from_iso(intent.timestamp) and later.outcome != "failure"
            if is_later and later.files and (not intent.files or not {*later.files}.isdisjoint(intent.files)):
                yield Successor(later.id, one_line(later.headline, 200))

    def _of_decision(self, answer: HistoryAnswer) -> HistoryAnswer | None:
        if (decision := next((each for each in self._decisions.all() if each.path == answer.id), None)) is None:
            return None
        successors = (self._decisions.named(id, near=decision.path) for id in decision.superseded_by)
        newer = next(filter(None, successors), None)
        added = self._git.log("--diff-filter=A", paths=[decision.path])[-1:] if not self._git.shallow_commits() else []
        return answer._replace(
            id=decision.id,
            time=answer.time or (added[0].commit.time if added else 0),
            author=added[0].commit.author if added else "",
            files=[decision.path, *decision.files, *decision.renamed_files],
            status=None if decision.binds else decision.status,
            replaced_by=Successor(newer.id, newer.title) if newer else None,
        )


def require_question(text: str) -> None:
    if len(text) > MAX_QUESTION:
        raise CtxError(
            f"The question is over the limit of {MAX_QUESTION:,} characters; give only the error's own lines."
        )
    if not terms_of(text[:20_000] + text[-20_000:]):
        raise CtxError('The question names nothing to look for; ask as in: ctx ask "Why do we retry pushes?"')

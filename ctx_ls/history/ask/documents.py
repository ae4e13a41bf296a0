"""Turns commits, turns of conversations and decision records into documents that are made of short passages."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.clock import from_iso
from ctx_ls.git import LogEntry
from ctx_ls.history.ask.terms import terms_of
from ctx_ls.history.commits.messages import body_of, title_of
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.store.rows import Intent

Kind = Literal["conversation", "commit", "decision", "note"]
MAX_PASSAGES = 256
_PASSAGE = 500
_BREAK = lazy.regex(r"\n\s*\n|\n(?=\s*(?:[-*\u2022#|]|\d+[.)] ))")
_SENTENCE = lazy.regex(
    rf"(?s).{{1,{_PASSAGE}}}(?:\Z|(?<=[.!?;])\s|(?<=[\u3002\uff01\uff1f]))|.{{1,{_PASSAGE}}}\s|.{{1,{_PASSAGE}}}"
)
_DECORATION = lazy.regex(r"(?m)\*\*|^\s*#{1,6} |^[\s|:=\u2500-]{3,}$")
_REVERTS = lazy.regex(r"This reverts commit ([0-9a-f]{7,64})|\ARevert \"(.+)\"(?: \(#\d+\))?$", re.M)


class HistoryDocument(NamedTuple):
    kind: Kind
    id: str
    """A commit's id, an intent's id or a decision's path."""
    version: str
    time: float
    title: str
    passages: Sequence[str]
    session: str = ""
    reverts: str = ""
    """The id of the commit that this one reverts, or else its subject."""


def of_commit(entry: LogEntry, version: str, message: str) -> HistoryDocument:
    """`message` is the commit's, without secrets."""
    title, body = title_of(message), body_of(message)
    named = _REVERTS.findall(message[:2000])
    reverts = next((sha for sha, _ in named if sha), "") or next((subject for _, subject in named), "")
    passages = [*passages_in(body.removeprefix(title) if len(entry.parents) > 1 else body)] or [title[:_PASSAGE]]
    return HistoryDocument(
        "commit", entry.commit.sha, version, entry.commit.time, title[:300], passages, reverts=reverts
    )


def of_intent(intent: Intent, version: str, replies: Sequence[str]) -> HistoryDocument:
    asked = intent.request if intent.plan and not replies else intent.prompt
    passages = dict.fromkeys(each for text in (asked, *agents_words(intent, replies)) for each in passages_in(text))
    kind: Kind = "note" if intent.agent == "manual" else "conversation"
    return HistoryDocument(kind, intent.id, version, from_iso(intent.timestamp), "", [*passages], intent.session)


def agents_words(intent: Intent, replies: Sequence[str]) -> list[str]:
    """A reason is the start of the closing message, so it is added only where that was not kept."""
    is_told = {*terms_of(intent.reason or "")[:-1]} <= {*terms_of(" ".join(replies))} and replies
    return [*replies] if is_told or not intent.reason else [*replies, intent.reason]


def of_decision(decision: Decision, version: str, text: str, time: float) -> HistoryDocument:
    body = re.sub(r"(?s)\A---\r?\n.*?\n---", "", text)
    return HistoryDocument("decision", decision.path, version, time, decision.title, [*passages_in(body)])


def passages_in(text: str) -> Iterator[str]:
    """Joins short paragraphs, and splits long ones at the ends of sentences."""
    passage = ""
    for paragraph in _BREAK.split(_DECORATION.sub("", text)):
        for part in _SENTENCE.findall(" ".join(paragraph.split())):
            if len(passage) + len(part) > _PASSAGE + 100 and len(passage) > 100:
                yield passage
                passage = ""
            passage = f"{passage} {part}".strip()
    if passage:
        yield passage

"""Keeps a full-text index of passages in step with git's history, the store and the decision records."""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from ctx_ls.base.clock import from_iso
from ctx_ls.base.progress import Advance, ShowProgress, no_progress
from ctx_ls.base.text import digest, file_stamp, without_surrogates
from ctx_ls.git import Git
from ctx_ls.history.ask import documents
from ctx_ls.history.ask.documents import MAX_PASSAGES, HistoryDocument, Kind
from ctx_ls.history.ask.terms import terms_of
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.store.database import EACH, Database, as_array
from ctx_ls.store.index import Index
from ctx_ls.store.layout import PROJECT_FILE, Layout

if TYPE_CHECKING:
    from ctx_ls.privacy.policy import Policy

MAX_COMMITS = 200_000
_MAX_MESSAGE = 20_000
_BATCH = 1000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS documents(
    number INTEGER PRIMARY KEY, source TEXT, kind TEXT, id TEXT, version TEXT, time REAL, title TEXT, session TEXT,
    reverts TEXT, size INTEGER, UNIQUE(source, id));
CREATE INDEX IF NOT EXISTS documents_by_reverted ON documents(reverts) WHERE reverts != '';
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(terms, text UNINDEXED, tokenize=ascii, detail=none);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(passages, row);
CREATE TABLE IF NOT EXISTS sources(name TEXT PRIMARY KEY, stamp TEXT, passages INTEGER)
"""


class Indexed(NamedTuple):
    """A document without its passages. The row of each of those is `number * MAX_PASSAGES` and its position."""

    number: int
    kind: Kind
    id: str
    time: float
    title: str
    session: str
    size: int


_Listing = tuple[Mapping[str, str], Callable[[Sequence[str]], Iterable[HistoryDocument]]]
"""The version of each of a source's documents, by id, and a function that reads some of them."""


class PassageIndex:
    def __init__(
        self, layout: Layout, git: Git, index: Index, decisions: Decisions, privacy: Callable[[], "Policy"]
    ) -> None:
        self._layout = layout
        self._git = git
        self._index = index
        self._decisions = decisions
        self._privacy = privacy
        self._has_store = layout.initialised or index.transcripts.holds_index
        # `ctx redact` deletes every file named `index-*` beside the index, so conversations are indexed only there.
        if self._has_store:
            self._db = Database(index.transcripts.index_folder, "index-passages-1.db", _SCHEMA)
        else:
            self._db = Database(layout.lasting_cache, f"{digest(layout.root)}-passages-1.db", _SCHEMA)

    def update(
        self, progress: ShowProgress = no_progress, seconds: float = math.inf, *, only_commits: bool = False
    ) -> bool:
        """Indexes what is new, the latest first. Returns False if time ran out; the next call goes on from there."""
        deadline, stamps = time.monotonic() + seconds, dict(self._db.rows("SELECT name, stamp FROM sources"))
        # The team's patterns decide what is redacted, so a change to its settings is looked into.
        settings = file_stamp(self._layout.root / PROJECT_FILE)
        sources: list[tuple[str, object, Callable[[], _Listing]]] = [
            ("commits", (self._git.head(), sorted(self._git.shallow_commits())), self._commits)
        ]
        if not only_commits:
            sources.insert(0, ("decisions", self._decisions.stamp(), self._decision_records))
            sources += [("intents", self._index.generation(), self._intents)] if self._has_store else []
        for name, state, list_documents in sources:
            if (stamp := digest(state, settings)) != stamps.get(name):
                with progress(f"Indexing {name}") as report:
                    if not self._update(name, stamp, *list_documents(), report, deadline):
                        return False
        return True

    def _commits(self) -> _Listing:
        def read(shas: Sequence[str]) -> Iterable[HistoryDocument]:
            for entry in self._git.log(commits=shas):
                yield documents.of_commit(entry, policy.rules_key, policy.masked(entry.message[:_MAX_MESSAGE])[0])

        policy = self._privacy()
        return dict.fromkeys(self._git.commit_ids(f"--max-count={MAX_COMMITS}", "HEAD"), policy.rules_key), read

    def _intents(self) -> _Listing:
        def read(ids: Sequence[str]) -> Iterable[HistoryDocument]:
            for id, intent in self._index.intents(ids).items():
                yield documents.of_intent(intent, versions[id], self._index.replies(id))

        versions = dict(reversed(self._index.versions().items()))
        return versions, read

    def _decision_records(self) -> _Listing:
        def read(paths: Sequence[str]) -> Iterable[HistoryDocument]:
            for decision in map(records.__getitem__, paths):
                moment = 0.0
                with suppress(ValueError):
                    moment = from_iso(f"{decision.date}T12:00:00Z")
                yield documents.of_decision(decision, versions[decision.path], policy.masked(decision.text)[0], moment)

        policy = self._privacy()
        records = {each.path: each for each in self._decisions.reviewed()}
        versions = {path: digest(each.text, policy.rules_key) for path, each in records.items()}
        return versions, read

    def _update(
        self,
        source: str,
        stamp: str,
        versions: Mapping[str, str],
        read: Callable[[Sequence[str]], Iterable[HistoryDocument]],
        report: Advance,
        deadline: float,
    ) -> bool:
        known = dict(self._db.rows("SELECT id, version FROM documents WHERE source = ?", [source]))
        gone = [id for id, version in known.items() if versions.get(id) != version]
        wanted = [id for id, version in versions.items() if known.get(id) != version]
        self._db.transact(partial(_replace, source=source, gone=gone))
        for start in range(0, len(wanted), _BATCH):
            if start and time.monotonic() > deadline:
                return False
            report(start, len(wanted))
            added = [*read(wanted[start : start + _BATCH])]
            self._db.transact_in_bulk(partial(_replace, source=source, added=added))
        self._db.transact(partial(_replace, source=source, stamp=stamp))
        return True

    def size(self) -> int:
        """Returns the number of passages."""
        return int(self._db.rows("SELECT total(passages) FROM sources")[0][0])

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """Returns how many passages have each term."""
        return dict.fromkeys(terms, 0) | dict(
            self._db.rows(f"SELECT term, doc FROM vocabulary WHERE term IN {EACH}", [as_array(terms)])
        )

    def rows_with(self, term: str, one_of: Sequence[str], most: int) -> list[int]:
        """Returns passages that have a term and, if any are given, one of some others."""
        others = " OR ".join(f'"{each}"' for each in one_of)
        expression = f'"{term}" AND ({others})' if others else f'"{term}"'
        return self._db.column("SELECT rowid FROM passages WHERE passages MATCH ? LIMIT ?", [expression, most])

    def passages(self, rows: Collection[int]) -> dict[int, tuple[list[str], str]]:
        """Returns the terms and the text of each."""
        found = self._db.rows(f"SELECT rowid, terms, text FROM passages WHERE rowid IN {EACH}", [as_array(rows)])
        return {row: (terms.split(), text) for row, terms, text in found}

    def documents(self, numbers: Collection[int]) -> dict[int, Indexed]:
        sql = f"SELECT {', '.join(Indexed._fields)} FROM documents WHERE number IN {EACH}"
        return {row[0]: Indexed(*row) for row in self._db.rows(sql, [as_array(numbers)])}

    def reverting(self, sha: str, subject: str, after: float) -> tuple[str, str, float] | None:
        """Returns the id, subject and time of the latest commit that reverts this one."""
        sql = f"""SELECT id, title, time FROM documents WHERE reverts != '' AND reverts IN {EACH} AND time >= ?
                  ORDER BY time DESC LIMIT 1"""
        names = [without_surrogates(subject), *(sha[:size] for size in range(7, len(sha) + 1))]
        return next(iter(self._db.rows(sql, [json.dumps(names), after])), None)


def _replace(
    db: sqlite3.Connection,
    source: str,
    gone: Iterable[str] = (),
    added: Sequence[HistoryDocument] = (),
    stamp: str = "",
) -> None:
    # Another process may have indexed the same documents meanwhile.
    ids = json.dumps([*gone, *(each.id for each in added)])
    deleted = f"DELETE FROM documents WHERE source = ? AND id IN {EACH} RETURNING number, size"
    growth = 0
    for number, size in db.execute(deleted, [source, ids]).fetchall():
        db.executemany("DELETE FROM passages WHERE rowid = ?", [[number * MAX_PASSAGES + at] for at in range(size)])
        growth -= size
    for kind, id, version, moment, title, passages, session, reverts in added:
        texts, heading = [*map(without_surrogates, passages[:MAX_PASSAGES])], terms_of(title)
        row = [source, kind, id, version, moment, without_surrogates(title), session, without_surrogates(reverts)]
        inserted = db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, len(texts)])
        first = (inserted.lastrowid or 0) * MAX_PASSAGES
        # Each passage is found by its document's title too.
        terms = (" ".join(heading if text == title else [*heading, *terms_of(text)]) for text in texts)
        db.executemany("INSERT INTO passages(rowid, terms, text) VALUES (?, ?, ?)", zip(count(first), terms, texts))
        growth += len(texts)
    upsert = (
        "INSERT INTO sources VALUES (?1, ?2, ?3) ON CONFLICT(name) DO UPDATE SET stamp = ?2, passages = passages + ?3"
    )
    db.execute(upsert, [source, stamp, growth])

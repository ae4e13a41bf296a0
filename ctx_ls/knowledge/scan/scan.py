"""Caches the symbols, to-do notes and terms of the project's files. Only a changed file is read again."""

import json
import os
import sqlite3
import stat
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from ctx_ls.base.environment import is_switched_on, number_in
from ctx_ls.base.globs import ignore_matcher
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import digest, is_unicode, one_line, split_lines
from ctx_ls.knowledge.scan.kinds import Kind, kind_of
from ctx_ls.knowledge.scan.terms import matched, name_hash, packed, terms_in
from ctx_ls.privacy.policy import SENSITIVE_PATHS, Policy
from ctx_ls.settings.team import PrivacySettings
from ctx_ls.store.database import Database
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import Tree, saved_text
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.symbols import Definition, Todo, outline

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files(path TEXT PRIMARY KEY, stamp TEXT, time REAL, kind TEXT, lines INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS bags(path TEXT UNIQUE, body BLOB, names BLOB, defined BLOB, notes BLOB);
CREATE TABLE IF NOT EXISTS outlines(path TEXT UNIQUE, todos TEXT, symbols TEXT)
"""
_TABLES = ("files", "bags", "outlines")
# These list what people hide from their search tools and agents.
_IGNORE_FILES = (".ignore", ".cursorignore", ".aiderignore", ".geminiignore", ".aiexclude")
_BATCH = 200
_MAX_PARSED = 500_000
_MAX_DATA = 100_000
_MAX_TODOS = 200


class Scanned(NamedTuple):
    path: str
    kind: Kind
    lines: int


class Bags(NamedTuple):
    path: str
    body: bytes
    names: bytes
    """The words in the names that it defines."""
    defined: bytes
    """The hashes of those whole names."""
    notes: bytes


class Scan:
    def __init__(self, layout: Layout, tree: Tree, privacy: Callable[[], PrivacySettings]) -> None:
        self._layout = layout
        self._tree = tree
        self._privacy = privacy
        self._db = Database(layout.cache, "scan-1.db", _SCHEMA)

    @property
    def policy(self) -> Policy:
        """Code goes to agents and into shared files, so it is redacted in every mode."""
        return Policy(self._privacy(), "redacted")

    def is_cached(self) -> bool:
        return bool(self._db.rows("SELECT 1 FROM files LIMIT 1"))

    def refresh(self, report: Advance = unreported) -> list[Scanned]:
        policy, hours = self.policy, number_in("WORKSPACE_CACHE_TTL_HOURS")
        since = 0.0 if hours is None else time.time() - hours * 3600
        since = since if is_switched_on("CACHE_WORKSPACE_METADATA") else time.time()
        rows = self._db.rows("SELECT path, stamp, time FROM files")
        known = {path: stamp if read_at >= since else None for path, stamp, read_at in rows}
        stamps = dict(self._stamps(policy, known))
        if gone := known.keys() - stamps.keys():
            self._store(gone, [])
        stale = [path for path, stamp in stamps.items() if known.get(path) != stamp]
        for start in range(0, len(stale), _BATCH):
            report(start, len(stale))
            self._store([], [self._table_rows(path, stamps[path], policy) for path in stale[start : start + _BATCH]])
        return [Scanned(*row) for row in self._db.rows("SELECT path, kind, lines FROM files ORDER BY path")]

    def bags(self) -> Iterator[Bags]:
        """Reads a page at a time, so that memory does not grow with the project."""
        last = 0
        while rows := self._db.rows("SELECT rowid, * FROM bags WHERE rowid > ? ORDER BY rowid LIMIT 500", [last]):
            last = rows[-1][0]
            yield from (Bags(*row[1:]) for row in rows)

    def holding(self, name: str) -> Iterator[str]:
        """Yields the files that may hold the name."""
        wanted = terms_in(name).keys()
        return (each.path for each in self.bags() if len(matched(each.body, wanted)[1]) == len(wanted))

    def symbols(self, path: str) -> list[Definition]:
        rows = self._db.rows("SELECT symbols FROM outlines WHERE path = ?", [path])
        return [Definition(*each) for (symbols,) in rows for each in json.loads(symbols)]

    def definers(self, name: str) -> list[str]:
        sql = "SELECT path FROM outlines WHERE instr(symbols, ?) ORDER BY path"
        return [path for (path,) in self._db.rows(sql, [f"[{json.dumps(name)},"])]

    def todos(self) -> dict[str, list[Todo]]:
        rows = self._db.rows("SELECT path, todos FROM outlines WHERE todos != '[]' ORDER BY path")
        return {path: [Todo(*each) for each in json.loads(todos)] for path, todos in rows}

    def text(self, path: str) -> str:
        """Returns the file's text on disk, or "" if it is not text."""
        return saved_text(self._layout, path) or ""

    def redacted_lines(self, path: str, policy: Policy) -> list[str]:
        """Redacts the whole file, since an excerpt may cut through a key. Every line keeps its number."""
        text = "\n".join(split_lines(self.text(path)))
        return policy.redact(text, keep_lines=True).split("\n")

    def _stamps(self, policy: Policy, known: Mapping[str, object]) -> Iterator[tuple[str, str]]:
        """A stamp includes the ignore rules, so a file with a known stamp need not be matched against them again."""
        hidden, privacy = [line for name in _IGNORE_FILES for line in split_lines(self.text(name))], self._privacy()
        is_hidden = ignore_matcher(hidden)
        rules = digest(hidden, privacy.patterns, privacy.sensitive_paths, SENSITIVE_PATHS)
        for path in self._tree.files():
            try:
                status = os.lstat(f"{self._layout.root}/{path}")
            except OSError:
                continue
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {rules}"
            is_file = stat.S_ISREG(status.st_mode) and is_unicode(path)
            if known.get(path) == stamp or (is_file and not (is_hidden(path) or policy.is_sensitive(path))):
                yield path, stamp

    def _table_rows(self, path: str, stamp: str, policy: Policy) -> list[tuple[object, ...]]:
        text = self.text(path)
        kind, lines = kind_of(path, text), len(split_lines(text))
        if kind == "generated":
            text = ""
        language = language_of(path, text) if len(text) <= _MAX_PARSED else None
        symbols, notes = outline(language, text) if text and kind != "docs" else ([], [])
        todos = [todo._replace(text=one_line(policy.redact(todo.text), 160)) for todo in notes[:_MAX_TODOS]]
        names = [each.name for each in symbols]
        bags = (
            terms_in(text if language else text[:_MAX_DATA]),
            terms_in(" ".join(names)),
            Counter(map(name_hash, names)),
            terms_in(" ".join(todo.text for todo in todos)),
        )
        return [
            (path, stamp, time.time(), kind, lines),
            (path, *map(packed, bags)),
            (path, json.dumps(todos), json.dumps(symbols, separators=(",", ":"))),
        ]

    def _store(self, gone: Collection[str], read: list[list[tuple[object, ...]]]) -> None:
        def work(db: sqlite3.Connection) -> None:
            for number, table in enumerate(_TABLES):
                db.executemany(f"DELETE FROM {table} WHERE path = ?", [[path] for path in gone])
                for row in (rows[number] for rows in read):
                    db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

        self._db.transact(work)

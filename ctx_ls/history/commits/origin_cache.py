"""Keeps the results of walks. They are facts about commits, so they hold until the walk's rules change."""

import json
import sqlite3
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from ctx_ls.history.commits.origin_walk import FileOrigins, LineOrigin
from ctx_ls.store.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS walks(file TEXT, commit_id TEXT, time REAL, runs TEXT, PRIMARY KEY(file, commit_id));
CREATE INDEX IF NOT EXISTS walks_by_time ON walks(time)
"""
_MAX_WALKS = 10_000


class OriginCache:
    """A `file` is a hash of the path and the rules, so the cache holds no names and no text."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self._db = Database(folder, "origins-1.db", _SCHEMA)

    def commits(self, file: str) -> set[str]:
        return set(self._db.column("SELECT commit_id FROM walks WHERE file = ?", [file]))

    def load(self, file: str, commit: str) -> FileOrigins | None:
        lines: list[LineOrigin] = []
        for runs in self._db.column("SELECT runs FROM walks WHERE file = ? AND commit_id = ?", [file, commit]):
            for size, origin, certain, changes, unseen in json.loads(runs):
                lines += [LineOrigin(origin, certain, tuple(changes), unseen)] * size
        return dict(enumerate(lines)) or None

    def save(self, file: str, commit: str, origins: FileOrigins) -> None:
        runs = [(len([*run]), *origin) for origin, run in groupby(origins[line] for line in range(len(origins)))]

        def insert(db: sqlite3.Connection) -> None:
            db.execute("REPLACE INTO walks VALUES (?, ?, ?, ?)", [file, commit, time.time(), json.dumps(runs)])
            oldest_kept = "SELECT time FROM walks ORDER BY time DESC LIMIT 1 OFFSET ?"
            db.execute(f"DELETE FROM walks WHERE time < ({oldest_kept})", [_MAX_WALKS])

        self._db.transact(insert)

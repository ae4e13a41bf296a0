"""The findings of the files on disk, shared by every process of a worktree."""

import json
import sqlite3
import time
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ctx_ls.findings.model import Observed
from ctx_ls.store.database import Database
from ctx_ls.store.layout import Layout

RECENT_SECONDS = 1800
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files(path TEXT PRIMARY KEY, stamp TEXT, text_hash TEXT, conditions TEXT);
CREATE TABLE IF NOT EXISTS runs(path TEXT, checker TEXT, findings TEXT, PRIMARY KEY(path, checker));
CREATE TABLE IF NOT EXISTS changes(path TEXT PRIMARY KEY, time REAL);
CREATE TABLE IF NOT EXISTS generation(one INTEGER PRIMARY KEY, token BLOB);
INSERT OR IGNORE INTO generation VALUES (1, randomblob(8))
"""


class Seen(NamedTuple):
    """What a check saw. Its findings hold only while all of this does."""

    stamp: str
    text_hash: str
    conditions: str


class Checked(NamedTuple):
    seen: Seen
    findings: Mapping[str, list[Observed]]


class FindingsTable:
    def __init__(self, layout: Layout) -> None:
        self._db = Database(layout.cache, "findings-1.db", _SCHEMA)
        self._parsed: dict[str, list[Observed]] = {}

    def generation(self) -> bytes:
        return bytes(self._db.rows("SELECT token FROM generation")[0][0])

    def seen(self, paths: Collection[str] | None = None) -> dict[str, Seen]:
        """For these files, or else for all that have findings."""
        if paths is None:
            rows = self._db.rows("SELECT * FROM files WHERE path IN (SELECT path FROM runs)")
        else:
            rows = self._db.rows(
                "SELECT files.* FROM json_each(?) JOIN files ON files.path = value", [json.dumps(list(paths))]
            )
        return {path: Seen(*rest) for path, *rest in rows}

    def update(self, checked: Mapping[str, Checked | None], changed_at: Mapping[str, float]) -> None:
        """Replaces each file's findings; None forgets the file."""

        def work(db: sqlite3.Connection) -> None:
            for path, result in checked.items():
                rows = db.execute("SELECT findings FROM runs WHERE path = ?", [path]).fetchall()
                first_seen = {each["id"]: each["timestamp"] for (row,) in rows for each in json.loads(row)}
                db.execute("DELETE FROM runs WHERE path = ?", [path])
                if result is None:
                    db.execute("DELETE FROM files WHERE path = ?", [path])
                    continue
                db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", [path, *result.seen])
                for checker, findings in result.findings.items():
                    dumped = [vars(each) | {"timestamp": first_seen.get(each.id, each.timestamp)} for each in findings]
                    if dumped:
                        db.execute("INSERT INTO runs VALUES (?, ?, ?)", [path, checker, json.dumps(dumped)])
            db.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", changed_at.items())
            db.execute("DELETE FROM changes WHERE time < ?", [time.time() - RECENT_SECONDS])
            db.execute("UPDATE generation SET token = randomblob(8)")

        if checked or changed_at:
            self._db.transact(work)

    def findings(self) -> list[Observed]:
        rows = [row for (row,) in self._db.rows("SELECT findings FROM runs")]
        known = self._parsed
        self._parsed = parsed = {row: known.get(row) or [Observed(**each) for each in json.loads(row)] for row in rows}
        return [finding for findings in parsed.values() for finding in findings]

    def recently_changed(self) -> list[str]:
        """The latest first."""
        rows = self._db.rows(
            "SELECT path FROM changes WHERE time >= ? ORDER BY time DESC", [time.time() - RECENT_SECONDS]
        )
        return [path for (path,) in rows]

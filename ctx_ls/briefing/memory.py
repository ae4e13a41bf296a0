"""Caches what each conversation has done lately and what it has been sent. All the text is redacted."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctx_ls.base.clock import DAY
from ctx_ls.store.database import Database

Kind = Literal["tool", "file", "command"]
KEPT: dict[Kind, int] = {"tool": 50, "file": 100, "command": 50}
RECENT_SECONDS = 3600
_KEPT_SECONDS = 14 * DAY
_ECHO_SECONDS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS said(
    conversation TEXT, key TEXT, state TEXT, time REAL, PRIMARY KEY(conversation, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS activity(
    conversation TEXT, kind TEXT, name TEXT, detail TEXT, failed INTEGER, exit_code INTEGER, time REAL);
CREATE INDEX IF NOT EXISTS activity_by_conversation ON activity(conversation, kind);
CREATE TABLE IF NOT EXISTS snapshots(key TEXT PRIMARY KEY, body TEXT, time REAL);
CREATE TABLE IF NOT EXISTS counters(name TEXT PRIMARY KEY, value REAL);
CREATE TABLE IF NOT EXISTS events(fingerprint TEXT PRIMARY KEY, route TEXT, time REAL) WITHOUT ROWID
"""


class Activity(NamedTuple):
    kind: Kind
    name: str
    """The tool's name, the file's path, or the command's first line."""
    detail: str = ""
    """The action on a file, or the error of a failed command."""
    failed: bool = False
    exit_code: int | None = None
    time: float = 0


class ConversationMemory:
    def __init__(self, folder: Callable[[], Path]) -> None:
        self._db = Database(folder, "memory-1.db", _SCHEMA)

    def sent(self, conversation: str, since: float = 0) -> dict[str, str]:
        sql = "SELECT key, state FROM said WHERE conversation = ? AND time >= ?"
        return dict(self._db.rows(sql, [conversation, since]))

    def record_sent(self, conversation: str, states: Mapping[str, str]) -> None:
        rows = [(conversation, key, state, time.time()) for key, state in states.items()]
        if rows:
            self._db.transact(lambda db: db.executemany("INSERT OR REPLACE INTO said VALUES (?, ?, ?, ?)", rows))

    def forget_sent(self, conversation: str) -> None:
        """Forgets what was sent, because the agent may have lost it in a compaction."""
        self._db.rows("DELETE FROM said WHERE conversation = ? AND key != 'prompt'", [conversation])

    def forget_old(self) -> None:
        lifetimes = {"said": _KEPT_SECONDS, "activity": _KEPT_SECONDS, "snapshots": DAY, "events": DAY}
        for table, seconds in lifetimes.items():
            self._db.rows(f"DELETE FROM {table} WHERE time < ?", [time.time() - seconds])

    def claim_event(self, fingerprint: str, route: str) -> bool:
        """Returns False if another route has just brought the event. By the same route, it has happened again."""
        sql = """INSERT INTO events VALUES (?1, ?2, ?3) ON CONFLICT(fingerprint) DO UPDATE SET route = ?2, time = ?3
                 WHERE route = ?2 OR time < ?4 RETURNING 1"""
        return bool(self._db.rows(sql, [fingerprint, route, time.time(), time.time() - _ECHO_SECONDS]))

    def record(self, conversation: str, activities: Iterable[Activity]) -> None:
        rows = [(conversation, *each._replace(time=time.time())) for each in activities]

        def work(db: sqlite3.Connection) -> None:
            db.executemany("INSERT INTO activity VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany(
                """DELETE FROM activity WHERE rowid IN (SELECT rowid FROM activity
                   WHERE conversation = ? AND kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                {(conversation, row[1], KEPT[row[1]]) for row in rows},
            )

        self._db.transact(work)

    def recent(self, kind: Kind, conversation: str | None = None, since: float = 0) -> list[Activity]:
        """Returns the latest first. Without a `conversation`, all are included."""
        rows = self._db.rows(
            f"""SELECT kind, name, detail, failed, exit_code, time FROM activity
                WHERE {"conversation = ?1" if conversation else "?1 IS NULL"} AND kind = ?2 AND time >= ?3
                ORDER BY rowid DESC LIMIT ?4""",
            [conversation, kind, since, KEPT[kind]],
        )
        return [Activity(*row)._replace(failed=bool(row[3])) for row in rows]

    def open_failures(self, conversation: str | None, *, or_others: bool = True) -> list[Activity]:
        """Returns the commands whose last run failed, the latest first. A new conversation gets the last hour's."""
        commands = self.recent("command", conversation)
        if or_others and not (conversation and commands):
            commands = self.recent("command", None, time.time() - RECENT_SECONDS)
        latest = {each.name: each for each in reversed(commands)}
        return sorted((each for each in latest.values() if each.failed), key=lambda each: -each.time)

    def last_hour(self) -> dict[str, list[Any]]:
        since = time.time() - RECENT_SECONDS
        commands, files, tools = (self.recent(kind, None, since) for kind in ("command", "file", "tool"))
        return {
            "recent_commands": [
                {"command": each.name, "exit_code": each.exit_code} | ({"error": each.detail} if each.failed else {})
                for each in commands
            ],
            "recent_files": list(dict.fromkeys(f"{each.detail} {each.name}" for each in files)),
            "recent_tools": [each.name + " (failed)" * each.failed for each in tools],
        }

    def keep_snapshot(self, key: str, body: object) -> None:
        self._db.rows("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", [key, json.dumps(body), time.time()])

    def take_snapshot(self, key: str) -> Any:
        rows = self._db.rows("DELETE FROM snapshots WHERE key = ? RETURNING body", [key])
        return json.loads(rows[0][0]) if rows else None

    def count(self, **amounts: float) -> None:
        sql = "INSERT INTO counters VALUES (?, ?) ON CONFLICT(name) DO UPDATE SET value = value + excluded.value"
        self._db.transact(lambda db: db.executemany(sql, amounts.items()))

    def counters(self) -> dict[str, float]:
        return dict(self._db.rows("SELECT * FROM counters"))

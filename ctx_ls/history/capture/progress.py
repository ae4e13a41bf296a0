"""Remembers how far each log was read, and which turns await their first publication.

It holds no text. If it is lost, the logs are read again, which adds no duplicates.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ctx_ls.agents.common.log_reader import ReadPosition
from ctx_ls.base.text import digest
from ctx_ls.store.database import Database
from ctx_ls.store.files import make_private
from ctx_ls.store.layout import Layout

Timeline = list[tuple[float, str]]
"""The start time and the intent's id of each turn of a conversation. The id is empty if no one asked for the turn."""
READER_VERSION = 2
"""Raise this when logs yield more or better records. The next `ctx import` then reads every log again."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS logs(key TEXT PRIMARY KEY, stamp TEXT, progress TEXT);
CREATE TABLE IF NOT EXISTS unpublished(intent TEXT PRIMARY KEY, worktree TEXT);
CREATE TABLE IF NOT EXISTS told(topic TEXT PRIMARY KEY)
"""


@dataclass
class LogProgress:
    relevant: bool = False
    searched: int = 0
    """The number of bytes of an unrelated log that were searched for this repository."""
    size: int = 0
    seam: str = ""
    """A hash of the bytes before the cursor. It differs if the log was rewritten."""
    cursor: ReadPosition = field(default_factory=ReadPosition)
    timeline: Timeline = field(default_factory=list)
    unknown_format: str | None = None
    """The version that the log states, if it was skipped for that reason."""


class CaptureProgress:
    def __init__(self, layout: Layout) -> None:
        self._db = Database(lambda: make_private(layout.private), "capture-1.db", _SCHEMA)

    def changed(self, stamps: Mapping[Path, object], formats: Callable[[Path], object] = lambda log: ()) -> list[Path]:
        """A skipped log is saved with the `formats` that its reader knew, and counts as changed when they change."""
        known = dict(self._db.rows("SELECT key, stamp FROM logs"))
        return [
            log
            for log, stamp in stamps.items()
            if (saved := known.get(digest(log))) != json.dumps(stamp) and saved != json.dumps((stamp, formats(log)))
        ]

    def progress(self, log: Path) -> LogProgress:
        rows = self._db.rows("SELECT progress FROM logs WHERE key = ?", [digest(log)])
        if not rows:
            return LogProgress()
        data = json.loads(rows[0][0])
        data.update(cursor=ReadPosition(**data["cursor"]), timeline=list(map(tuple, data["timeline"])))
        return LogProgress(**data)

    def save(self, logs: Mapping[Path, tuple[object, LogProgress]]) -> None:
        rows = [(digest(log), *(json.dumps(each, default=vars) for each in pair)) for log, pair in logs.items()]
        self._execute_many("INSERT OR REPLACE INTO logs VALUES (?, ?, ?)", rows)

    def start_over(self) -> None:
        self._db.rows("DELETE FROM logs")

    def start_over_since(self, time: float) -> None:
        """Forgets the logs that were written after a time."""
        self._db.rows("DELETE FROM logs WHERE coalesce(json_extract(stamp, '$[2]') >= ?, 0)", [time * 1e9])

    def is_outdated(self) -> bool:
        """Tells whether the journal may hold what an older reader made of the logs."""
        return not self.was_seen(f"read by {READER_VERSION}")

    def mark_up_to_date(self) -> None:
        self.is_first_time(f"read by {READER_VERSION}")

    def await_publication(self, worktrees: Mapping[str, Path]) -> None:
        rows = [(intent, str(worktree)) for intent, worktree in worktrees.items()]
        self._execute_many("INSERT OR REPLACE INTO unpublished VALUES (?, ?)", rows)

    def unpublished(self) -> dict[str, Path]:
        return {intent: Path(worktree) for intent, worktree in self._db.rows("SELECT * FROM unpublished")}

    def published(self, intents: Iterable[str]) -> None:
        self._execute_many("DELETE FROM unpublished WHERE intent = ?", [(intent,) for intent in intents])

    def was_seen(self, topic: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM told WHERE topic = ?", [digest(topic)]))

    def is_first_time(self, topic: str) -> bool:
        """Remembers the topic across runs, and tells whether it was new."""
        return bool(self._db.rows("INSERT OR IGNORE INTO told VALUES (?) RETURNING 1", [digest(topic)]))

    def _execute_many(self, sql: str, rows: Iterable[tuple[str, ...]]) -> None:
        if rows:
            self._db.transact(lambda db: db.executemany(sql, rows).close())

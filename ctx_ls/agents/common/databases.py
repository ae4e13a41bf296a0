"""Reads conversations from an agent's SQLite database, which is opened read-only."""

import sqlite3
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ctx_ls.agents.common.log_events import Event, NewConversation, Unprompted
from ctx_ls.agents.common.log_reader import ReadPosition
from ctx_ls.agents.common.rewritten_logs import RewrittenLog, unsettled
from ctx_ls.base.text import decode, digest, file_stamp

_BUSY_SECONDS = 1


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """A locked or half-written database raises `OSError`, so that it stays unread and is tried again."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=_BUSY_SECONDS)) as db:
            db.text_factory = decode
            yield db
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def tables_in(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns_or_null(db: sqlite3.Connection, table: str, *names: str) -> str:
    """Returns what to select for columns that only some of an agent's releases have."""
    present = {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
    return ", ".join(name if name in present else "NULL" for name in names)


class StoredSession(NamedTuple):
    id: str
    parent: str | None
    """The session that delegated this one."""
    cwd: str | None
    version: object
    """A value that changes whenever its messages do."""


class SqliteLog(RewrittenLog):
    """A database holds many projects' conversations, so its queries decide which concern the repository."""

    @classmethod
    def stamp(cls, path: Path) -> tuple[int, int, int] | None:
        """The newest rows may be only in the write-ahead log."""
        own, wal = file_stamp(path), file_stamp(f"{path}-wal")
        return (own[0], own[1] + wal[1], max(own[2], wal[2])) if own and wal and wal[1] else own

    def concerns(self, searched: int) -> bool:
        return True


class DatabaseReader(SqliteLog):
    """Reads each session that has changed, followed by those that it delegated."""

    @abstractmethod
    def sessions(self, db: sqlite3.Connection) -> Iterable[StoredSession]:
        """Lists the sessions. It calls `accepts` if the tables show an unknown format."""

    @abstractmethod
    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterable[Event]:
        """Yields all of a session's events."""

    def is_about_repository(self, db: sqlite3.Connection, session: StoredSession) -> bool:
        return True

    def count_conversations(self) -> int:
        with read_only(self.path) as db:
            return sum(not each.parent and self.is_about_repository(db, each) for each in self.sessions(db))

    def events(self, position: ReadPosition) -> Iterator[Event]:
        with read_only(self.path) as db:
            try:
                for family in _families(self.sessions(db)):
                    id, version = family[0].id, digest(family, sorted(self.roots))
                    if position.state.get(id) == version:
                        continue
                    if any(self.is_about_repository(db, session) for session in family):
                        yield NewConversation()
                        yield from unsettled(self._events_of(db, family), position.state, f"{id} settled")
                    position.state[id] = version
                    if self.must_stop():
                        return
            except sqlite3.OperationalError as error:
                if not str(error).startswith("no such "):
                    raise
                self.accepts(error)

    def _events_of(self, db: sqlite3.Connection, family: list[StoredSession]) -> Iterator[Event]:
        for session in family:
            if session.parent:
                yield Unprompted()  # This ends the last turn, whose words are not about a subagent's edits.
            yield from self.translate(db, session)


def _families(sessions: Iterable[StoredSession]) -> Iterator[list[StoredSession]]:
    """Yields each session that a person began, with all that descend from it."""
    children = defaultdict[str | None, list[StoredSession]](list)
    for session in sessions:
        children[session.parent or None].append(session)
    for first in children.pop(None, []):
        family = [first]
        for member in family:
            family += children.pop(member.id, [])
        yield family

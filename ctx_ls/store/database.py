"""Opens a SQLite file that many processes share. Its contents can be rebuilt, so a damaged file is deleted."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from ctx_ls.base.errors import Busy, CtxError
from ctx_ls.base.text import file_stamp
from ctx_ls.store.files import PRIVATE, once_closed, wait_limit, writing

T = TypeVar("T")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_COMPANION_LOST = (sqlite3.SQLITE_IOERR_SHORT_READ, sqlite3.SQLITE_PROTOCOL)
_GARBLED = ("Could not decode to UTF-8", "unsupported file format", "invalid fts5 file format")
_BUSY_SECONDS = 120
_EAGER_TRIES, _EAGER_PAUSE = 20, 0.00005
# Checking before every query would let a busy thread take the GIL from a hover each time.
_RECHECK_SECONDS = 1
# Every thread has a cache of its own, and the system caches the file too.
_CACHE_KB, _BULK_CACHE_KB, _HUGE_CACHE_KB = 500, 8000, 96_000
_ROWS_AT_ONCE = 100
EACH = "(SELECT value FROM json_each(?))"


def as_array(values: Iterable[object]) -> str:
    """Returns the parameter for `EACH`."""
    return json.dumps(list(values))


def _is_damage(error: Exception) -> bool:
    # Python cannot decode SQLite's complaint about a garbled schema, which quotes it.
    is_garbled = isinstance(error, UnicodeDecodeError) or str(error).startswith(_GARBLED)
    code = getattr(error, "sqlite_errorcode", 0)
    return is_garbled or code & 0xFF in _DAMAGED or code in _COMPANION_LOST


def insert_many(db: sqlite3.Connection, insert: str, rows: Sequence[Sequence[object]]) -> None:
    """Works like `executemany`, but faster, since SQLite keeps its place in each index within one statement."""
    marks = f"({', '.join('?' * len(rows[0]))})" if rows else ""
    in_full = len(rows) - len(rows) % _ROWS_AT_ONCE
    groups = ([*chain(*rows[start : start + _ROWS_AT_ONCE])] for start in range(0, in_full, _ROWS_AT_ONCE))
    if in_full:
        db.executemany(f"{insert} VALUES {', '.join([marks] * _ROWS_AT_ONCE)}", groups)
    if rest := rows[in_full:]:
        db.executemany(f"{insert} VALUES {marks}", rest)


def _execute_eagerly(db: sqlite3.Connection, sql: str, values: Sequence[object] = ()) -> sqlite3.Cursor | None:
    """Tries often for a moment, because SQLite's own pauses last 1, 2, 5 and then 10 milliseconds."""
    for _ in range(_EAGER_TRIES):
        try:
            return db.execute(sql, values)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        time.sleep(_EAGER_PAUSE)
    return None


def _companions(path: Path) -> list[int | None]:
    """Returns the inodes of the files that SQLite keeps beside an open database."""
    return [stamp and stamp[0] for stamp in map(file_stamp, (f"{path}-wal", f"{path}-shm"))]


@dataclass
class _Opened:
    """One thread's connection, and the state of the files when it was opened."""

    db: sqlite3.Connection
    path: Path
    inode: int
    companions: list[int | None]
    timeout: float
    next_check: float = 0

    def wait_at_most(self, seconds: float) -> None:
        if self.timeout != seconds:
            self.timeout = seconds
            self.db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")


class Database:
    def __init__(
        self,
        folder: Callable[[], Path],
        name: str,
        schema: str,
        refill: Callable[[], object] | None = None,
        page_bytes: int = 4096,
    ) -> None:
        """`name` includes the schema's version, so that releases with different schemas never share a file."""
        self._folder = folder
        self._name = name
        self._schema = schema
        self._refill = refill
        self._page_bytes = page_bytes
        self._local = threading.local()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self._with_repair(lambda db: db.execute(sql, values).fetchall(), self._refill)

    def column(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, values)]

    def transact(self, work: Callable[[sqlite3.Connection], T], *, is_brief: bool = False) -> T:
        """Runs `work` as one transaction; it runs again if the file had to be replaced.

        `is_brief` says that this file's transactions mostly take far less than a millisecond.
        """

        def attempt(db: sqlite3.Connection) -> T:
            # A deferred transaction that reads and then writes fails at once when another writer came between.
            if not (is_brief and _execute_eagerly(db, "BEGIN IMMEDIATE")):
                self._local.opened.wait_at_most(wait_limit(_BUSY_SECONDS))
                db.execute("BEGIN IMMEDIATE")
            with db:
                return work(db)

        return self._with_repair(attempt, None, 0 if is_brief else _BUSY_SECONDS)

    def try_change(self, sql: str, values: Sequence[object]) -> bool:
        """Runs one statement, unless another writer takes long, and tells whether it changed a row."""
        cursor = self._with_repair(lambda db: _execute_eagerly(db, sql, values), None, 0)
        return bool(cursor and cursor.rowcount)

    def read_at_once(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """All queries of `work` see one state of the file. It waits for no writer."""

        def attempt(db: sqlite3.Connection) -> T:
            db.execute("BEGIN")
            with db:
                return work(db)

        return self._with_repair(attempt, self._refill)

    def transact_in_bulk(self, work: Callable[[sqlite3.Connection], T], *, is_huge: bool = False) -> T:
        def with_cache(db: sqlite3.Connection) -> T:
            db.execute(f"PRAGMA cache_size=-{_HUGE_CACHE_KB if is_huge else _BULK_CACHE_KB}")
            try:
                return work(db)
            finally:
                db.execute(f"PRAGMA cache_size=-{_CACHE_KB}")

        return self.transact(with_cache)

    def compact(self) -> None:
        """Leaves no trace of deleted rows in the file or its write-ahead log."""
        self.rows("VACUUM")
        self.empty_log()

    def empty_log(self) -> None:
        """A process that opens the file while no other has it open reads all of the write-ahead log first."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _with_repair(
        self, work: Callable[[sqlite3.Connection], T], refill: Callable[[], object] | None, wait: float = _BUSY_SECONDS
    ) -> T:
        try:
            try:
                return work(self._connection(wait))
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if not _is_damage(error):
                    raise
            self._discard()
            if refill:
                refill()
            return work(self._connection(wait))
        except sqlite3.OperationalError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            is_full = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            advice = " If the disk is full, free some space and try again." * is_full
            problem = Busy if code == sqlite3.SQLITE_BUSY else CtxError
            raise problem(f"Cannot use {self._folder() / self._name}: {error}.{advice}") from error

    def _discard(self) -> None:
        self._disconnect()
        with writing(self._folder()):
            for suffix in ("-wal", "-shm", ""):
                once_closed(partial((self._folder() / f"{self._name}{suffix}").unlink, missing_ok=True))

    def _disconnect(self) -> None:
        if opened := getattr(self._local, "opened", None):
            self._local.opened = None
            with suppress(sqlite3.Error):
                opened.db.close()

    def _is_still_there(self, opened: _Opened) -> bool:
        """`git clean -x` may delete the file under us, or only its companions, which leaves the rest useless."""
        is_intact = True
        if time.monotonic() >= opened.next_check:
            opened.next_check = time.monotonic() + _RECHECK_SECONDS
            is_intact = _companions(opened.path) == opened.companions
        # This is checked last, so that a database which someone has just recreated is not taken for a broken one.
        is_ours = (stamp := file_stamp(opened.path)) is not None and stamp[0] == opened.inode
        if is_ours and not is_intact:
            self._discard()
        return is_ours and is_intact

    def _connection(self, wait: float) -> sqlite3.Connection:
        """Its statements wait this many seconds for another writer."""
        opened: _Opened | None = getattr(self._local, "opened", None)
        if not (opened and self._is_still_there(opened)):
            self._disconnect()
            self._local.opened = opened = self._open()
        opened.wait_at_most(wait_limit(wait))
        return opened.db

    def _open(self) -> _Opened:
        if sqlite3.sqlite_version_info < (3, 35):
            raise CtxError(f"This Python has SQLite {sqlite3.sqlite_version}; install ctx-ls with one that has 3.35.")
        path = self._folder() / self._name
        with writing(path):
            for suffix in ("", "-wal", "-shm", "-journal"):
                if (planted := Path(f"{path}{suffix}")).is_symlink():
                    planted.unlink()
            # Open it only if it is new: closing any descriptor of a file drops this process's locks on it.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE))
            inode = path.stat().st_ino
        db = sqlite3.connect(path, timeout=wait_limit(_BUSY_SECONDS), isolation_level=None)
        try:
            self._prepare(db)
        except (sqlite3.Error, UnicodeDecodeError):
            db.close()
            raise
        return _Opened(db, path, inode, _companions(path), wait_limit(_BUSY_SECONDS))

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute(f"PRAGMA page_size={self._page_bytes}")  # Only a new file heeds this.
        # Switching a fresh file to WAL ignores the busy timeout, so a race to create it needs retries.
        for retries_left in reversed(range(int(wait_limit(4) / 0.02))):
            try:
                db.execute("PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                if not retries_left or error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.02)
        db.execute("PRAGMA synchronous=NORMAL")
        db.execute(f"PRAGMA cache_size=-{_CACHE_KB}")
        # A schema that has only gained tables keeps its file, and what that holds.
        if db.execute("PRAGMA user_version").fetchone()[0] < (size := self._schema.count("CREATE ")):
            db.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version={size}; COMMIT")

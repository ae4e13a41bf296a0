"""Stores the findings of the files on disk, in a database that all processes of a worktree share."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from ctx_ls.findings.model import IS_NEW_IN_ROW, Observed
from ctx_ls.findings.running.duplicates import without_duplicates
from ctx_ls.findings.running.line_tracking import moved
from ctx_ls.store.database import Database
from ctx_ls.store.layout import Layout

RECENT_SECONDS = 1800
FILE_NAME = "findings-2.db"
Kind = Literal["quick", "slow", "added", "forwarded"]
_MAX_LOGGED_FIXES = 200
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files(
    path TEXT PRIMARY KEY, stamp TEXT, text_hash TEXT, conditions TEXT, head TEXT, marks BLOB);
CREATE TABLE IF NOT EXISTS findings(
    checker TEXT, id TEXT, path TEXT, kind TEXT, body TEXT, PRIMARY KEY(checker, id)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS findings_by_path ON findings(path);
CREATE TABLE IF NOT EXISTS forwarded(
    path TEXT, editor TEXT, checker TEXT, id TEXT, body TEXT, PRIMARY KEY(path, editor, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS baselines(
    checker TEXT, scope TEXT, conditions TEXT, kinds TEXT, PRIMARY KEY(checker, scope));
CREATE TABLE IF NOT EXISTS disclosed(id TEXT PRIMARY KEY, level INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS fixed(body TEXT);
CREATE TABLE IF NOT EXISTS changes(path TEXT PRIMARY KEY, time REAL);
CREATE TABLE IF NOT EXISTS generation(one INTEGER PRIMARY KEY, token BLOB);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON findings WHEN new.kind = 'added'
    BEGIN UPDATE generation SET token = randomblob(8); END;
INSERT OR IGNORE INTO generation VALUES (1, randomblob(8))
"""
_ROWS = "SELECT checker, id, path, body FROM findings"
_INSERT = "INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?, ?)"
_INSERT_AT_VERSION = """INSERT OR REPLACE INTO findings SELECT ?1, ?2, ?3, ?4, ?5
    FROM files WHERE path = ?3 AND stamp = ?6 AND marks = ?7"""
_FORWARDED_ROWS = "SELECT checker, id, path, body FROM forwarded"
_IDS = "SELECT id FROM findings UNION SELECT id FROM forwarded"


class Seen(NamedTuple):
    """The inputs of a quick check. Its findings hold while these are unchanged."""

    stamp: str
    text_hash: str
    conditions: str
    head: str


class CheckedFile(NamedTuple):
    seen: Seen
    line_hashes: bytes
    findings: list[Observed]


class Version(NamedTuple):
    stamp: str
    line_hashes: bytes


class FindingsTable:
    def __init__(self, layout: Layout, living_editors: Callable[[], Collection[str]]) -> None:
        self._db = Database(layout.cache, FILE_NAME, _SCHEMA)
        self._living_editors = living_editors
        self._parsed: dict[tuple[str, ...], Observed] = {}

    def generation(self) -> bytes:
        return bytes(self._db.rows("SELECT token FROM generation")[0][0])

    def _change(self, work: Callable[[sqlite3.Connection], object]) -> None:
        def and_renew_generation(db: sqlite3.Connection) -> None:
            work(db)
            db.execute("UPDATE generation SET token = randomblob(8)")

        self._db.transact(and_renew_generation, is_brief=True)

    def seen(self, paths: Collection[str] | None = None) -> dict[str, Seen]:
        """Without `paths`, it covers all files that have findings."""
        flagged = "SELECT path FROM findings UNION SELECT path FROM forwarded"
        wanted = flagged if paths is None else "SELECT value FROM json_each(?)"
        sql = f"SELECT path, stamp, text_hash, conditions, head FROM files WHERE path IN ({wanted})"
        rows = self._db.rows(sql, [] if paths is None else [json.dumps([*paths])])
        return {path: Seen(*rest) for path, *rest in rows}

    def update(self, checked: Mapping[str, CheckedFile | None], changed_at: Mapping[str, float]) -> None:
        """Replaces each file's quick findings, and moves its others; None forgets the file."""

        def work(db: sqlite3.Connection) -> None:
            for path, result in checked.items():
                if result is None:
                    for table in ("findings", "forwarded", "files", "changes"):
                        db.execute(f"DELETE FROM {table} WHERE path = ?", [path])
                    continue
                first_seen = _delete(db, "path = ? AND kind = 'quick'", [path])
                _set_version(db, path, Version(result.seen.stamp, result.line_hashes))
                db.execute(
                    "UPDATE files SET text_hash = ?, conditions = ?, head = ? WHERE path = ?", [*result.seen[1:], path]
                )
                db.executemany(_INSERT, _rows("quick", result.findings, first_seen))
            db.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", changed_at.items())
            db.execute("DELETE FROM changes WHERE time < ?", [time.time() - RECENT_SECONDS])

        if checked or changed_at:
            self._change(work)

    def put(
        self,
        kind: Kind,
        findings: Collection[Observed],
        versions: Mapping[str, Version],
        *,
        scopes: Collection[tuple[str, str]] = (),
        ids: Collection[tuple[str, str]] = (),
    ) -> None:
        """First removes the findings in `scopes` (checker and file or folder) and `ids` (checker and id)."""
        # Other writers wait while `work` runs, so it does as little as it can.
        ready = [] if scopes else _rows(kind, findings, {})
        # One statement locks the file for less time, and is enough for one more finding in an unchanged file.
        is_one_more = kind == "added" and len(ready) == len(versions) == 1 and not ids
        if is_one_more and self._db.try_change(_INSERT_AT_VERSION, [*ready[0], *versions[ready[0][2]]]):
            return

        def work(db: sqlite3.Connection) -> None:
            first_seen: dict[str, str] = {}
            for checker, scope in scopes:
                within = "1" if scope == "." else "(path = ?3 OR (path > ?3 || '/' AND path < ?3 || '0'))"
                values = [checker, kind, *([] if scope == "." else [scope])]
                first_seen |= _delete(db, f"checker = ?1 AND kind = ?2 AND {within}", values)
            for checker_and_id in ids:
                db.execute("DELETE FROM findings WHERE checker = ? AND id = ?", checker_and_id)
            for path, version in versions.items():
                _set_version(db, path, version)
            db.executemany(_INSERT, ready or _rows(kind, findings, first_seen))

        self._change(work)

    def forward(self, editor: str, files: Mapping[str, tuple[Version | None, list[Observed]]]) -> None:
        """Replaces the findings that this editor forwarded for each file."""

        def work(db: sqlite3.Connection) -> None:
            for path, (version, findings) in files.items():
                first_seen = _delete(db, "path = ? AND editor = ?", [path, editor], "forwarded")
                if version:
                    _set_version(db, path, version)
                    _insert_forwarded(db, editor, findings, first_seen)

        if files:
            self._change(work)

    def forget_dead_editors(self) -> None:
        editors = {editor for (editor,) in self._db.rows("SELECT DISTINCT editor FROM forwarded")}
        if editors and (dead := editors.difference(self._living_editors())):
            sql = "DELETE FROM forwarded WHERE editor IN (SELECT value FROM json_each(?))"
            self._change(lambda db: db.execute(sql, [json.dumps([*dead])]))

    def findings(self, *, forwarded: bool = True) -> list[Observed]:
        known = self._parsed
        self._parsed = parsed = {row: known.get(row) or _parse(*row) for row in self._db.rows(_ROWS)}
        return [*parsed.values(), *(self._forwarded() if forwarded else [])]

    def _forwarded(self) -> list[Observed]:
        """Leaves out those that a checker or another editor also reports."""
        self.forget_dead_editors()
        by_file: dict[str, dict[str, Observed]] = {}
        for row in self._db.rows(_FORWARDED_ROWS):
            by_file.setdefault(row[2], {})[row[1]] = _parse(*row)
        return [
            finding
            for path, found in by_file.items()
            for finding in without_duplicates(found.values(), self.of_file(path, "quick", "slow", "added"))
        ]

    def of_file(self, path: str, *kinds: Kind) -> list[Observed]:
        rows = self._db.rows(f"{_ROWS} WHERE path = ? AND instr(?, kind)", [path, " ".join(kinds)])
        rows += self._db.rows(f"{_FORWARDED_ROWS} WHERE path = ?", [path]) if "forwarded" in kinds else []
        return [self._parsed.get(row) or _parse(*row) for row in rows]

    def new_of(self, *kinds: Kind) -> list[Observed]:
        sql = f"{_ROWS} WHERE instr(?, kind) AND json_extract(body, '$[{IS_NEW_IN_ROW}]')"
        own = [self._parsed.get(row) or _parse(*row) for row in self._db.rows(sql, [" ".join(kinds)])]
        return own + ([each for each in self._forwarded() if each.is_new] if "forwarded" in kinds else [])

    def line_hashes(self, path: str) -> bytes | None:
        rows = self._db.rows("SELECT marks FROM files WHERE path = ?", [path])
        return bytes(rows[0][0]) if rows else None

    def sources(self, kind: Kind) -> list[tuple[str, str]]:
        """Returns each pair of checker and file that has findings."""
        return self._db.rows("SELECT DISTINCT checker, path FROM findings WHERE kind = ?", [kind])

    def baseline(self, checker: str, scope: str, conditions: str) -> dict[str, int] | None:
        sql = "SELECT kinds FROM baselines WHERE checker = ? AND scope = ? AND conditions = ?"
        return next((json.loads(kinds) for (kinds,) in self._db.rows(sql, [checker, scope, conditions])), None)

    def keep_baselines(self, checker: str, conditions: str, by_scope: Mapping[str, Mapping[str, int]]) -> None:
        rows = [(checker, scope, conditions, json.dumps(kinds)) for scope, kinds in by_scope.items()]
        self._db.transact(lambda db: db.executemany("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?)", rows))

    def levels(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT * FROM disclosed"))

    def disclose(self, ids: Iterable[str], level: int) -> None:
        def work(db: sqlite3.Connection) -> None:
            db.execute(f"DELETE FROM disclosed WHERE id NOT IN ({_IDS})")
            db.executemany("INSERT OR REPLACE INTO disclosed VALUES (?, ?)", [(id, level) for id in risen])

        lower = f"""SELECT id FROM ({_IDS}) LEFT JOIN disclosed USING (id)
                   WHERE id IN (SELECT value FROM json_each(?)) AND coalesce(level, 0) < ?"""
        if risen := [id for (id,) in self._db.rows(lower, [json.dumps(list(ids)), level])]:
            self._change(work)

    def log_fixes(self, entries: Iterable[Mapping[str, object]]) -> None:
        def work(db: sqlite3.Connection) -> None:
            db.executemany("INSERT INTO fixed VALUES (?)", [(json.dumps(entry),) for entry in entries])
            db.execute("DELETE FROM fixed WHERE rowid <= (SELECT max(rowid) FROM fixed) - ?", [_MAX_LOGGED_FIXES])

        self._change(work)

    def fixes(self) -> list[dict[str, object]]:
        return [json.loads(body) for (body,) in self._db.rows("SELECT body FROM fixed ORDER BY rowid DESC")]

    def recently_changed(self) -> list[str]:
        # One row is faster, because the thread must take the GIL again after each.
        sql = "SELECT json_group_array(path) FROM (SELECT path FROM changes WHERE time >= ? ORDER BY time DESC)"
        return list(json.loads(self._db.rows(sql, [time.time() - RECENT_SECONDS])[0][0]))


def _parse(checker: str, id: str, path: str, body: str) -> Observed:
    return Observed.from_row(json.loads(body), agent=checker, id=id, file=path)


def _delete(db: sqlite3.Connection, where: str, values: list[str], table: str = "findings") -> dict[str, str]:
    """Deletes findings, and returns when each was first seen."""
    return dict(db.execute(f"DELETE FROM {table} WHERE {where} RETURNING id, json_extract(body, '$[0]')", values))


def _rows(kind: str, findings: Iterable[Observed], first_seen: Mapping[str, str]) -> list[tuple[str, ...]]:
    return [(each.agent, each.id, each.file, kind, each.to_row(first_seen.get(each.id))) for each in findings]


def _insert_forwarded(
    db: sqlite3.Connection, editor: str, findings: Iterable[Observed], first_seen: Mapping[str, str]
) -> None:
    rows = [(each.file, editor, each.agent, each.id, each.to_row(first_seen.get(each.id))) for each in findings]
    db.executemany("INSERT OR REPLACE INTO forwarded VALUES (?, ?, ?, ?, ?)", rows)


def _set_version(db: sqlite3.Connection, path: str, version: Version) -> None:
    """Records the file's new version, and moves its findings to their lines in it."""
    row = db.execute("SELECT stamp, marks FROM files WHERE path = ?", [path]).fetchone()
    if row is None:
        db.execute("INSERT INTO files VALUES (?, ?, '', '', '', ?)", [path, *version])
    elif row != version:
        db.execute("UPDATE files SET stamp = ?, marks = ?, conditions = '' WHERE path = ?", [*version, path])
        for kind in ("quick", "slow", "added") if row[1] != version.line_hashes else ():
            rows = db.execute(f"{_ROWS} WHERE path = ? AND kind = ?", [path, kind]).fetchall()
            db.execute("DELETE FROM findings WHERE path = ? AND kind = ?", [path, kind])
            db.executemany(
                _INSERT, _rows(kind, moved([_parse(*each) for each in rows], row[1], version.line_hashes), {})
            )
        for (editor,) in db.execute("SELECT DISTINCT editor FROM forwarded WHERE path = ?", [path]).fetchall():
            rows = db.execute(f"{_FORWARDED_ROWS} WHERE path = ? AND editor = ?", [path, editor]).fetchall()
            db.execute("DELETE FROM forwarded WHERE path = ? AND editor = ?", [path, editor])
            _insert_forwarded(db, editor, moved([_parse(*each) for each in rows], row[1], version.line_hashes), {})

"""Queries the records of the journal, the shared files and transcripts, merged by id and with tombstones applied."""

import json
import math
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import Busy, CtxError, Notices
from ctx_ls.base.progress import ShowProgress, no_progress
from ctx_ls.base.text import file_stamp, without_surrogates
from ctx_ls.store.database import Database
from ctx_ls.store.files import wait_limit
from ctx_ls.store.journal import Journal
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout
from ctx_ls.store.rows import Filters, Intent, RemarkKind, SessionSummary, Stored, StoredEdit, Turn, remark_id
from ctx_ls.store.schema import INDEX_FILE, PAGE_BYTES, SCHEMA
from ctx_ls.store.search import IntentSearch
from ctx_ls.store.sources import JOURNAL, NEVER_READ, TRANSCRIPTS, Source, shared_sources, source_at
from ctx_ls.store.transcripts import TranscriptCache

if TYPE_CHECKING:
    from ctx_ls.store.records import Record

# A file rewritten in place leaves its folder's stamp alone, so quick checks only count for this long.
_QUICK_CHECK_SECONDS = 30
_HOVER_BYTES, _HOOK_BYTES = 500_000, 1_000_000
# This is about a second's work. A process that has not read the index yet has nothing to show, so it waits as long.
_STEP_BYTES = 12_000_000
_TURN = "intents.rowid, json_extract(view, '$.session'), time, json_array_length(view, '$.files')"
_IS_SHARED = f"source != '{JOURNAL}' AND source NOT GLOB '{TRANSCRIPTS}/*'"
_EACH = "(SELECT value FROM json_each(?))"


class IndexUnfinished(Busy):
    """The index needs more work than the caller may wait for."""


class Index:
    def __init__(self, layout: Layout, notice: Notices) -> None:
        self.journal = Journal(layout)
        self.show_progress: ShowProgress = no_progress
        self.was_left_behind = False
        """Whether IndexUnfinished was raised, so that another process should finish the index."""
        self._layout = layout
        self._notice = notice
        self.transcripts = TranscriptCache(layout)
        refill = partial(self.refresh, thorough=True)
        self._db = Database(self.transcripts.index_folder, INDEX_FILE, SCHEMA, refill, PAGE_BYTES)
        self._checked: tuple[object, float] = (None, 0)
        self._skipped_state: object = None
        self._listed: tuple[object, float, list[Source]] = (None, 0, [])

    def generation(self) -> bytes:
        """Returns a token that changes whenever any process changes the index."""
        return bytes(self._db.rows("SELECT token FROM generation")[0][0])

    def refresh(self, *, thorough: bool = False, parsed: Mapping[str, "Record"] | None = None) -> None:
        """Returns only when the index is whole. Under `limited_waits`, much work raises IndexUnfinished instead."""
        stamp = self._stamp()
        if not thorough and self._is_checked((stamp, self.generation())):
            return
        if (backlog := self._backlog(afresh=thorough)) is not None:
            if parsed:
                self._db.transact_in_bulk(partial(self._step, math.inf, parsed))
            elif wait_limit(math.inf) < math.inf and backlog > self._most_in_haste():
                self.was_left_behind = True
                raise IndexUnfinished("The history is still being indexed; try again in a moment.")
            else:
                self._ingest(backlog)
        self._checked = ((stamp, self.generation()), self._listed[1])

    def _most_in_haste(self) -> int:
        if self._layout.writable:
            return _HOOK_BYTES
        # No other process can build a temporary index, and capture needs the journal's part of it.
        return _STEP_BYTES + sum(each.size for each in source_at(JOURNAL, self.journal.path))

    def _ingest(self, backlog: float) -> None:
        """Each step is kept, and any process may make the next, so no work is lost or done twice."""
        is_huge = backlog > _STEP_BYTES
        most = _STEP_BYTES if is_huge else math.inf
        with self.show_progress("Indexing the history") if is_huge else nullcontext():
            while not self._db.transact_in_bulk(partial(self._step, most, {}), is_huge=is_huge):
                # Ids are random, so each commit writes most pages of their indexes again.
                most = min(2 * most, 4 * _STEP_BYTES)
        if is_huge:
            self._db.empty_log()

    def _step(self, most_bytes: float, parsed: Mapping[str, "Record"], db: sqlite3.Connection) -> bool:
        from ctx_ls.store.ingest import Ingest

        # List the files again: another process may have changed them while we waited for the database.
        return Ingest(db, self._notice, parsed, most_bytes).step(self._sources(afresh=False))

    def refresh_if_quick(self) -> None:
        """Refreshes only if that is quick enough for a hover. A large backlog is left to the worker."""
        state = (self._stamp(), self.generation())
        if state == self._skipped_state or self._is_checked(state):
            return
        most = _STEP_BYTES if self._checked[0] is None else _HOVER_BYTES
        if self._checked[0] != state and self._is_lasting and (self._backlog(afresh=False) or 0) > most:
            self._skipped_state = state
        else:
            self.refresh()

    @property
    def _is_lasting(self) -> bool:
        return self.transcripts.holds_index or self._layout.writable

    def is_far_behind(self) -> bool:
        """Tells whether a refresh would take seconds, as in a fresh clone of a long history."""
        is_current = self._checked[0] == (self._stamp(), self.generation())
        return not is_current and (self._backlog(afresh=False) or 0) > _STEP_BYTES

    def _backlog(self, *, afresh: bool) -> float | None:
        """Estimates the bytes to read or to forget. It is None for a whole index, and infinite amid a long build."""
        rows = self._db.read_at_once(partial(_unless_unfinished, "SELECT * FROM sources", ()))
        if rows is None:
            return math.inf
        known, amounts = {name: (stamp, done) for name, stamp, done in rows}, []
        for source in self._sources(afresh=afresh):
            stamp, done = known.pop(source.name, NEVER_READ)
            if stamp != source.stamp:
                amounts.append(source.unpacked_size + (-done if source.continues(stamp, done) else done))
        amounts += [done for _, done in known.values()]
        return sum(amounts) if amounts else None

    def _of_whole(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Returns rows that decide what is stored, published or deleted, so never from a half-built index."""
        while (rows := self._db.read_at_once(partial(_unless_unfinished, sql, values))) is None:
            self.refresh(thorough=True)
        return rows

    def _is_checked(self, state: object) -> bool:
        return self._checked[0] == state and time.monotonic() < self._checked[1]

    def _stamp(self) -> object:
        return file_stamp(self.journal.path), self._folder_stamps()

    def _folder_stamps(self) -> list[tuple[int, int, int] | None]:
        shared = (f"{self._layout.root}/{folder}" for folder in (INTENTS, ARCHIVE))
        return [*map(file_stamp, shared), file_stamp(self.transcripts.records)]

    def _sources(self, *, afresh: bool) -> list[Source]:
        folders, listed = self._folder_stamps(), self._listed
        if afresh or folders != listed[0] or time.monotonic() >= listed[1]:
            # A folder changed within one tick of the file system's clock may change again under the same stamp.
            settled = all(not folder or abs(time.time_ns() - folder[2]) > 50_000_000 for folder in folders)
            until = time.monotonic() + _QUICK_CHECK_SECONDS * settled
            sources = shared_sources(self._layout, self._notice) + (self.transcripts.sources() if folders[-1] else [])
            self._listed = listed = (folders, until, sources)
        return [*source_at(JOURNAL, self.journal.path), *listed[2]]

    def rebuild(self) -> None:
        """This is one transaction, so readers have the old index until the new one is whole."""

        def work(db: sqlite3.Connection) -> None:
            for table in ("sources", "places", "intents", "words", "lines", "waiting"):
                db.execute(f"DELETE FROM {table}")
            db.execute("DELETE FROM records WHERE type != 'tombstone'")
            self._step(math.inf, {}, db)
            db.execute("INSERT INTO words(words) VALUES ('rebuild')")

        size = sum(source.unpacked_size for source in self._sources(afresh=True))
        self._db.transact_in_bulk(work, is_huge=size > _STEP_BYTES)
        self._db.compact()

    def unjournalled(self, records: Iterable["Record"]) -> list["Record"]:
        fresh: dict[str, Record] = {}
        for record in records:
            fresh.setdefault(record.id, record)
        if fresh:
            self.refresh()
            journalled = f"SELECT record FROM places WHERE source = '{JOURNAL}' AND record IN {_EACH}"
            for (known,) in self._of_whole(journalled, [_array(fresh)]):
                del fresh[known]
        return list(fresh.values())

    def add(self, records: Collection["Record"]) -> list["Record"]:
        """Journals the records that are new and not redacted, and returns them."""
        if not records:
            return []
        self.refresh()  # A long build must not hold the journal's lock.
        with self.journal.lock():
            fresh = self.unjournalled(records)
            redacted = self.redacted()
            added = [
                record.model_copy(update={"request": None, "request_from": None, "plan": False})
                if getattr(record, "request_from", None) in redacted
                else record
                for record in fresh
                if record.intent_id not in redacted or record.type == "tombstone"
            ]
            lines = {record.line(): record for record in added}
            self.journal.append(lines)
        self.refresh(parsed=lines)
        return added

    def keep_tombstones(self) -> set[str]:
        """Copies other people's tombstones to the journal, so that they hold on every branch.

        Returns the redacted intents whose text the journal still holds.
        """
        unjournalled = f"""SELECT body FROM records WHERE type = 'tombstone'
                       AND NOT EXISTS (SELECT 1 FROM places WHERE record = id AND source = '{JOURNAL}')"""
        if not os.access(self.journal.path.parent.parent, os.W_OK):
            return set()
        if self._of_whole(unjournalled):
            with self.journal.lock():
                self.refresh()
                self.journal.append(body for (body,) in self._of_whole(unjournalled))
        held = f"""SELECT intent FROM records WHERE type = 'tombstone'
                   AND EXISTS (SELECT 1 FROM places WHERE record = intent AND source = '{JOURNAL}')"""
        return {intent for (intent,) in self._of_whole(held)}

    def redacted(self) -> set[str]:
        return {intent for (intent,) in self._of_whole("SELECT intent FROM records WHERE type = 'tombstone'")}

    def intents(self, ids: Collection[str]) -> dict[str, Intent]:
        rows = self._db.rows(f"SELECT id, view FROM intents WHERE id IN {_EACH}", [_array(ids)])
        return {id: Intent.from_view(view) for id, view in rows}

    def has_prefix(self, prefix: str) -> bool:
        """Tells whether any intent's id, redacted or not, begins with this."""
        self.refresh()
        sql = "SELECT 1 FROM records WHERE intent >= ?1 AND intent < ?1 || '~' LIMIT 1"
        return len(prefix) >= 4 and bool(self._db.rows(sql, [without_surrogates(prefix.lower())]))

    def with_prefix(self, prefix: str, filters: Filters) -> list[Intent]:
        where, values = filters.sql()
        sql = f"SELECT view FROM intents WHERE id >= ? AND id < ? AND {where} ORDER BY time DESC"
        return list(map(Intent.from_view, self._db.column(sql, [prefix.lower(), f"{prefix.lower()}~", *values])))

    def resolve(self, prefix: str) -> str:
        """Returns the id of the one intent, redacted or not, that has this prefix."""
        sql = "SELECT DISTINCT intent FROM records WHERE intent >= ?1 AND intent < ?1 || '~' LIMIT 2"
        rows = self._of_whole(sql, [without_surrogates(prefix.lower())])
        if len(prefix) < 4 or len(rows) > 1:
            raise CtxError(f"{prefix!r} could mean several intents; give more of the id.")
        if not rows:
            raise CtxError(f"No intent has the id {prefix!r}; `ctx log` and `ctx search` show ids.")
        return str(rows[0][0])

    def log(self, filters: Filters, limit: int) -> list[Intent]:
        where, values = filters.sql()
        rows = self._db.rows(f"SELECT view FROM intents WHERE {where} ORDER BY time DESC, id LIMIT ?", [*values, limit])
        return [Intent.from_view(view) for (view,) in rows]

    def search(self, query: str, filters: Filters, limit: int) -> list[Intent]:
        best = IntentSearch(self._db, query, filters, limit).rows()
        views = self.views(best)
        return [Intent.from_view(views[row]) for row in best if row in views]

    def documents_with(self, phrase: str, most: int) -> list[int]:
        """Returns the rows of the latest intents that match an FTS5 phrase."""
        sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
        return self._db.column(sql, [phrase, most])

    def at_rows(self, rows: Collection[int]) -> dict[int, tuple[str, float, int]]:
        """Returns the session, time and size of the intent in each row."""
        sql = "SELECT rowid, json_extract(view, '$.session'), time, length(view) FROM intents"
        return {row[0]: row[1:] for row in self._db.rows(f"{sql} WHERE rowid IN {_EACH}", [_array(rows)])}

    def extents(self, sessions: Collection[str], until: float) -> dict[str, SessionSummary]:
        """Summarises each session's turns before `until`."""
        sql = f"""SELECT json_extract(view, '$.session'), count(*), max(time), branch FROM intents
                  WHERE json_extract(view, '$.session') IN {_EACH} AND +time < ? GROUP BY 1"""
        return {row[0]: SessionSummary(*row[1:]) for row in self._db.rows(sql, [_array(sessions), until])}

    def own_last_edit(self, branch: str | None, since: float, until: float) -> list[Turn]:
        """Returns the journal's latest intent that changed files, if there is one."""
        sql = f"""SELECT {_TURN} FROM intents JOIN places ON record = id AND source = '{JOURNAL}'
                  WHERE time >= ? AND time < ? AND coalesce(branch = ?, 1) AND json_array_length(view, '$.files')
                  ORDER BY time DESC LIMIT 1"""
        return [Turn(*row) for row in self._db.rows(sql, [since, until, branch])]

    def latest_on(self, branch: str, since: float, until: float, among: int) -> list[Turn]:
        """Looks for a branch's intents in the period's latest `among` intents."""
        sql = f"""SELECT {_TURN} FROM intents WHERE branch = ? AND rowid IN
                     (SELECT rowid FROM intents WHERE time >= ? AND time < ? ORDER BY time DESC LIMIT ?)"""
        return [Turn(*row) for row in self._db.rows(sql, [branch, since, until, among])]

    def latest_times(self, until: float, most: int) -> list[float]:
        sql = "SELECT time FROM intents WHERE time < ? ORDER BY time DESC LIMIT ?"
        return self._db.column(sql, [until, most])

    def views(self, rows: Collection[int]) -> dict[int, str]:
        return dict(self._db.rows(f"SELECT rowid, view FROM intents WHERE rowid IN {_EACH}", [_array(rows)]))

    def edits(self, path: str) -> list[StoredEdit]:
        """Returns the oldest first."""
        sql = """SELECT body FROM records JOIN intents ON intents.id = intent
               WHERE path = ? ORDER BY records.time, records.rowid"""
        return list(map(StoredEdit.of, self._db.column(sql, [without_surrogates(path)])))

    def edited_paths(self) -> list[str]:
        return self._db.column("SELECT DISTINCT path FROM records WHERE path IS NOT NULL")

    def edits_of(self, intent: str) -> list[StoredEdit]:
        rows = self._db.rows("SELECT body FROM records WHERE intent = ? AND path IS NOT NULL", [intent])
        return [StoredEdit.of(body) for (body,) in rows]

    def remark(self, kind: RemarkKind, edit: str) -> tuple[str, str] | None:
        """Returns the text of a remark about an edit, and the intent that it belongs to."""
        record = self.record(remark_id(kind, edit))
        return (record["text"], record["intent"]) if isinstance(record.get("text"), str) else None

    def before(self, intent: Intent, most: int) -> list[Intent]:
        """Returns the turns of the same conversation that came before an intent, the latest first."""
        sql = "SELECT view FROM intents WHERE json_extract(view, '$.session') = ? AND +time < ? ORDER BY +time DESC"
        views = self._db.column(f"{sql} LIMIT ?", [intent.session, from_iso(intent.timestamp), most])
        return list(map(Intent.from_view, views))

    def versions(self) -> dict[str, str]:
        """Returns, for each intent, a value that changes whenever it gains or loses a record."""
        sql = "SELECT id, length(view) || ' ' || (SELECT count(*) FROM records WHERE intent = intents.id) FROM intents"
        return dict(self._db.rows(sql))

    def replies(self, intent: str) -> list[str]:
        """Returns the agent's words in one turn, the oldest first."""
        sql = "SELECT json_extract(body, '$.text') FROM records WHERE intent = ? AND type = 'reply' ORDER BY time"
        return [*filter(None, dict.fromkeys(self._db.column(sql, [intent])))]

    def editing(self, paths: Collection[str], since: float, until: float, most: int) -> list[str]:
        """Returns the intents that edited most of these files in a period."""
        sql = f"""SELECT intent FROM records WHERE path IN {_EACH} AND time BETWEEN ? AND ?
                  GROUP BY intent ORDER BY count(DISTINCT path) DESC, max(time) DESC LIMIT ?"""
        return self._db.column(sql, [_array(paths), since, until, most])

    def verdicts_on(self, intent: str, since: float) -> list[str]:
        """Returns the ids of the facts that give an intent a reason, or an outcome with its evidence."""
        sql = """SELECT id FROM records WHERE intent = ? AND type = 'fact' AND time >= ?
                 AND coalesce(json_extract(body, '$.reason'), json_extract(body, '$.outcome_reason')) IS NOT NULL"""
        return self._db.column(sql, [intent, since])

    def session(self, id: str) -> list[Intent]:
        """Returns the oldest first."""
        rows = self._db.rows("SELECT view FROM intents WHERE json_extract(view, '$.session') = ? ORDER BY time", [id])
        return [Intent.from_view(view) for (view,) in rows]

    def older_than(self, moment: float, *, shared: bool) -> set[str]:
        """Looks only in the journal, unless `shared` is set."""
        sql = f"""SELECT id FROM intents JOIN places ON record = id
                  WHERE time < ? AND (source = '{JOURNAL}' OR ? AND {_IS_SHARED})"""
        return {id for (id,) in self._of_whole(sql, [moment, shared])}

    def totals(self) -> dict[str, int]:
        return {table: self._db.rows(f"SELECT count(*) FROM {table}")[0][0] for table in ("intents", "sources")}

    def paths_holding(self, line_hashes: Collection[int]) -> list[tuple[int, str]]:
        return self._db.rows(f"SELECT hash, path FROM lines WHERE hash IN {_EACH}", [_array(line_hashes)])

    def unshared(self) -> list[Stored]:
        """Returns the journal records that no shared file holds, except turns that changed no file."""
        rows = self._of_whole(
            f"""SELECT id, type, intent, path, privacy, body FROM records AS r WHERE id IN
                    (SELECT record FROM places AS own WHERE source = '{JOURNAL}'
                     AND NOT EXISTS (SELECT 1 FROM places WHERE record = own.record AND {_IS_SHARED}))
                AND (type = 'tombstone' OR EXISTS (SELECT 1 FROM intents WHERE id = r.intent
                    AND (agent = 'manual' OR json_array_length(view, '$.files')))
                    OR type = 'correction'
                    AND EXISTS (SELECT 1 FROM places WHERE record = r.intent AND {_IS_SHARED}))
                AND type != 'withdrawn' AND NOT (type = 'reply' AND privacy = 'local_only')
                ORDER BY time, rowid"""
        )
        return [Stored(*row) for row in rows]

    def records_of(self, intents: Collection[str]) -> list[Stored]:
        """Returns the oldest first, without replies."""
        sql = f"""SELECT id, type, intent, path, privacy, body FROM records
                  WHERE intent IN {_EACH} AND type NOT IN ('reply', 'withdrawn') ORDER BY time, rowid"""
        return [Stored(*row) for row in self._db.rows(sql, [_array(intents)])]

    def own_intents(self) -> Iterator[dict[str, Any]]:
        """Yields the journal's intents as records."""
        sql = f"SELECT body FROM intents JOIN records USING (id) JOIN places ON record = id AND source = '{JOURNAL}'"
        return (json.loads(body) for (body,) in self._of_whole(sql))

    def sources_of(self, record_ids: Collection[str]) -> dict[str, list[str]]:
        """Returns the shared files that hold each of these records."""
        found: dict[str, list[str]] = {}
        sql = f"SELECT record, source FROM places WHERE {_IS_SHARED} AND record IN {_EACH}"
        for record, source in self._db.rows(sql, [_array(record_ids)]):
            found.setdefault(record, []).append(source)
        return found

    def in_transcripts(self, record_ids: Collection[str]) -> bool:
        sql = f"SELECT 1 FROM places WHERE source GLOB '{TRANSCRIPTS}/*' AND record IN {_EACH}"
        return bool(self._db.rows(sql, [_array(record_ids)]))

    def record(self, id: str) -> dict[str, Any]:
        rows = self._db.rows("SELECT body FROM records WHERE id = ?", [id])
        return json.loads(rows[0][0]) if rows else {}


def _unless_unfinished(sql: str, values: Sequence[object], db: sqlite3.Connection) -> list[Any] | None:
    return None if db.execute("SELECT 1 FROM waiting").fetchone() else db.execute(sql, values).fetchall()


def _array(values: Iterable[object]) -> str:
    return json.dumps(list(values))

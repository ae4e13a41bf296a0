"""Keeps the index in step with the journal, the shared files and transcripts, and adds new records."""

import math
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from ctx_ls.base.errors import Busy, Notices
from ctx_ls.base.progress import ShowProgress, no_progress
from ctx_ls.base.text import file_stamp
from ctx_ls.store.database import EACH, Database, as_array
from ctx_ls.store.files import wait_limit
from ctx_ls.store.journal import Journal
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout
from ctx_ls.store.schema import INDEX_FILE, PAGE_BYTES, SCHEMA
from ctx_ls.store.sources import JOURNAL, NEVER_READ, Source, shared_sources, source_at
from ctx_ls.store.transcripts import TranscriptCache

if TYPE_CHECKING:
    from ctx_ls.store.records import Record

# A file rewritten in place leaves its folder's stamp alone, so quick checks only count for this long.
_QUICK_CHECK_SECONDS = 30
_HOVER_BYTES, _HOOK_BYTES = 500_000, 1_000_000
# This is about a second's work. A process that has not read the index yet has nothing to show, so it waits as long.
_STEP_BYTES = 12_000_000


class IndexUnfinished(Busy):
    """The index needs more work than the caller may wait for."""


class IndexUpkeep:
    """The writing half of `Index`, which adds the queries."""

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
            journalled = f"SELECT record FROM places WHERE source = '{JOURNAL}' AND record IN {EACH}"
            for (known,) in self._of_whole(journalled, [as_array(fresh)]):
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


def _unless_unfinished(sql: str, values: Sequence[object], db: sqlite3.Connection) -> list[Any] | None:
    return None if db.execute("SELECT 1 FROM waiting").fetchone() else db.execute(sql, values).fetchall()

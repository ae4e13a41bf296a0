"""Brings the index up to date with the journal and the shared files, in steps that are each committed.

All records are read before any new intent is shown, since the last file may hold its tombstone. The intents then
appear the latest first. The table `waiting` has a row for as long as a step remains.
"""

import json
import math
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from operator import itemgetter

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import count, decode
from ctx_ls.store import hunks
from ctx_ls.store.database import insert_many
from ctx_ls.store.folding import fold
from ctx_ls.store.records import EditRecord, NewerFormat, Record, parse_record
from ctx_ls.store.sources import JOURNAL, MAX_SHARED_BYTES, NEVER_READ, TRANSCRIPTS, Source, open_source, too_large

MAX_RECORD_BYTES = 8_000_000
# Forgetting a record takes about as long as reading this much.
_FORGETTING_BYTES = 200
_INTENTS_A_STEP = 10_000
_BUFFERED_BYTES = 1_000_000
# A transcript may hold a turn that we have captured too. Ours wins, because it says whether the turn may be shared.
_SUPERSEDE = f"""UPDATE records SET time = ?4, privacy = ?6, body = ?7 WHERE id = ?1 AND type = ?2 AND body != '{{}}'
    AND ?8 NOT GLOB '{TRANSCRIPTS}/*'
    AND NOT EXISTS (SELECT 1 FROM places WHERE record = ?1 AND source NOT GLOB '{TRANSCRIPTS}/*')"""


class Ingest:
    def __init__(self, db: sqlite3.Connection, notice: Notices, parsed: Mapping[str, Record], most: float) -> None:
        """`parsed` holds records that this process has just written, by their lines. A step reads `most` bytes."""
        self._db = db
        self._parsed = parsed
        self._notice = notice
        self._most = self._room = most
        self._touched: dict[str, None] = {}
        """These are in the order of their records, in which they are quickest to look up."""
        self._records: list[tuple[object, ...]] = []
        self._places: list[tuple[str, str]] = []
        self._hashes: dict[str, set[int]] = {}
        self._buffered = 0
        transcript = f"SELECT 1 FROM sources WHERE name GLOB '{TRANSCRIPTS}/*'"
        self._has_transcripts = db.execute(transcript).fetchone() is not None

    def step(self, sources: list[Source]) -> bool:
        """Returns True if the index is whole afterwards."""
        self._db.execute("UPDATE generation SET token = randomblob(8)")
        is_read = self._read_changes(sources)
        self._flush()
        self._hide_redacted()
        if not is_read:
            self._db.execute("INSERT INTO waiting VALUES (NULL, ?)", [json.dumps([*self._touched])])
            return False
        self._line_up()
        latest = "DELETE FROM waiting WHERE rowid = (SELECT max(rowid) FROM waiting) RETURNING first_row, intents"
        for first_row, intents in self._db.execute(latest).fetchall():
            fold(self._db, json.loads(intents), first_row)
        return self._db.execute("SELECT 1 FROM waiting").fetchone() is None

    def _hide_redacted(self) -> None:
        """A redaction does not wait for its turn. It also empties the requests that quote it."""
        tombstones = self._db.execute("SELECT DISTINCT intent FROM records WHERE type = 'tombstone'")
        redacted = [intent for (intent,) in tombstones if intent in self._touched]
        quoting = "SELECT id FROM intents WHERE request_from IN (SELECT value FROM json_each(?)) ORDER BY time"
        quoted_in = [intent for (intent,) in self._db.execute(quoting, [json.dumps(redacted)])]
        fold(self._db, [*dict.fromkeys(redacted + quoted_in)])

    def _line_up(self) -> None:
        """Gives the changed intents rows in order of time, so that a search which stops early has seen the latest."""
        # A step without a limit is the last, so it also takes those that have their rows already.
        earlier = "DELETE FROM waiting WHERE first_row IS NULL OR ? RETURNING intents"
        for (intents,) in self._db.execute(earlier, [self._most == math.inf]).fetchall():
            self._touched |= dict.fromkeys(json.loads(intents))
        by_time = "SELECT value FROM json_each(?) LEFT JOIN records ON records.id = value ORDER BY time"
        ordered = [intent for (intent,) in self._db.execute(by_time, [json.dumps([*self._touched])])]
        (first,) = self._db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM intents").fetchone()
        size = len(ordered) + 1 if self._most == math.inf else _INTENTS_A_STEP
        for end in reversed(range(len(ordered), 0, -size)):
            start = max(0, end - size)
            self._db.execute("INSERT INTO waiting VALUES (?, ?)", [first + start, json.dumps(ordered[start:end])])

    def _read_changes(self, sources: list[Source]) -> bool:
        """Returns False if the step is full before all are read."""
        known = {name: (stamp, done) for name, stamp, done in self._db.execute("SELECT * FROM sources")}
        for name in known.keys() - {source.name for source in sources}:
            if self._room <= 0:
                return False
            self._forget(name)
        for source in sources:
            stamp, done = known.get(source.name, NEVER_READ)
            if stamp == source.stamp:
                continue
            if self._room <= 0:
                return False
            if source.name in known and not source.continues(stamp, done):
                self._forget(source.name)
                # What may be published is read from the journal's records, so none of them may ever be missing.
                done, self._room = 0, math.inf if source.name == JOURNAL else self._room
            if not self._read(source, done):
                return False
        return True

    def _forget(self, name: str) -> None:
        self._flush()
        # A tombstone outlives its file: an older branch must not bring the text back.
        only_here = self._db.execute(
            """SELECT id, intent FROM places here JOIN records ON id = record WHERE source = ?1 AND type != 'tombstone'
               AND NOT EXISTS (SELECT 1 FROM places WHERE record = here.record AND source != ?1)""",
            [name],
        ).fetchall()
        self._db.executemany("DELETE FROM records WHERE id = ?", [row[:1] for row in only_here])
        self._room -= self._db.execute("DELETE FROM places WHERE source = ?", [name]).rowcount * _FORGETTING_BYTES
        self._db.execute("DELETE FROM sources WHERE name = ?", [name])
        self._touched |= {intent: None for _, intent in only_here}

    def _read(self, source: Source, done: int) -> bool:
        """Returns False if the step is full before the file's end."""
        damaged, is_whole = 0, True
        try:
            for line, offset in _lines(source, done):
                if self._room <= 0:
                    is_whole = False
                    break
                self._room -= offset - done
                done = offset
                try:
                    self._add(source.name, line)
                except NewerFormat:
                    self._notice("Some records were written by a newer ctx-ls; upgrade to see them.")
                except (ValueError, RecursionError):
                    damaged += 1
        except FileNotFoundError:
            return True  # It was replaced after we listed it. The next refresh reads the new file.
        except (OSError, EOFError, zlib.error) as error:
            self._notice(f"Cannot read all of {source.name}: {error}.")
        if damaged:
            name = source.path if source.name == JOURNAL else source.name
            self._notice(f"Skipped {count(damaged, 'damaged line')} in {name}; the other records were read.")
        stamp = source.stamp if is_whole else source.unfinished_stamp
        self._db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", [source.name, stamp, done])
        return is_whole

    def _add(self, source: str, line: str) -> None:
        record, path = self._parsed.get(line) or parse_record(line), None
        if isinstance(record, EditRecord):
            path = record.path
            self._hashes.setdefault(path, set()).update(_lookup_hashes(record))
        row = (record.id, record.type, record.intent_id, record.time, path, record.privacy, line)
        if self._has_transcripts and self._db.execute(_SUPERSEDE, [*row, source]).rowcount:
            self._touched[record.intent_id] = None
            self._db.execute("INSERT OR IGNORE INTO places VALUES (?, ?)", [record.id, source])
        self._records.append(row)
        self._places.append((record.id, source))
        self._buffered += len(line)
        if self._buffered > _BUFFERED_BYTES:
            self._flush()

    def _flush(self) -> None:
        if not self._records:
            return
        db = self._db
        (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM records").fetchone()
        insert_many(db, "INSERT OR IGNORE INTO records", self._records)
        self._touched.update(db.execute("SELECT intent, NULL FROM records WHERE rowid > ?", [last]))
        insert_many(db, "INSERT OR IGNORE INTO places", self._places)
        by_path = [(path, str([*hashes])) for path, hashes in self._hashes.items()]
        db.executemany("INSERT OR IGNORE INTO lines SELECT value, ? FROM json_each(?)", by_path)
        self._records, self._places, self._hashes, self._buffered = [], [], {}, 0


def _lines(source: Source, done: int) -> Iterator[tuple[str, int]]:
    """Yields each line that is not blank, and the offset after it."""
    is_journal = source.name == JOURNAL
    with open_source(source.path) as file:
        file.seek(done)
        while raw := file.readline(MAX_RECORD_BYTES):
            if is_journal and not raw.endswith(b"\n") and len(raw) < MAX_RECORD_BYTES:
                return  # The writer has not finished this line.
            done += len(raw)
            if done > MAX_SHARED_BYTES and not is_journal:
                raise too_large()
            # Looking for a byte order mark would take longer than the decoding.
            if line := (raw.decode(errors="replace") if raw.startswith(b"{") else decode(raw)).strip():
                yield line, done


def _lookup_hashes(edit: EditRecord) -> set[int]:
    """Returns the hashes of the lines by which this edit can be found in another file."""
    hashes: set[int] = set()
    for hunk in edit.hunks:
        segments = sorted(hunks.segments_in(hunk), key=itemgetter(1), reverse=True)
        hashes.update([hashed for hashed, size, added in segments if added and size >= 4])
        hashes.update([hashed for hashed, _, _ in segments[:2]])
    return hashes

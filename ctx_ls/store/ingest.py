"""Brings the index up to date with the journal and the shared files."""

import json
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import count, decode, without_surrogates
from ctx_ls.store import hunks
from ctx_ls.store.records import WORDS, EditRecord, NewerFormat, Record, context_in, parse_record
from ctx_ls.store.sources import JOURNAL, MAX_SHARED_BYTES, NEVER_READ, TRANSCRIPTS, Source, open_source, too_large
from ctx_ls.store.words import searchable

MAX_RECORD_BYTES = 8_000_000
# A transcript may hold a turn that we have captured too. Ours wins, because it says whether the turn may be shared.
_SUPERSEDE = f"""UPDATE records SET time = ?4, privacy = ?6, body = ?7 WHERE id = ?1 AND type = ?2 AND body != '{{}}'
    AND ?8 NOT GLOB '{TRANSCRIPTS}/*'
    AND NOT EXISTS (SELECT 1 FROM places WHERE record = ?1 AND source NOT GLOB '{TRANSCRIPTS}/*')"""
_ID = re.compile(r'"id":"(\w+)"')


class Ingest:
    def __init__(self, db: sqlite3.Connection, notice: Notices, parsed: Mapping[str, Record]) -> None:
        """`parsed` holds records that this process has just written, by their lines."""
        self._db = db
        self._parsed = parsed
        self._notice = notice
        self._touched: set[str] = set()

    def run(self, sources: list[Source]) -> None:
        known = {name: (stamp, done) for name, stamp, done in self._db.execute("SELECT * FROM sources")}
        for name in known.keys() - {source.name for source in sources}:
            self._forget(name)
        for source in sources:
            stamp, done = known.get(source.name, NEVER_READ)
            if stamp == source.stamp:
                continue
            if not source.continues(stamp, done):
                self._forget(source.name)
                done = 0
            self._read(source, done)
        for intent in list(self._touched):
            if self._is_redacted(intent):
                quoting = self._db.execute("SELECT id FROM intents WHERE request_from = ?", [intent])
                self._touched.update(row[0] for row in quoting)
        # Insert in order of time, so that a search which stops early has seen the latest.
        by_time = "SELECT value FROM json_each(?) LEFT JOIN records ON records.id = value ORDER BY time"
        for (intent,) in self._db.execute(by_time, [json.dumps([*self._touched])]).fetchall():
            self._summarise(intent)
        self._db.execute("UPDATE generation SET token = randomblob(8)")

    def _forget(self, name: str) -> None:
        # A tombstone outlives its file: an older branch must not bring the text back.
        only_here = self._db.execute(
            """SELECT id, intent FROM places here JOIN records ON id = record WHERE source = ?1 AND type != 'tombstone'
               AND NOT EXISTS (SELECT 1 FROM places WHERE record = here.record AND source != ?1)""",
            [name],
        ).fetchall()
        self._db.executemany("DELETE FROM records WHERE id = ?", [row[:1] for row in only_here])
        self._db.execute("DELETE FROM places WHERE source = ?", [name])
        self._db.execute("DELETE FROM sources WHERE name = ?", [name])
        self._touched.update(intent for _, intent in only_here)

    def _read(self, source: Source, done: int) -> None:
        damaged = 0
        try:
            for line, offset in _lines(source, done):
                done = offset
                try:
                    self._add(source.name, line)
                except NewerFormat:
                    self._notice("Some records were written by a newer ctx-ls; upgrade to see them.")
                except (ValueError, RecursionError):
                    damaged += 1
        except FileNotFoundError:
            return  # It was replaced after we listed it. The next refresh reads the new file.
        except (OSError, EOFError, zlib.error) as error:
            self._notice(f"Cannot read all of {source.name}: {error}.")
        if damaged:
            name = source.path if source.name == JOURNAL else source.name
            self._notice(f"Skipped {count(damaged, 'damaged line')} in {name}; the other records were read.")
        self._db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", [source.name, source.stamp, done])

    def _add(self, source: str, line: str) -> None:
        # Most shared lines are copies of the journal's, and need no second parsing.
        id = named[1] if (named := _ID.search(line, 0, 200)) else None
        if record := self._parsed.get(line):
            id = self._insert(record, line, source)
        elif not self._db.execute("SELECT 1 FROM records WHERE id = ? AND body = ?", [id, line]).fetchone():
            id = self._insert(parse_record(line), line, source)
        self._db.execute("INSERT OR IGNORE INTO places VALUES (?, ?)", [id, source])

    def _insert(self, record: Record, line: str, source: str) -> str:
        path, hashes = (record.path, _lookup_hashes(record)) if isinstance(record, EditRecord) else (None, set())
        row = [record.id, record.type, record.intent_id, record.time, path, record.privacy, line]
        is_new = self._db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", row).rowcount
        if is_new or self._db.execute(_SUPERSEDE, [*row, source]).rowcount:
            self._touched.add(record.intent_id)
            self._db.execute("INSERT OR IGNORE INTO lines SELECT value, ? FROM json_each(?)", [path, str([*hashes])])
        return record.id

    def _is_redacted(self, intent: str) -> bool:
        found = self._db.execute("SELECT 1 FROM records WHERE intent = ? AND type = 'tombstone'", [intent])
        return found.fetchone() is not None

    def _records_of(self, intent: str) -> dict[str, list[Any]]:
        by_type: dict[str, list[Any]] = defaultdict(list)
        sql = "SELECT type, time, path, iif(type = 'edit', '', body) FROM records WHERE intent = ? ORDER BY time, id"
        for kind, *row in self._db.execute(sql, [intent]):
            by_type[kind].append(row)
        return by_type

    def _corrected(self, intent: str, record: dict[str, Any], corrections: list[dict[str, Any]]) -> dict[str, Any]:
        """Mends the index's own copies, so that what is published from them is right too."""
        withdraw = """UPDATE records SET type = 'withdrawn', path = NULL
                      WHERE id = ? AND intent = ? AND type IN ('edit', 'fact')"""
        for each in corrections:
            self._db.executemany(withdraw, [(id, intent) for id in each.get("withdrawn", [])])
            if each.get("prompt") is not None:
                record = {key: value for key, value in record.items() if key not in WORDS}
                record |= {key: each[key] for key in WORDS if each.get(key)}
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        self._db.execute("UPDATE records SET body = ? WHERE id = ?", [line, intent])
        return record

    def _summarise(self, intent: str) -> None:
        """Folds an intent's records into the row that readers get."""
        self._db.execute("DELETE FROM words WHERE rowid = (SELECT rowid FROM intents WHERE id = ?)", [intent])
        self._db.execute("DELETE FROM intents WHERE id = ?", [intent])
        by_type = self._records_of(intent)
        if by_type["tombstone"]:
            blank = "UPDATE records SET body = '{}', path = NULL WHERE intent = ? AND type != 'tombstone'"
            self._db.execute(blank, [intent])
            return
        if not by_type["intent"]:
            return
        time, _, body = by_type["intent"][0]
        view = json.loads(body)
        if by_type["correction"]:
            view = self._corrected(intent, view, [json.loads(body) for _, _, body in by_type["correction"]])
            by_type = self._records_of(intent)
        if (quoted := view.get("request_from")) and self._is_redacted(quoted):
            del view["request_from"]
            view |= {"request": None, "plan": False}
            self._db.execute("UPDATE records SET body = ? WHERE id = ?", [json.dumps(view), intent])
        last_edit = max((moment for moment, _, _ in by_type["edit"]), default=0)
        for moment, _, body in by_type["fact"]:
            fact = json.loads(body)
            view |= {key: fact[key] for key in ("reason", "category", "summary", "context", "packed") if fact.get(key)}
            # A test run says nothing of the edits that came after it.
            if fact.get("outcome") and (moment >= last_edit or not fact.get("outcome_reason")):
                view |= {key: fact.get(key) for key in ("outcome", "outcome_reason")}
        view["files"] = sorted({path for _, path, _ in by_type["edit"]})
        filters = [view.get(key) for key in ("author", "agent", "branch", "category", "request_from")]
        row_id = self._db.execute(
            "INSERT INTO intents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [intent, time, *filters, json.dumps(view)]
        ).lastrowid
        asked = f"{view.get('prompt', '')}\n{view.get('request') or ''}"
        accounts = [context_in(view) or view.get("reason"), view.get("summary")]
        other = "\n".join(map(str, filter(None, [*accounts, *view["files"], *view.get("about", [])])))
        texts = [searchable(without_surrogates(text)) for text in (asked, other)]
        self._db.execute("INSERT INTO words(rowid, asked, other) VALUES (?, ?, ?)", [row_id, *texts])


def _lines(source: Source, done: int) -> Iterator[tuple[str, int]]:
    """Yields each line that is not blank, and the offset after it."""
    with open_source(source.path) as file:
        file.seek(done)
        while raw := file.readline(MAX_RECORD_BYTES):
            if source.name == JOURNAL and not raw.endswith(b"\n") and len(raw) < MAX_RECORD_BYTES:
                return  # The writer has not finished this line.
            done += len(raw)
            if done > MAX_SHARED_BYTES and source.name != JOURNAL:
                raise too_large()
            if line := decode(raw).strip():
                yield line, done


def _lookup_hashes(edit: EditRecord) -> set[int]:
    """Returns the hashes of the lines by which this edit can be found in another file."""
    hashes: set[int] = set()
    for hunk in edit.hunks:
        segments = sorted(hunks.segments_in(hunk), key=itemgetter(1), reverse=True)
        hashes.update([hashed for hashed, size, added in segments if added and size >= 4])
        hashes.update(hashed for hashed, _, _ in segments[:2])
    return hashes

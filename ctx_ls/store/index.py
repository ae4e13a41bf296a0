"""Queries the records of the journal, the shared files and transcripts, merged by id and with tombstones applied."""

import json
import sys
from collections.abc import Collection, Iterator
from typing import Any

from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import without_surrogates
from ctx_ls.store.database import EACH, as_array
from ctx_ls.store.index_upkeep import IndexUpkeep
from ctx_ls.store.rows import Filters, Intent, RemarkKind, SessionSummary, Stored, StoredEdit, Turn, remark_id
from ctx_ls.store.search import IntentSearch
from ctx_ls.store.sources import JOURNAL, TRANSCRIPTS

_TURN = "intents.rowid, json_extract(view, '$.session'), time, json_array_length(view, '$.files')"
_IS_SHARED = f"source != '{JOURNAL}' AND source NOT GLOB '{TRANSCRIPTS}/*'"


class Index(IndexUpkeep):
    def intents(self, ids: Collection[str]) -> dict[str, Intent]:
        rows = self._db.rows(f"SELECT id, view FROM intents WHERE id IN {EACH}", [as_array(ids)])
        return {id: Intent.from_view(view) for id, view in rows}

    def _intents_where(self, clause: str, values: list[object]) -> list[Intent]:
        return list(map(Intent.from_view, self._db.column(f"SELECT view FROM intents WHERE {clause}", values)))

    def has_prefix(self, prefix: str) -> bool:
        """Tells whether any intent's id, redacted or not, begins with this."""
        self.refresh()
        sql = "SELECT 1 FROM records WHERE intent >= ?1 AND intent < ?1 || '~' LIMIT 1"
        return len(prefix) >= 4 and bool(self._db.rows(sql, [without_surrogates(prefix.lower())]))

    def with_prefix(self, prefix: str, filters: Filters) -> list[Intent]:
        where, values = filters.sql()
        bounds = [prefix.lower(), f"{prefix.lower()}~"]
        return self._intents_where(f"id >= ? AND id < ? AND {where} ORDER BY time DESC", [*bounds, *values])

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
        return self._intents_where(f"{where} ORDER BY time DESC, id LIMIT ?", [*values, limit])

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
        return {row[0]: row[1:] for row in self._db.rows(f"{sql} WHERE rowid IN {EACH}", [as_array(rows)])}

    def extents(self, sessions: Collection[str], until: float) -> dict[str, SessionSummary]:
        """Summarises each session's turns before `until`."""
        sql = f"""SELECT json_extract(view, '$.session'), count(*), max(time), branch FROM intents
                  WHERE json_extract(view, '$.session') IN {EACH} AND +time < ? GROUP BY 1"""
        return {row[0]: SessionSummary(*row[1:]) for row in self._db.rows(sql, [as_array(sessions), until])}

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
        return dict(self._db.rows(f"SELECT rowid, view FROM intents WHERE rowid IN {EACH}", [as_array(rows)]))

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
        earlier = "json_extract(view, '$.session') = ? AND +time < ? ORDER BY +time DESC LIMIT ?"
        return self._intents_where(earlier, [intent.session, from_iso(intent.timestamp), most])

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
        sql = f"""SELECT intent FROM records WHERE path IN {EACH} AND time BETWEEN ? AND ?
                  GROUP BY intent ORDER BY count(DISTINCT path) DESC, max(time) DESC LIMIT ?"""
        return self._db.column(sql, [as_array(paths), since, until, most])

    def verdicts_on(self, intent: str, since: float) -> list[str]:
        """Returns the ids of the facts that give an intent a reason, or an outcome with its evidence."""
        sql = """SELECT id FROM records WHERE intent = ? AND type = 'fact' AND time >= ?
                 AND coalesce(json_extract(body, '$.reason'), json_extract(body, '$.outcome_reason')) IS NOT NULL"""
        return self._db.column(sql, [intent, since])

    def session(self, id: str) -> list[Intent]:
        """Returns the oldest first."""
        return self._intents_where("json_extract(view, '$.session') = ? ORDER BY time", [id])

    def older_than(self, moment: float, *, shared: bool) -> set[str]:
        """Looks only in the journal, unless `shared` is set."""
        sql = f"""SELECT id FROM intents JOIN places ON record = id
                  WHERE time < ? AND (source = '{JOURNAL}' OR ? AND {_IS_SHARED})"""
        return {id for (id,) in self._of_whole(sql, [moment, shared])}

    def totals(self) -> dict[str, int]:
        return {table: self._db.rows(f"SELECT count(*) FROM {table}")[0][0] for table in ("intents", "sources")}

    def paths_holding(self, line_hashes: Collection[int], *, most: int = sys.maxsize) -> list[tuple[int, str]]:
        """Leaves out the lines that were written to more than `most` paths."""
        sql = """SELECT hash, lines.path FROM json_each(?) CROSS JOIN lines ON hash = value
                 WHERE NOT EXISTS (SELECT 1 FROM lines AS same WHERE same.hash = value LIMIT 1 OFFSET ?)"""
        return self._db.rows(sql, [as_array(sorted(line_hashes)), most])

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
                  WHERE intent IN {EACH} AND type NOT IN ('reply', 'withdrawn') ORDER BY time, rowid"""
        return [Stored(*row) for row in self._db.rows(sql, [as_array(intents)])]

    def own_intents(self) -> Iterator[dict[str, Any]]:
        """Yields the journal's intents as records."""
        sql = f"SELECT body FROM intents JOIN records USING (id) JOIN places ON record = id AND source = '{JOURNAL}'"
        return (json.loads(body) for (body,) in self._of_whole(sql))

    def sources_of(self, record_ids: Collection[str]) -> dict[str, list[str]]:
        """Returns the shared files that hold each of these records."""
        found: dict[str, list[str]] = {}
        sql = f"SELECT record, source FROM places WHERE {_IS_SHARED} AND record IN {EACH}"
        for record, source in self._db.rows(sql, [as_array(record_ids)]):
            found.setdefault(record, []).append(source)
        return found

    def in_transcripts(self, record_ids: Collection[str]) -> bool:
        sql = f"SELECT 1 FROM places WHERE source GLOB '{TRANSCRIPTS}/*' AND record IN {EACH}"
        return bool(self._db.rows(sql, [as_array(record_ids)]))

    def record(self, id: str) -> dict[str, Any]:
        rows = self._db.rows("SELECT body FROM records WHERE id = ?", [id])
        return json.loads(rows[0][0]) if rows else {}

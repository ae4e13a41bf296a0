"""Folds each intent's records into the one row that readers get, and into the words that find it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from ctx_ls.base.text import without_surrogates
from ctx_ls.store.database import EACH, insert_many
from ctx_ls.store.records import WORDS, context_in
from ctx_ls.store.words import searchable

_AT_ONCE = 500
_FILTERS = ("author", "agent", "branch", "category", "request_from")
_LEARNED = ("reason", "category", "summary", "context", "packed")

_ByType = dict[str, list[tuple[float, str, str]]]
"""The time, id, and path or else body of an intent's records of each type, the oldest first."""


def fold(db: sqlite3.Connection, intents: list[str], first_row: int | None = None) -> None:
    """The intents get rows in the order given: from `first_row` on if those are free, or else after all others."""
    if not intents:
        return
    named = [json.dumps(intents)]
    db.execute(f"DELETE FROM words WHERE rowid IN (SELECT rowid FROM intents WHERE id IN {EACH})", named)
    db.execute(f"DELETE FROM intents WHERE id IN {EACH}", named)
    taken = "SELECT 1 FROM intents WHERE rowid >= ?1 AND rowid < ?1 + ?2"
    if first_row is None or db.execute(taken, [first_row, len(intents)]).fetchone():
        first_row = int(db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM intents").fetchone()[0])
    for start in range(0, len(intents), _AT_ONCE):
        some, rows, words = intents[start : start + _AT_ONCE], [], []
        for place, by_type in list(_records_of(db, some)):
            if view := _view(db, some[place], by_type):
                row, time = first_row + start + place, by_type["intent"][0][0]
                rows.append((row, some[place], time, *map(view.get, _FILTERS), json.dumps(view)))
                words.append((row, *_words(view)))
        columns = f"rowid, id, time, {', '.join(_FILTERS)}, view"
        insert_many(db, f"INSERT OR IGNORE INTO intents({columns})", rows)
        db.executemany("INSERT INTO words(rowid, asked, other) VALUES (?, ?, ?)", words)


def _records_of(db: sqlite3.Connection, intents: list[str]) -> Iterator[tuple[int, _ByType]]:
    """Yields the place in the list of each intent that has records, with them."""
    sql = """SELECT key, records.type, time, records.id, iif(records.type = 'edit', records.path, body)
             FROM json_each(?) CROSS JOIN records ON intent = value WHERE records.type NOT IN ('reply', 'remark')"""
    for place, rows in groupby(sorted(db.execute(sql, [json.dumps(intents)])), itemgetter(0)):
        by_type: _ByType = defaultdict(list)
        for row in rows:
            by_type[row[1]].append(row[2:])
        yield place, by_type


def _view(db: sqlite3.Connection, intent: str, by_type: _ByType) -> dict[str, Any] | None:
    if "tombstone" in by_type:
        db.execute("UPDATE records SET body = '{}', path = NULL WHERE intent = ? AND type != 'tombstone'", [intent])
        return None
    if "intent" not in by_type:
        return None
    view: dict[str, Any] = json.loads(by_type["intent"][0][2])
    if "correction" in by_type:
        view = _corrected(db, intent, view, [json.loads(body) for _, _, body in by_type["correction"]])
        ((_, by_type),) = _records_of(db, [intent])
    tombstone = "SELECT 1 FROM records WHERE intent = ? AND type = 'tombstone'"
    if (quoted := view.get("request_from")) and db.execute(tombstone, [quoted]).fetchone():
        del view["request_from"]
        view |= {"request": None, "plan": False}
        db.execute("UPDATE records SET body = ? WHERE id = ?", [json.dumps(view), intent])
    edits = by_type["edit"]
    last_edit = edits[-1][0] if edits else 0
    for moment, _, body in by_type["fact"]:
        fact = json.loads(body)
        view |= {key: fact[key] for key in _LEARNED if fact.get(key)}
        # A test run says nothing of the edits that came after it.
        if fact.get("outcome") and (moment >= last_edit or not fact.get("outcome_reason")):
            view |= {key: fact.get(key) for key in ("outcome", "outcome_reason")}
    view["files"] = sorted({path for _, _, path in edits})
    return view


def _corrected(
    db: sqlite3.Connection, intent: str, record: dict[str, Any], corrections: list[dict[str, Any]]
) -> dict[str, Any]:
    """Mends the index's own copies, so that what is published from them is right too."""
    withdraw = (
        "UPDATE records SET type = 'withdrawn', path = NULL WHERE id = ? AND intent = ? AND type IN ('edit', 'fact')"
    )
    for each in corrections:
        db.executemany(withdraw, [(id, intent) for id in each.get("withdrawn", [])])
        if each.get("prompt") is not None:
            record = {key: value for key, value in record.items() if key not in WORDS}
            record |= {key: each[key] for key in WORDS if each.get(key)}
    line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    db.execute("UPDATE records SET body = ? WHERE id = ?", [line, intent])
    return record


def _words(view: dict[str, Any]) -> list[str]:
    asked = f"{view.get('prompt', '')}\n{view.get('request') or ''}"
    accounts = [context_in(view) or view.get("reason"), view.get("summary")]
    other = "\n".join(map(str, filter(None, [*accounts, *view["files"], *view.get("about", [])])))
    return [searchable(without_surrogates(text)) for text in (asked, other)]

"""Finds intents by their words, at a cost that hardly grows with the store."""

from ctx_ls.base.text import without_surrogates
from ctx_ls.store.database import Database
from ctx_ls.store.rows import Filters
from ctx_ls.store.words import parse_query

_TOO_MANY_TO_RANK = 200
# Ranking by a word, or completing it, reads every intent that holds it.
_EVERYDAY_HOLDERS = 2000
_ROWS = "FROM words CROSS JOIN intents ON intents.rowid = words.rowid"


class IntentSearch:
    def __init__(self, db: Database, query: str, filters: Filters, limit: int) -> None:
        self._db = db
        self._limit = limit
        self._terms, self._literals = parse_query(without_surrogates(query))
        where, values = filters.sql()
        self._where = where + " AND instr(lower(asked || ' ' || other), ?)" * len(self._literals)
        self._values = [*values, *self._literals]

    def rows(self) -> list[int]:
        """Returns the best first."""
        if not self._terms:
            return self._latest(None)[: self._limit] if self._literals else []
        asked = self._latest(f"asked : ({_all(list(map(_whole, self._terms)))})")
        if len(asked) >= max(self._limit, _TOO_MANY_TO_RANK):
            return asked[: self._limit]
        common = [_whole(term) for term in self._terms if len(self._terms) > 1 and self._is_common(term)]
        if common:
            rare = [term for term in self._terms if _whole(term) not in common]
            narrowed = _all([*rare, *common])
            found = self._ranked(_all(rare), narrowed) if rare else self._latest(narrowed)
            if len(found) >= self._limit:
                return found[: self._limit]
        return self._ranked(_all(self._terms))

    def _is_common(self, term: str) -> bool:
        sql = "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1 OFFSET ?"
        return bool(self._db.rows(sql, [_whole(term), _EVERYDAY_HOLDERS]))

    def _latest(self, expression: str | None) -> list[int]:
        matching, values = (" AND words MATCH ?", [expression]) if expression else ("", [])
        sql = f"SELECT words.rowid, time {_ROWS} WHERE {self._where}{matching} ORDER BY words.rowid DESC LIMIT ?"
        found = self._db.rows(sql, [*self._values, *values, max(self._limit, _TOO_MANY_TO_RANK)])
        return [row for row, _ in sorted(found, key=lambda each: -each[1])]

    def _ranked(self, expression: str, narrowed: str | None = None) -> list[int]:
        # The plus keeps SQLite from running the search anew for each of those rows.
        among = " AND +words.rowid IN (SELECT rowid FROM words WHERE words MATCH ?)" if narrowed else ""
        sql = f"""SELECT words.rowid {_ROWS} WHERE {self._where} AND words MATCH ?{among}
                  ORDER BY bm25(words, 3.0, 1.0), time DESC LIMIT ?"""
        values = [*self._values, expression, *([narrowed] if narrowed else []), self._limit]
        return self._db.column(sql, values)


def _whole(term: str) -> str:
    """Makes a term match only whole words."""
    return term.replace("*", "")


def _all(terms: list[str]) -> str:
    return " AND ".join(terms)

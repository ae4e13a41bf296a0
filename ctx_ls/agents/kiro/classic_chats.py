"""Reads the database of Kiro's older command line. It has credentials too, so only one table is queried."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ctx_ls.agents.common.databases import DatabaseReader, StoredSession, tables_in
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, spellings_of, string
from ctx_ls.agents.kiro import database
from ctx_ls.agents.kiro.tools import tool_call, tool_result
from ctx_ls.agents.kiro.wording import WORDING
from ctx_ls.base.text import digest

_CHAT = "FROM conversations_v2 WHERE key = ? AND conversation_id = ?"


class KiroDatabase(DatabaseReader):
    agent = "kiro"
    formats = ("conversations_v2",)

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return [database()]

    def sessions(self, db: sqlite3.Connection) -> list[StoredSession]:
        known = [name for name in tables_in(db) if name.startswith("conversations_v") and self.accepts(name)]
        rows = db.execute("SELECT conversation_id, key, updated_at FROM conversations_v2") if known else ()
        return [StoredSession(id, None, optional_string(folder), updated) for id, folder, updated in rows]

    def is_about_repository(self, db: sqlite3.Connection, session: StoredSession) -> bool:
        query = f"SELECT 1 {_CHAT} AND instr(CAST(value AS BLOB), ?)"
        mentions = (db.execute(query, [session.cwd, session.id, root]).fetchone() for root in spellings_of(self.roots))
        return self.is_inside(session.cwd) or any(mentions)

    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterator[Event]:
        read = partial(_exchange, Dialogue(WORDING, session.id, session.cwd))
        rows = db.execute(f"SELECT value {_CHAT}", [session.cwd, session.id]).fetchall()
        return self.each(rows, lambda row: self.each(json.loads(row[0])["history"], read))


def _exchange(dialogue: Dialogue, exchange: Json) -> Iterator[Event]:
    (sent,), (reply,) = exchange["user"]["content"].values(), exchange["assistant"].values()
    requested = (exchange.get("request_metadata") or {}).get("request_start_timestamp_ms")
    stated = parse_time(exchange["user"].get("timestamp") or requested or 0)
    time = dialogue.next_time(stated)
    for result in sent.get("tool_use_results", []):
        contents = [value for each in result["content"] for value in each.values()]
        yield from dialogue.result(result["tool_use_id"], tool_result(time, result["status"], contents))
    if text := optional_string(sent.get("prompt")):
        yield from dialogue.user(f"{stated}#{digest(text)}", time, text)
    yield from dialogue.assistant(time, string(reply["content"]))
    for use in reply.get("tool_uses", []):
        yield from dialogue.call(time, tool_call(use["id"], use["name"], use["args"]))

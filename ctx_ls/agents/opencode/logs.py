"""Reads opencode's database, which has credentials too. Only the tables of sessions and messages are queried.

Version 1 keeps messages in `message` and `part`. Version 2 keeps them in `session_message`, and copies older sessions.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.databases import DatabaseReader, StoredSession, tables_in
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, spellings_of, string, text_in
from ctx_ls.agents.common.patches import diff_parts
from ctx_ls.agents.common.rewritten_logs import DocumentReader
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Kind
from ctx_ls.agents.opencode import data_folder
from ctx_ls.agents.opencode.wording import WORDING, as_typed
from ctx_ls.base.text import digest

# Each table of sessions leads to the table that holds their text.
_CONTENTS = {"session": "part", "session_v2": "session_message"}
_PARTS = """
SELECT message.id, message.data, part.data FROM message JOIN part ON part.message_id = message.id
WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def databases_in(folder: Path, variable: str) -> list[Path]:
    """Each release channel has its own database. The variable names another, by a path or by a name in the folder."""
    named = [folder / os.environ[variable]] if os.environ.get(variable) else []
    return list(dict.fromkeys([folder / f"{folder.name}.db", *sorted(folder.glob(f"{folder.name}-*.db")), *named]))


class OpencodeDatabase(DatabaseReader):
    agent = "opencode"
    formats = tuple(_CONTENTS)

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return databases_in(data_folder(), "OPENCODE_DB")

    def sessions(self, db: sqlite3.Connection) -> list[StoredSession]:
        tables, found = tables_in(db), {}
        self._contents: dict[str, str] = {}
        listed = sorted(name for name in tables if re.fullmatch(r"session(?:_v\d+)?", name))
        if tables and not listed:
            self.accepts("no table of sessions")
        for table in filter(self.accepts, listed):
            rows = db.execute(f"SELECT id, parent_id, directory, time_updated FROM {table} ORDER BY time_created")
            for id, parent, cwd, updated in rows.fetchall():
                contents, version = _CONTENTS[table], updated
                # A session's own time is not always updated, but counting the rows of every project would be slow.
                if self.is_inside(cwd := optional_string(cwd)):
                    query = f"SELECT count(*), max(time_updated) FROM {contents} WHERE session_id = ?"
                    version = db.execute(query, [id]).fetchone()
                    if id in found and not version[0]:
                        continue
                found[id], self._contents[id] = StoredSession(id, parent, cwd, version), contents
        return list(found.values())

    def is_about_repository(self, db: sqlite3.Connection, session: StoredSession) -> bool:
        if self.is_inside(session.cwd):
            return True
        query = f"SELECT 1 FROM {self._contents[session.id]} WHERE session_id = ? AND instr(CAST(data AS BLOB), ?)"
        return any(db.execute(query, [session.id, root]).fetchone() for root in spellings_of(self.roots))

    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterator[Event]:
        dialogue = Dialogue(WORDING, session.id, session.cwd, is_delegated=bool(session.parent))
        if self._contents[session.id] == "part":
            grouped = groupby(db.execute(_PARTS, [session.id]), key=lambda row: row[0])
            yield from self.each((list(rows) for _, rows in grouped), partial(_first_format, dialogue))
        else:
            rows = db.execute("SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq", [session.id])
            yield from self.each(rows, partial(_second_format, dialogue))


class OpencodeExport(DocumentReader):
    """Reads what `opencode export` prints, which other tools keep in place of a log."""

    agent = "opencode"

    def translate(self, document: Any) -> Iterator[Event]:
        dialogue = Dialogue(WORDING, string(document["info"]["id"]), optional_string(document["info"].get("directory")))
        return self.each(document["messages"], lambda each: _message(dialogue, each["info"], each["parts"]))


def _first_format(dialogue: Dialogue, rows: list[Any]) -> Iterator[Event]:
    return _message(dialogue, json.loads(rows[0][1]), [json.loads(row[2]) for row in rows])


def _message(dialogue: Dialogue, message: Json, parts: list[Json]) -> Iterator[Event]:
    if message["role"] == "assistant":
        yield from _assistant(dialogue, message, parts)
        return
    typed = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    tasks = [string(part["prompt"]) for part in typed if part["type"] == "subtask"]
    if text := text_in(typed) or "\n".join(tasks):
        yield from _user(dialogue, message, text)
    elif all(part["type"] != "compaction" for part in parts):
        yield from _user(dialogue, message, text_in(parts), "nudge" if text_in(parts) else None)


def _second_format(dialogue: Dialogue, row: Any) -> Iterator[Event]:
    kind, message = row[0], json.loads(row[1])
    if kind == "assistant":
        yield from _assistant(dialogue, message, message["content"])
    elif kind in ("user", "synthetic"):
        yield from _user(dialogue, message, string(message["text"]), None if kind == "user" else "nudge")


def _user(dialogue: Dialogue, message: Json, text: str, kind: Kind | None = None) -> Iterator[Event]:
    time = parse_time(message["time"]["created"])
    queued = time < dialogue.state.get("busy_until", 0)
    # A fork gives the messages new ids, but keeps their times.
    return dialogue.user(f"{time}#{digest(text)}", time, as_typed(text), kind=kind, queued=queued)


def _assistant(dialogue: Dialogue, message: Json, parts: list[Json]) -> Iterator[Event]:
    time = parse_time(message["time"]["created"])
    # A prompt that is typed during a turn's last step starts a turn of its own.
    goes_on = message.get("finish") == "tool-calls" and not message.get("error")
    dialogue.state["busy_until"] = parse_time(message["time"].get("completed", 0)) if goes_on else 0
    for part in [] if message.get("summary") else parts:
        if part["type"] == "text" and not part.get("synthetic"):
            yield from dialogue.assistant(time, string(part["text"]))
        elif part["type"] == "tool":
            state = part["state"]
            call = ToolCall(
                string(part.get("callID") or part["id"]), part.get("tool") or part["name"], state.get("input")
            )
            yield from dialogue.call(time, call)
            if state["status"] == "completed":
                times = state.get("time") or part.get("time") or {}
                ended = times.get("end") or times.get("completed")
                yield from dialogue.result(call.id, _result(state, parse_time(ended) if ended else time))


def _result(state: Json, time: float) -> ToolResult:
    shown, output = state.get("metadata") or {}, text_in(state.get("output") or state.get("content"))
    patches = (each.get("patch") for each in shown.get("files") or [] if isinstance(each, dict))
    diff = optional_string(shown.get("diff") or next(patches, None))
    created = shown.get("exists") is False or output.startswith("Created file")
    return ToolResult(time, shown.get("exit", 0) == 0, output, diff_parts(diff) if diff else None, created)


READERS = (OpencodeDatabase,)
EXPORT_READERS = (OpencodeExport,)

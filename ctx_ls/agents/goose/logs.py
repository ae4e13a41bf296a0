"""Reads Goose's database. A session's row also has its extensions' settings, which are never selected."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.databases import DatabaseReader, StoredSession, columns_or_null, tables_in
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, spellings_of, string, text_in
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.goose import data_folder
from ctx_ls.agents.goose.wording import WORDING
from ctx_ls.base.text import digest

# Compaction stores the messages again, under higher ids.
_SESSIONS = """
SELECT id, working_dir, {}, (SELECT count(*) || ' ' || max(id) FROM messages WHERE session_id = sessions.id)
FROM sessions ORDER BY rowid
"""
_DELEGATOR = """
SELECT parent.id FROM sessions AS child, sessions AS parent
WHERE child.id = ? AND child.created_at BETWEEN parent.created_at AND parent.updated_at
AND EXISTS (SELECT 1 FROM messages WHERE session_id = parent.id AND instr(content_json, ?)) ORDER BY parent.rowid
"""
_MESSAGES = "SELECT role, content_json, created_timestamp, {} FROM messages WHERE session_id = ? ORDER BY id"
_EDITOR_COMMANDS = {"write": "write", "str_replace": "edit", "insert": "edit"}


class GooseDatabase(DatabaseReader):
    agent = "goose"
    formats = ("messages",)

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return [data_folder() / "sessions/sessions.db"]

    def sessions(self, db: sqlite3.Connection) -> Iterator[StoredSession]:
        self._delegated_at: dict[object, float] = {}
        query = _SESSIONS.format(columns_or_null(db, "sessions", "session_type", "parent_session_id"))
        for id, folder, kind, parent, version in db.execute(query).fetchall() if tables_in(db) else ():
            cwd = optional_string(folder)
            if kind == "sub_agent" and not parent and self.is_inside(cwd):
                # In older releases, only the result that the parent got names a subagent.
                (parent,) = db.execute(_DELEGATOR, [id, f'"subagent_session_id":"{id}"']).fetchone() or [None]
            if version and (parent or kind != "sub_agent"):
                yield StoredSession(id, parent if kind == "sub_agent" else None, cwd, version)

    def is_about_repository(self, db: sqlite3.Connection, session: StoredSession) -> bool:
        query = "SELECT 1 FROM messages WHERE session_id = ? AND instr(CAST(content_json AS BLOB), ?)"
        mentions = (db.execute(query, [session.id, root]).fetchone() for root in spellings_of(self.roots))
        return self.is_inside(session.cwd) or any(mentions)

    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterator[Event]:
        dialogue = Dialogue(WORDING, session.id, session.cwd, is_delegated=bool(session.parent))
        origin = columns_or_null(db, "sessions", "schedule_id", "recipe_json")
        schedule, recipe = db.execute(f"SELECT {origin} FROM sessions WHERE id = ?", [session.id]).fetchone()
        dialogue.state["is_scripted"] = schedule or '"prompt":"' in str(recipe)
        rows = db.execute(_MESSAGES.format(columns_or_null(db, "messages", "metadata_json")), [session.id])
        return self.each(rows, partial(self._message, dialogue))

    def _message(self, dialogue: Dialogue, row: Any) -> Iterator[Event]:
        role, blocks, stated, marks = row[0], json.loads(row[1]), parse_time(row[2] * 1000), json.loads(row[3] or "{}")
        # Times are whole seconds, so the rows' order breaks ties.
        time = dialogue.next_time(stated)
        if marks.get("userVisible") is False:
            return
        shown = [each for each in blocks if "user" in ((each.get("annotations") or {}).get("audience") or ["user"])]
        text = text_in(shown)
        if role == "assistant":
            yield from dialogue.assistant(time, text)
        elif dialogue.is_delegated:
            dialogue.state.setdefault("delegated_at", self._delegated_at.get(dialogue.session, stated + 0.999))
        elif any(each["type"] in ("text", "image") for each in shown):
            # A recipe or a schedule sends the first message. A fork keeps the messages' times.
            is_scripted, key = dialogue.state.pop("is_scripted", False), f"{stated}#{digest(text)}"
            yield from dialogue.user(
                key, time, text, kind="other" if is_scripted else None, queued=bool(marks.get("steer"))
            )
        for block in blocks:
            if block["type"] == "toolRequest" and block["toolCall"]["status"] == "success":
                yield from dialogue.call(time, _call(string(block["id"]), block["toolCall"]["value"]))
            elif block["type"] == "toolResponse" and block["toolResult"]["status"] == "success":
                value = block["toolResult"]["value"]
                value = {"content": value} if isinstance(value, list) else value
                subagent = (value.get("_meta") or {}).get("subagent_session_id")
                self._delegated_at.setdefault(subagent, dialogue.state.get("delegated_at", time))
                output = text_in(value.get("content"))
                result = ToolResult(time, not value.get("isError"), output, created=output.startswith("Created "))
                yield from dialogue.result(block["id"], result)


def _call(id: str, call: Json) -> ToolCall:
    name, given = string(call["name"]).removeprefix("developer__"), arguments_of(call.get("arguments"))
    if name == "edit":
        given = {"old_string": given.get("before"), "new_string": given.get("after")} | given
    elif name == "text_editor":
        name = _EDITOR_COMMANDS.get(str(given.get("command")), name)
    return ToolCall(id, name, given)


READERS = (GooseDatabase,)

"""Reads the database that Crush keeps in each project."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.databases import DatabaseReader, StoredSession, tables_in
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import MALFORMED, Json, optional_string, parse_time, string
from ctx_ls.agents.common.patches import arguments_of, diff_parts
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.crush import data_folder
from ctx_ls.agents.crush.wording import WORDING
from ctx_ls.store.files import read_json

_SESSIONS = """
SELECT sessions.id, parent_session_id, count(*), max(messages.updated_at), count(finished_at)
FROM sessions JOIN messages ON session_id = sessions.id GROUP BY sessions.id ORDER BY sessions.rowid
"""
# A queued prompt is stored as soon as the running step's tools have finished.
_QUEUED_SECONDS = 1.5


def _projects() -> dict[Path, str]:
    """Returns the folder in which each database was used."""
    with suppress(*MALFORMED):
        listed = (read_json(data_folder() / "projects.json") or {})["projects"]
        return {Path(each["path"], each["data_dir"], "crush.db"): string(each["path"]) for each in listed}
    return {}


class CrushDatabase(DatabaseReader):
    agent = "crush"
    formats = ("messages",)

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        near = (
            database
            for database, folder in _projects().items()
            if any(Path(folder).is_relative_to(root) or root.is_relative_to(folder) for root in roots)
        )
        return list(dict.fromkeys([*near, *(root / ".crush/crush.db" for root in roots)]))

    def sessions(self, db: sqlite3.Connection) -> list[StoredSession]:
        # A database that is not listed may have been committed by someone else, so its folder is unknown.
        cwd, rows = _projects().get(self.path), db.execute(_SESSIONS) if tables_in(db) else ()
        return [StoredSession(id, parent, cwd, version) for id, parent, *version in rows]

    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterator[Event]:
        dialogue = Dialogue(WORDING, session.id, session.cwd, is_delegated=bool(session.parent))
        rows = db.execute("SELECT * FROM messages WHERE session_id = ? ORDER BY rowid", [session.id])
        names = [column[0] for column in rows.description]
        return self.each((dict(zip(names, row, strict=True)) for row in rows), partial(_message, dialogue))


def _message(dialogue: Dialogue, row: Json) -> Iterator[Event]:
    # Times are whole seconds, so the rows' order breaks ties.
    earlier, earlier_role = dialogue.state.get("previous", (0, ""))
    time = max(earlier + 0.001, parse_time(row["created_at"] * 1000))
    dialogue.state["previous"] = time, row["role"]
    parts: list[tuple[str, Any]] = [(part["type"], part["data"]) for part in json.loads(row["parts"])]
    text = "\n".join(string(data["text"]) for kind, data in parts if kind == "text")
    if row["role"] == "user" and all(kind != "shell_command" for kind, _ in parts):
        queued = earlier_role == "tool" and time - earlier < _QUEUED_SECONDS
        yield from dialogue.user(string(row["id"]), time, text, queued=queued)
    elif row["role"] == "assistant" and not row.get("is_summary_message"):
        yield from dialogue.assistant(time, text)
    for kind, data in parts:
        if kind == "tool_call":
            yield from dialogue.call(time, ToolCall(data["id"], string(data["name"]), data.get("input")))
        elif kind == "tool_result":
            yield from dialogue.result(data["tool_call_id"], _result(data, time))


def _result(data: Json, time: float) -> ToolResult:
    shown, output = arguments_of(data.get("metadata")), string(data.get("content", ""))
    parts = None
    if "new_content" in shown:
        parts = [(string(shown.get("old_content", "")), string(shown["new_content"]))]
    elif diff := optional_string(shown.get("diff")):
        parts = diff_parts(diff)
    exited = "start_time" in shown and re.search(r"(?m)^(?:Exit code [1-9]|Command was aborted)", output)
    return ToolResult(time, not (data.get("is_error") or exited), output, parts)


READERS = (CrushDatabase,)

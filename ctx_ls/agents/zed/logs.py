"""Reads Zed's database, in which each thread is one compressed JSON document. Its messages have no times."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.databases import DatabaseReader, StoredSession, columns_or_null, tables_in
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import (
    MALFORMED,
    Json,
    ReadPosition,
    optional_string,
    parse_time,
    spellings_of,
    string,
)
from ctx_ls.agents.common.patches import arguments_of, diff_parts, first_of
from ctx_ls.agents.common.rewritten_logs import MAX_DOCUMENT_BYTES, estimated_times
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.agents.zed import threads_folders
from ctx_ls.base.text import decode, digest, encode, one_line

# A command that failed is not marked as an error, so only these openings tell that it succeeded.
_RAN = ("```", "Command executed successfully", "Command output too long")


class ZedThreads(DatabaseReader):
    agent = "zed"
    formats = ("0.3.0",)

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return [folder / "threads.db" for folder in threads_folders()]

    def events(self, position: ReadPosition) -> Iterator[Event]:
        self.state = position.state
        self._delegated_at: dict[tuple[object, object], float] = {}
        yield from super().events(position)
        # Each thread states its own version, and stays skipped while others change.
        for version in self.state.get("skipped", {}).values():
            self.accepts(version)

    def sessions(self, db: sqlite3.Connection) -> list[StoredSession]:
        # Zed cannot save while a query runs, so this one selects only what its index holds.
        query = f"SELECT id, {columns_or_null(db, 'threads', 'parent_id')}, updated_at FROM threads"
        rows = db.execute(query) if tables_in(db) else ()
        return [StoredSession(id, parent, None, (version, self.formats)) for id, parent, version in rows]

    def is_about_repository(self, db: sqlite3.Connection, session: StoredSession) -> bool:
        with suppress(*MALFORMED):
            data, listed = _stored(db, session.id)
            if any(root in data for root in spellings_of(self.roots)):
                return True
            folders = _folders(json.loads(decode(data)), listed)
            return any(self.is_inside(each) or root.is_relative_to(each) for each in folders for root in self.roots)
        self.damaged += 1
        return False

    def translate(self, db: sqlite3.Connection, session: StoredSession) -> Iterator[Event]:
        return self.each([session], lambda each: self._thread(each, *_stored(db, each.id)))

    def _thread(self, session: StoredSession, data: bytes, listed: str | None) -> Iterator[Event]:
        thread, skipped = json.loads(decode(data)), self.state.setdefault("skipped", {})
        skipped.pop(session.id, None)
        if not self.accepts(thread.get("version")):
            skipped[session.id] = one_line(str(thread.get("version")), 60)
            return
        folders = _folders(thread, listed)
        cwd = folders[0] if len(folders) == 1 else None
        dialogue = Dialogue(Wording(), session.id, cwd, is_delegated=bool(session.parent))
        dated = zip(thread["messages"], _times(thread, self.state.setdefault(f"{session.id} times", {})), strict=True)
        yield from self.each(dated, lambda each: self._message(dialogue, folders, *each))

    def _message(self, dialogue: Dialogue, folders: list[str], message: Any, time: float) -> Iterator[Event]:
        if message == "Resume" or "Compaction" in message:
            return
        if "User" in message:
            text = "".join(map(_typed, content := message["User"]["content"]))
            if dialogue.is_delegated:
                # A subagent can get further tasks in later turns. One that has not finished is known only by its task.
                time = self._delegated_at.get((dialogue.session, text)) or self._delegated_at.get((None, text), 0)
            # An empty message marks where the person asked for a summary.
            yield from dialogue.user(string(message["User"]["id"]), time, text) if content else ()
            return
        for block in message["Agent"]["content"]:
            if "Text" in block:
                yield from dialogue.assistant(time, string(block["Text"]))
            elif "ToolUse" in block:
                call = _call(block["ToolUse"], folders)
                yield from dialogue.call(time, call)
                outcome = message["Agent"]["tool_results"].get(call.id) or {"is_error": True}
                shown = outcome["output"] if isinstance(outcome.get("output"), dict) else {}
                if call.name == "spawn_agent":
                    task = shown.get("session_id"), arguments_of(call.arguments).get("message")
                    self._delegated_at[task] = dialogue.state.get("delegated_at", time)
                if not outcome["is_error"]:
                    yield from dialogue.result(call.id, _result(call, outcome["content"], shown, time))


def _stored(db: sqlite3.Connection, id: str) -> tuple[bytes, str | None]:
    """Returns a thread's JSON, and its folders on a line each."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    query = f"SELECT data_type, data, {columns_or_null(db, 'threads', 'folder_paths')} FROM threads WHERE id = ?"
    kind, data, listed = db.execute(query, [id]).fetchone()
    if kind == "json":
        return encode(data) if isinstance(data, str) else data, listed
    with suppress(zstd.ZstdError):
        decompressor = zstd.ZstdDecompressor()
        whole = decompressor.decompress(data, MAX_DOCUMENT_BYTES)
        if decompressor.eof:
            return whole, listed
    raise ValueError("the thread is damaged or too large")


def _folders(thread: Json, listed: str | None) -> list[str]:
    trees = (thread.get("initial_project_snapshot") or {}).get("worktree_snapshots", [])
    return listed.split("\n") if listed else [string(tree["worktree_path"]) for tree in trees]


def _times(thread: Json, state: Json) -> list[float]:
    """Editing an earlier prompt replaces all that came after it, which the number of messages may not show."""
    prompts = [str(each["User"].get("id")) for each in thread["messages"] if "User" in each]
    count, seen = state.get("prompts", (0, digest()))
    state["prompts"] = len(prompts), digest(*prompts)
    modified = parse_time(thread["updated_at"])
    began = parse_time((thread.get("initial_project_snapshot") or {}).get("timestamp") or thread["updated_at"])
    return estimated_times(state, len(thread["messages"]), began, modified, rewound=digest(*prompts[:count]) != seen)


def _typed(block: Json) -> str:
    """A mention is given by its name, without the text that it attaches."""
    if "Mention" not in block:
        return string(block.get("Text", ""))
    uri = block["Mention"]["uri"]
    kind, details = next(iter(uri.items())) if isinstance(uri, dict) else (uri, {})
    return f"@{first_of(details, 'name', 'url') or os.path.basename(details.get('abs_path') or '') or kind}"


def _call(use: Json, folders: list[str]) -> ToolCall:
    given = arguments_of(use["input"])
    given = arguments_of(given.get("value")) if given.get("type") == "json" else given
    if use["name"] == "terminal":
        return ToolCall(use["id"], "bash", given | {"cwd": _located(optional_string(given.get("cd")) or "", folders)})
    if path := optional_string(given.get("path")):
        given |= {"path": _located(path, folders)}
    return ToolCall(string(use["id"]), string(use["name"]), given)


def _located(path: str, folders: list[str]) -> str:
    """A relative path usually begins with the name of one of the project's folders, but it need not."""
    named = [Path(folder).parent / path for folder in folders if Path(path).parts[:1] == (Path(folder).name,)]
    found = [*named, *(Path(folder, path) for folder in folders)]
    return str(next(filter(os.path.exists, found), found[0] if named or len(folders) == 1 else path))


def _result(call: ToolCall, content: Any, shown: Json, time: float) -> ToolResult:
    output = "\n".join(string(each.get("Text", "")) for each in (content if isinstance(content, list) else [content]))
    parts = diff_parts(optional_string(shown.get("diff")) or "")
    if "new_text" in shown:
        parts = [(string(shown.get("old_text", "")), string(shown["new_text"]))]
    return ToolResult(time, call.name != "bash" or output.startswith(_RAN), output, parts)


READERS = (ZedThreads,)

"""Reads Cursor's conversations from the editor's database, and from the transcripts that its agent writes."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.databases import SqliteLog, read_only, tables_in
from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import (
    Change,
    Event,
    Narration,
    NewConversation,
    Prompt,
    Proposal,
    Reply,
    Unprompted,
)
from ctx_ls.agents.common.log_reader import (
    MALFORMED,
    Json,
    ReadPosition,
    blocks_in,
    optional_string,
    parse_time,
    string,
    text_in,
)
from ctx_ls.agents.common.patches import EDITING_TOOLS, arguments_of, old_and_new, path_in, tool_changes
from ctx_ls.agents.common.places import user_folder
from ctx_ls.agents.common.vscode_storage import windows
from ctx_ls.agents.common.wording import Kind, starts_task
from ctx_ls.agents.cursor.wording import WORDING
from ctx_ls.base import lazy
from ctx_ls.base.text import decode, digest, split_lines

_QUERY = lazy.regex(r"<user_query>(.*)</user_query>", re.S)
_TIMESTAMP = lazy.regex(r"<timestamp>\w+, (\w{3} \d+, \d{4}, \d+:\d\d [AP]M) \(UTC(?:([+-]\d+)(?::(\d\d))?)?\)")
_CHANGED = """
SELECT substr(key, 14), rowid, length(value),
    (SELECT count(*) || ' ' || max(rowid) FROM cursorDiskKV
     WHERE key > 'bubbleId:' || substr(chat.key, 14) || ':' AND key < 'bubbleId:' || substr(chat.key, 14) || ';')
FROM cursorDiskKV AS chat WHERE key > 'composerData:' AND key < 'composerData;'
"""


def _database() -> Path:
    return user_folder("Cursor") / "globalStorage/state.vscdb"


def _key(conversation: str, text: str, repeats: int) -> str:
    """Returns a prompt's key, which is the same in the database and in the transcript."""
    return f"{conversation}#{digest(text)}#{repeats}"


class CursorDatabase(SqliteLog):
    """Reads the editor's database. Its rows may hold secrets, so only named fields are ever taken from them."""

    agent = "cursor"

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return [_database()]

    def count_conversations(self) -> int:
        with read_only(self.path) as db:
            return sum(self.is_inside(self._chat(db, id)[1]) for id, *_ in _conversations(db))

    def events(self, position: ReadPosition) -> Iterator[Event]:
        with read_only(self.path) as db:
            for conversation, *version in _conversations(db):
                if position.state.get(conversation) != digest(version):
                    yield NewConversation()
                    yield from self._conversation(db, conversation)
                    position.state[conversation] = digest(version)
                    if self.must_stop():
                        return

    @cached_property
    def _folders(self) -> dict[str, str]:
        """The folder of each conversation held in one of the repository's windows."""
        found: dict[str, str] = {}
        for storage, folder in windows(self.path.parent.parent, self.roots):
            with suppress(OSError, *MALFORMED), read_only(storage / "state.vscdb") as db:
                for (value,) in db.execute("SELECT value FROM ItemTable WHERE key = 'composer.composerData'"):
                    found |= {each["composerId"]: folder for each in json.loads(value)["allComposers"] if folder}
        return found

    def _chat(self, db: sqlite3.Connection, id: str) -> tuple[float, str | None, list[Json]]:
        """Returns when a conversation began, its folder, and its messages' headers."""
        try:
            chat = json.loads(_value(db, f"composerData:{id}") or "{}")
            named = ((chat.get("workspaceIdentifier") or {}).get("uri") or {}).get("fsPath")
            entries = list(chat.get("fullConversationHeadersOnly") or chat.get("conversation") or [])
            return parse_time(chat.get("createdAt", 0)), optional_string(named) or self._folders.get(id), entries
        except MALFORMED:
            self.damaged += 1
            return 0, None, []

    def _conversation(self, db: sqlite3.Connection, id: str) -> Iterator[Event]:
        (time, cwd, entries), asked = self._chat(db, id), Counter[str]()
        awaits = False
        for entry in entries:
            try:
                bubble = entry | json.loads(_value(db, f"bubbleId:{id}:{entry['bubbleId']}") or "{}")
                time = max(time + 0.001, parse_time(bubble.get("createdAt", 0)))
                text = (optional_string(bubble.get("text")) or "").strip()
                if bubble["type"] == 1:
                    asked[text] += 1
                    prompt = Prompt(_key(id, text, asked[text]), time, id, text, cwd)
                    marked: Kind | None = "notice" if bubble.get("isSimulatedMsg") else None
                    for event in WORDING.events(prompt, awaited=awaits, kind=marked):
                        awaits = False
                        yield event
                elif (tool := bubble.get("toolFormerData") or {}).get("name"):
                    given = tool.get("rawArgs") or tool.get("params")
                    awaits = awaits or starts_task(tool["name"], given)
                    yield from _proposal(tool["name"], given, [])
                    yield Reply(time, "")
                    yield from _changes(db, tool, entry["bubbleId"], time, cwd)
                elif text:
                    yield Narration(text)
                    yield Reply(time, text)
            except MALFORMED:
                self.damaged += 1
                yield Unprompted()


def _conversations(db: sqlite3.Connection) -> list[Any]:
    return db.execute(_CHANGED).fetchall() if "cursorDiskKV" in tables_in(db) else []


def _value(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?", [key]).fetchone()
    return decode(row[0]) if row and row[0] is not None else None


def _proposal(tool: str, given: object, at: list[int]) -> Iterator[Proposal]:
    arguments = arguments_of(given) if tool in ("CreatePlan", "create_plan") else {}
    if plan := optional_string(arguments.get("plan")):
        title = optional_string(arguments.get("name"))
        yield Proposal(f"# {title}\n{plan}" if title and not plan.startswith("# ") else plan, at)


def _changes(db: sqlite3.Connection, tool: Json, key: str, time: float, cwd: str | None) -> list[Change]:
    name = tool["name"]
    if name not in (*EDITING_TOOLS, "edit_file", "edit_file_v2"):
        return []
    if tool.get("status") != "completed" or tool.get("userDecision") == "rejected":
        return []
    result = arguments_of(tool.get("result"))
    if any(map(result.get, ("rejected", "exitCode", "exitCodeV2", "applyFailed"))):
        return []
    arguments = arguments_of(tool.get("params")) | arguments_of(tool.get("rawArgs"))
    path = path_in(arguments)
    if path and (after := _value(db, result.get("afterContentId", ""))) is not None:
        before = _value(db, result.get("beforeContentId", ""))
        return [Change(key, time, path, cwd, [(before or "", after)], blind=before is None)]
    if path and (chunks := (result.get("diff") or {}).get("chunks")):
        parts = [old_and_new(split_lines(string(chunk["diffString"]))) for chunk in chunks]
        return [Change(key, time, path, cwd, parts)]
    return tool_changes(name, arguments, key, time, cwd)


class CursorTranscript(JsonLinesReader):
    """Transcripts have no tool results, so every edit counts as successful. A failed one matches no lines."""

    agent = "cursor"
    prompt_pattern = b"user_query"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [Path.home() / ".cursor/projects"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix == ".jsonl" and "agent-transcripts" in path.parts

    @cached_property
    def _cwd(self) -> str | None:
        name = self.path.parts[self.path.parts.index("agent-transcripts") - 1].lower()
        return next((str(root) for root in self.roots if _dashed(str(root)) == _dashed(name)), None)

    def concerns(self, searched: int) -> bool:
        return bool(self._cwd) or super().concerns(searched)

    def parent(self) -> Path | None:
        folder = self.path.parent.parent
        return folder / f"{folder.name}.jsonl" if self.path.parent.name == "subagents" else None

    def events(self, position: ReadPosition) -> Iterator[Event]:
        # The database has the same conversation with its times and results.
        with suppress(OSError), read_only(_database()) as db:
            bubbles = f"bubbleId:{self.path.stem}"
            if db.execute("SELECT 1 FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'", [bubbles]).fetchone():
                return
        status, folder = self.path.stat(), self.path.parent
        began = [getattr(status, "st_birthtime", status.st_mtime), status.st_mtime]
        began += [folder.stat().st_mtime] if folder.name == self.path.stem else []
        # Lines have no time. A first reading uses the file's creation time, and later ones its last change.
        self._written = status.st_mtime if position.offset else min(began)
        self._prompts = position.state.setdefault("prompts", {})
        yield from super().events(position)

    def read(self, record: Json, at: int) -> Iterator[Event]:
        if "role" not in record:
            return
        blocks = blocks_in(record["message"]["content"])
        text = text_in(blocks)
        if record["role"] == "user":
            yield from self._user(text, at)
            return
        time = self.state["time"] = self.state.get("time", self._written) + 0.001
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        yield Narration(text := text.replace("[REDACTED]", ""))
        yield Reply(time, "" if calls else text)
        for number, call in enumerate(calls):
            arguments = arguments_of(call["input"])
            self.state["awaits"] = self.state.get("awaits") or starts_task(call["name"], arguments)
            yield from _proposal(call["name"], arguments, [at])
            for change in tool_changes(call["name"], arguments, f"{at}.{number}", time, self._cwd):
                change.asked_at = self._written if self.parent() else None
                yield change

    def _user(self, text: str, at: int) -> Iterator[Event]:
        query = _QUERY.search(text)
        if self.parent() or not (query or "<system_notification>" in text):
            return
        typed = query[1].strip() if query else "<system_notification>"
        if str(at) not in self._prompts:
            time = max(self.state.get("time", 0) + 0.001, _stated_time(text) or self._written)
            repeats = 1 + sum(known[0] == digest(typed) for known in self._prompts.values())
            self._prompts[str(at)] = [digest(typed), repeats, time]
        _, repeats, self.state["time"] = self._prompts[str(at)]
        session = self.path.stem
        prompt = Prompt(_key(session, typed, repeats), self.state["time"], session, typed, self._cwd, at=[at])
        for event in WORDING.events(prompt, awaited=self.state.get("awaits", False)):
            self.state["awaits"] = False
            yield event


def _dashed(path: str) -> str:
    return re.sub(r"[\W_]+", "-", path.lower()).strip("-")


def _stated_time(text: str) -> float | None:
    if stated := _TIMESTAMP.search(text):
        with suppress(ValueError):
            zone = f"{int(stated[2] or 0):+03}{stated[3] or '00'}"
            return datetime.strptime(f"{stated[1]} {zone}", "%b %d, %Y, %I:%M %p %z").timestamp()
    return None


READERS = (CursorDatabase, CursorTranscript)

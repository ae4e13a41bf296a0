"""Reads Cline's sessions, each of which is one JSON document. `older_tasks.py` reads its earlier format."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.cline import sessions_folder
from ctx_ls.agents.cline.commands import command_line
from ctx_ls.agents.cline.older_tasks import ClineTask
from ctx_ls.agents.cline.wording import WORDING
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event, Excerpt
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.rewritten_logs import DocumentReader
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.store.files import read_json


class ClineSession(DocumentReader):
    agent = "cline"
    formats = ("1",)

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [sessions_folder()]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name.endswith(".messages.json")

    @cached_property
    def _cwd(self) -> str | None:
        return optional_string((read_json(self.path.with_name(f"{self.path.parent.name}.json")) or {}).get("cwd"))

    def concerns(self, searched: int) -> bool:
        return self.is_inside(self._cwd) or super().concerns(searched)

    def parent(self) -> Path | None:
        lead = self.path.with_name(f"{self.path.parent.name}.messages.json")
        return None if lead == self.path else lead

    def translate(self, document: Any) -> Iterator[Event]:
        if self.accepts(document.get("version", 1)):
            dialogue = Dialogue(WORDING, self.path.parent.name, self._cwd, is_delegated=self.parent() is not None)
            dialogue.state["time"] = self.path.stat().st_mtime
            yield from self.each(document["messages"], partial(_message, dialogue))


def _message(dialogue: Dialogue, message: Json) -> Iterator[Event]:
    time = dialogue.state["time"] = parse_time(message["ts"]) if "ts" in message else dialogue.state["time"]
    blocks = message["content"] if isinstance(message["content"], list) else []
    text = text_in(message["content"])
    if message["role"] == "assistant":
        yield from dialogue.assistant(time, text)
    elif not any(block["type"] == "tool_result" for block in blocks):
        # What a person typed is nearly always wrapped. The client's own messages state their kind.
        is_own = "<user_" not in text and (message.get("metadata") or {}).get("kind")
        is_summary = "compaction" in str((message.get("metadata") or {}).get("kind"))
        if not (is_own or is_summary or (text and not WORDING.bare(text))):
            yield from dialogue.user(f"{message.get('id')}@{time}", time, text)
    for block in blocks:
        if block["type"] == "tool_use":
            yield from dialogue.call(time, ToolCall(string(block["id"]), string(block["name"]), block.get("input")))
            if block["name"] == "submit_and_exit":
                yield from dialogue.assistant(time, string(block["input"].get("summary", "")))
        elif block["type"] == "tool_result" and (call := dialogue.pending(block["tool_use_id"])):
            for number, outcome in enumerate([] if block.get("is_error") else _outcomes(block.get("content"))):
                yield from _operation(dialogue, call._replace(id=f"{call.id}.{number}"), number, outcome, time)


def _outcomes(content: Any) -> list[Json]:
    """A call has one outcome for each file or command. Only `success` tells whether it failed."""
    if isinstance(content, str):
        content = json.loads(content) if content.startswith(('{"', '[{"')) and content.endswith(("}", "]")) else []
    return [each for each in (content if isinstance(content, list) else [content]) if isinstance(each, dict)]


def _operation(dialogue: Dialogue, call: ToolCall, number: int, outcome: Json, time: float) -> Iterator[Event]:
    output, query = optional_string(outcome.get("result")) or "", optional_string(outcome.get("query")) or ""
    result = ToolResult(time, outcome.get("success") is True, output, created=output.startswith("File created"))
    given = arguments_of(call.arguments)
    if call.name == "read_files":
        call = ToolCall(call.id, "read", {"path": re.sub(r":\d+-\w+$", "", query)})
    elif call.name == "run_commands":
        commands = given.get("commands")
        command = commands[number] if isinstance(commands, list) and number < len(commands) else query
        call = ToolCall(call.id, "bash", {"command": command_line(command)})
    elif call.name == "editor" and result.succeeded:
        # The result's diff is not exact, but it has the whole of each line that was changed.
        if removed := re.findall(r"(?m)^-\d+: (.*\n)", output):
            yield Excerpt(string(given["path"]), dialogue.cwd, "".join(removed))
        is_whole_file = given.get("old_text") is None and given.get("insert_line") is None
        written = {"path": given["path"], "content": given["new_text"]}
        call = ToolCall(call.id, "write", written) if is_whole_file else call._replace(name="edit")
    yield from dialogue.effects(call, result)


READERS = (ClineSession, ClineTask)

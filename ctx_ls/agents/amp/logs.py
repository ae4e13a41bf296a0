"""Reads Amp's threads, each of which is one JSON document."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.amp import data_folder
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.patches import diff_parts
from ctx_ls.agents.common.rewritten_logs import DocumentReader
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.base.text import digest, file_path


class AmpThread(DocumentReader):
    agent = "amp"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [data_folder() / "threads"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.match("T-*.json")

    def translate(self, document: Any) -> Iterator[Event]:
        if "messages" not in document:
            self.accepts("no messages")
            return
        trees = document.get("env", {}).get("initial", {}).get("trees")
        cwd = file_path(string(trees[0]["uri"])) if trees else None
        dialogue = Dialogue(Wording(), self.path.stem, cwd, state={"time": parse_time(document["created"])})
        # A subagent's thread has a prompt that no person typed.
        dialogue.is_delegated = bool(document.get("mainThreadID"))
        yield from self.each(document["messages"], partial(_message, dialogue))


def _message(dialogue: Dialogue, message: Json) -> Iterator[Event]:
    stated = (message.get("meta") or {}).get("sentAt") or (message.get("usage") or {}).get("timestamp") or 0
    time = dialogue.next_time(parse_time(stated))
    blocks = message["content"]
    if message["role"] == "assistant":
        yield from dialogue.assistant(time, text_in(blocks))
    elif message["role"] == "user" and all(block["type"] != "tool_result" for block in blocks):
        yield from dialogue.user(f"{time}#{digest(text_in(blocks))}", time, text_in(blocks))
    for block in blocks:
        if block["type"] == "tool_use":
            yield from dialogue.call(time, ToolCall(string(block["id"]), string(block["name"]), block.get("input")))
        elif block["type"] == "tool_result" and block["run"]["status"] == "done":
            shown = given if isinstance(given := block["run"].get("result"), dict) else {}
            diff = (optional_string(shown.get("diff")) or "").removesuffix("```")
            output = optional_string(shown.get("output") or shown.get("content")) or ""
            result = ToolResult(time, not shown.get("exitCode"), output, diff_parts(diff))
            yield from dialogue.result(block["toolUseID"], result)


READERS = (AmpThread,)

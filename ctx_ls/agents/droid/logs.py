"""Reads Droid's sessions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, blocks_in, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.droid import config_folder

# The client adds these blocks to a person's message.
_CONTEXT = (
    r"\s*<system-(?:reminder|notification)>|Contents of .+ \(lines \d+-\d+ of \d+\):|"
    r"Request (?:cancelled|interrupted) by user"
)
_FAILED = r'\AError\b|\A\{"success": ?false|\[Process exited with code [1-9]\d*\]\s*\Z'


class DroidSession(DialogueLines):
    agent = "droid"
    formats = ("1", "2")
    prompt_pattern = rb'"role": ?"user"(?!.*"tool_result")'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions"]

    def parent(self) -> Path | None:
        caller = optional_string(self.header().get("callingSessionId"))
        return self.path.with_name(f"{caller}.jsonl") if caller and re.fullmatch(r"[\w-]+", caller) else None

    def begin(self, header: Json) -> bool:
        self.dialogue.cwd = optional_string(header.get("cwd"))
        return self.accepts(header.get("version", 1))

    def translate(self, record: Json) -> Iterator[Event]:
        if record["type"] != "message":
            return
        message, time = record["message"], parse_time(record["timestamp"])
        blocks = blocks_in(message["content"])
        if message["role"] == "assistant":
            yield from self.dialogue.assistant(time, text_in(blocks))
        for block in blocks:
            if block["type"] == "tool_use":
                call = ToolCall(string(block["id"]), string(block["name"]), block.get("input"))
                yield from self.dialogue.call(time, call)
            elif block["type"] == "tool_result":
                output = text_in(block.get("content"))
                succeeded = not (block.get("is_error") or re.search(_FAILED, output))
                yield from self.dialogue.result(block["tool_use_id"], ToolResult(time, succeeded, output))
        is_persons = message.get("visibility") in (None, "both") and not message.get("hookEventName")
        typed = [each for each in blocks if each["type"] == "text" and not re.match(_CONTEXT, each["text"])]
        if message["role"] == "user" and is_persons and (typed or any(each["type"] == "image" for each in blocks)):
            yield from self.dialogue.user(f"{record.get('id')}@{time}", time, text_in(typed))


READERS = (DroidSession,)

"""Reads the sessions of Mistral Vibe 2, whose messages have OpenAI's form and no times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import MALFORMED, Json, parse_time, string, text_in
from ctx_ls.agents.common.rewritten_logs import DocumentReader, load_lines
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.agents.mistral_vibe.folders import logs_folder, working_folder
from ctx_ls.base.text import digest
from ctx_ls.store.files import read_json

_FAILURES = ("<tool_error>", "<user_cancellation>", "Tool execution not permitted", "Tool execution skipped")
_WORDING = Wording(openings=(("nudge", r"<vibe_(?:warning|stop_event)>"),))


class VibeMessages(DocumentReader):
    """A rewind rewrites the file, so it is read as a whole. Subagents' logs are not read."""

    agent = "mistral-vibe"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [logs_folder()]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "messages.jsonl" and path.parents[1] == logs_folder()

    def concerns(self, searched: int) -> bool:
        return self.is_inside(working_folder(self.path.parent)) or super().concerns(searched)

    def load(self) -> list[Json]:
        return load_lines(self.path)

    def translate(self, document: Any) -> Iterator[Event]:
        session, began = self.path.parent, self.path.stat().st_mtime
        with suppress(*MALFORMED):
            began = parse_time((read_json(session / "meta.json") or {})["start_time"])
        dialogue = Dialogue(_WORDING, session.name, working_folder(session))
        return self.each_undated(document, began, partial(_message, dialogue))


def _message(dialogue: Dialogue, number: int, message: Json, time: float) -> Iterator[Event]:
    role, text = message["role"], text_in(message.get("content"))
    if role == "user" and not (message.get("injected") or message.get("context_boundary")):
        key = message.get("message_id") or f"{dialogue.session}#{number}#{digest(text)}"
        yield from dialogue.user(string(key), time, string(message.get("input_text") or text))
    elif role == "assistant":
        yield from dialogue.assistant(time, text)
        for call in message.get("tool_calls") or []:
            function = call["function"]
            yield from dialogue.call(
                time, ToolCall(string(call["id"]), string(function["name"]), function["arguments"])
            )
    elif role == "tool":
        result = ToolResult(time, not text.startswith(_FAILURES), text, created="\nfile_existed: False" in text[:2000])
        yield from dialogue.result(message["tool_call_id"], result)

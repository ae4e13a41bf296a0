"""Reads Qwen Code's chats, and those of its subagents."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Kind
from ctx_ls.agents.qwen_code import runtime_folder
from ctx_ls.agents.qwen_code.wording import WORDING

_QUEUED = "mid_turn_user_message"
_COMMAND_FAILED = r"(?m)^Exit Code: (?!0\b|\(none\))|^Command (?:was cancelled|timed out)"


class QwenChat(DialogueLines):
    agent = "qwen-code"
    prompt_pattern = rb'"type": ?"user"'
    wording = WORDING

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [runtime_folder() / "projects"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix == ".jsonl" and not {"chats", "subagents"}.isdisjoint(path.parts[-3:-1])

    def parent(self) -> Path | None:
        folder = self.path.parent
        return folder.parents[1] / f"chats/{folder.name}.jsonl" if folder.parent.name == "subagents" else None

    def translate(self, record: Json) -> Iterator[Event]:
        if "message" not in record:
            return
        dialogue, time, parts = self.dialogue, parse_time(record["timestamp"]), record["message"].get("parts") or []
        dialogue.cwd, dialogue.branch = optional_string(record.get("cwd")), optional_string(record.get("gitBranch"))
        dialogue.session = string(record["sessionId"])
        text = "\n".join(string(part["text"]) for part in parts if "text" in part and not part.get("thought"))
        if record["type"] == "user":
            shown = optional_string((record.get("systemPayload") or {}).get("displayText"))
            queued = record.get("subtype") == _QUEUED
            yield from dialogue.user(string(record["uuid"]), time, shown or text, kind=_kind(record), queued=queued)
        elif record["type"] == "assistant":
            yield from dialogue.assistant(time, text)
        for part in parts:
            if call := part.get("functionCall"):
                yield from dialogue.call(time, ToolCall(call.get("id", ""), string(call["name"]), call.get("args")))
            elif answer := part.get("functionResponse"):
                result = _result(answer.get("response") or {}, record.get("toolCallResult") or {}, time)
                yield from dialogue.result(answer.get("id", ""), result)


def _kind(record: Json) -> Kind | None:
    if record.get("provenance", "real_user") == "real_user" and record.get("subtype") in (None, _QUEUED):
        return None
    return "notice" if record.get("subtype") == "notification" else "other"


def _result(response: Json, outcome: Json, time: float) -> ToolResult:
    output = optional_string(response.get("output") or response.get("error")) or ""
    exited = output.startswith("Command") and re.search(_COMMAND_FAILED, output)
    succeeded = outcome.get("status", "success") == "success" and not (response.get("error") or exited)
    shown = display if isinstance(display := outcome.get("resultDisplay"), dict) else {}
    is_whole = "newContent" in shown and not any("truncated" in key.lower() and shown[key] for key in shown)
    parts = [(string(shown.get("originalContent") or ""), string(shown["newContent"]))] if is_whole else None
    return ToolResult(time, succeeded, output, parts, created=output.startswith("Successfully created"))


READERS = (QwenChat,)

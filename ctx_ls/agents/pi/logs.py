"""Reads pi's sessions. Their entries form a tree, but edits on every branch happened, so they are read in order."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Event, NewConversation
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.patches import diff_parts
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.pi import config_folder, sessions_folder
from ctx_ls.agents.pi.wording import WORDING
from ctx_ls.base.text import digest
from ctx_ls.store.files import read_json


class PiSession(DialogueLines):
    agent = "pi"
    formats = ("1", "2", "3")
    prompt_pattern = rb'"role": ?"user"'
    wording = WORDING

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        """The setting `sessionDir` is relative to the folder in which pi runs."""
        chosen = (
            root / os.path.expanduser(named)
            for root in roots
            for folder in (config_folder(), root / ".pi")
            if (named := optional_string((read_json(folder / "settings.json") or {}).get("sessionDir")))
        )
        return list(dict.fromkeys([sessions_folder(), *chosen]))

    def begin(self, header: Json) -> bool:
        self.dialogue.session = optional_string(header.get("id")) or self.path.stem
        self.dialogue.cwd = optional_string(header.get("cwd"))
        return self.accepts(header.get("version", 1))

    def translate(self, record: Json) -> Iterator[Event]:
        time, state = parse_time(record["timestamp"]), self.state
        if record["type"] == "session":
            return
        # On another branch, "yes" does not answer the last request.
        if "last" in state and record.get("parentId") != state["last"]:
            state["busy_until"] = 0
            yield NewConversation()
        state["last"] = optional_string(record.get("id"))
        message = record["message"] if record["type"] == "message" else {"role": record["type"]}
        match message["role"]:
            case "user":
                typed, text = parse_time(message.get("timestamp", record["timestamp"])), text_in(message["content"])
                queued, state["running"] = typed < state.get("busy_until", 0), True
                yield from self.dialogue.user(f"{typed}#{digest(text)}", time, text, queued=queued)
            case "custom_message" if not state.get("running"):
                yield from self.dialogue.user("", time, "", kind="other")
            case "assistant":
                state |= {"running": message.get("stopReason") == "toolUse", "busy_until": 0}
                yield from self.dialogue.assistant(time, text_in(message["content"]))
                for block in message["content"]:
                    if block["type"] == "toolCall":
                        call = ToolCall(string(block["id"]), string(block["name"]), block.get("arguments"))
                        yield from self.dialogue.call(time, call)
            case "toolResult":
                state["busy_until"] = time
                yield from self.dialogue.result(message["toolCallId"], _result(message, time))


def _result(message: Json, time: float) -> ToolResult:
    details = message.get("details")
    patch = optional_string(details.get("patch")) if isinstance(details, dict) else None
    return ToolResult(
        time, not message.get("isError"), text_in(message["content"]), diff_parts(patch) if patch else None
    )


READERS = (PiSession,)

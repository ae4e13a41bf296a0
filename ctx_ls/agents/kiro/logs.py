"""Reads the sessions of Kiro's command line and of its editor. A JSON file beside each log names the folder."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Event, Unprompted
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.tool_calls import ToolResult
from ctx_ls.agents.kiro import config_folder
from ctx_ls.agents.kiro.classic_chats import KiroDatabase
from ctx_ls.agents.kiro.tools import tool_call, tool_result
from ctx_ls.agents.kiro.wording import WORDING
from ctx_ls.store.files import read_json


class KiroCommandLine(DialogueLines):
    agent = "kiro"
    formats = ("v1",)
    wording = WORDING
    prompt_pattern = rb'"kind": ?"Prompt"'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions/cli"]

    @cached_property
    def _facts(self) -> Json:
        return read_json(self.path.with_suffix(".json")) or {}

    def concerns(self, searched: int) -> bool:
        return self.is_inside(optional_string(self._facts.get("cwd"))) or super().concerns(searched)

    def parent(self) -> Path | None:
        """A session that was rewound names a parent too. The reason alone tells nothing, as it is the default."""
        id, reason = optional_string(self._facts.get("parent_session_id")), self._facts.get("session_created_reason")
        is_subagent = id and reason in (None, "subagent") and re.fullmatch(r"[\w-]+", id)
        return self.path.with_name(f"{id}.jsonl") if is_subagent else None

    def begin(self, header: Json) -> bool:
        _require(self._facts, self.path.with_suffix(".json"))
        self.dialogue.cwd = optional_string(self._facts.get("cwd"))
        return self.accepts(header.get("version", "v1"))

    def translate(self, record: Json) -> Iterator[Event]:
        if record["kind"] not in ("Prompt", "AssistantMessage", "ToolResults"):
            return
        data, dialogue = record["data"], self.dialogue
        # Only a prompt has a time, in whole seconds.
        stated = (data.get("meta") or {}).get("timestamp", 0) * 1000 or self._facts.get("created_at", 0)
        time = dialogue.next_time(parse_time(stated))
        blocks = [(each["kind"], each["data"]) for each in data["content"]]
        text = "\n".join(string(words) for kind, words in blocks if kind == "text")
        if record["kind"] == "AssistantMessage":
            yield from dialogue.assistant(time, text)
        for kind, block in blocks:
            if kind == "toolUse":
                yield from dialogue.call(time, tool_call(block["toolUseId"], block["name"], block.get("input")))
            elif kind == "toolResult":
                result = tool_result(time, block.get("status"), [each["data"] for each in block["content"]])
                yield from dialogue.result(block["toolUseId"], result)
        if record["kind"] == "Prompt":
            yield from dialogue.user(string(data["message_id"]), time, text)
        elif record["kind"] == "ToolResults" and text.strip() and not dialogue.is_delegated:
            # Nothing says who wrote a text that comes with results.
            yield from dialogue.user("", time, text, kind="other")


class KiroEditor(DialogueLines):
    agent = "kiro"
    formats = ("1",)
    wording = WORDING
    prompt_pattern = rb'"type": ?"user"'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "messages.jsonl" or path.match("sub-executions/*.jsonl")

    @cached_property
    def _facts(self) -> Json:
        return read_json((self.parent() or self.path).with_name("session.json")) or {}

    @property
    def _cwd(self) -> str | None:
        folders = self._facts.get("workspacePaths")
        return optional_string(folders[0]) if isinstance(folders, list) and len(folders) == 1 else None

    def concerns(self, searched: int) -> bool:
        return self.is_inside(self._cwd) or super().concerns(searched)

    def parent(self) -> Path | None:
        return self.path.parent.with_name("messages.jsonl") if self.path.parent.name == "sub-executions" else None

    def begin(self, header: Json) -> bool:
        _require(self._facts, self.path.with_name("session.json"))
        self.dialogue.session, self.dialogue.cwd = (self.parent() or self.path).parent.name, self._cwd
        return self.accepts(str(self._facts.get("schemaVersion", 1)).partition(".")[0])

    def translate(self, record: Json) -> Iterator[Event]:
        payload, time, dialogue = record["payload"], parse_time(record["timestamp"]), self.dialogue
        if dialogue.is_delegated:
            self.state.setdefault("delegated_at", time)
        if payload["type"] == "user":
            # The client steers a turn with its own notices too. Only the id tells a person's message from them.
            steers, id = bool(payload.get("source")), string(record["id"])
            if not steers or id.startswith("steer-"):
                self.state["is_asked"] = not steers
                yield from dialogue.user(f"{id}@{time}", time, text_in(payload["content"]), queued=steers)
        elif payload["type"] == "turn_start" and not dialogue.is_delegated:
            # A hook or a workflow can start a turn. Such a start is the only kind that is replayed.
            if self.is_replaying or not self.state.pop("is_asked", False):
                yield Unprompted(dialogue.at, time)
        elif payload["type"] == "assistant" and payload.get("operationType") not in ("Reasoning", "Summary"):
            yield from dialogue.assistant(time, text_in(payload["content"]))
        elif payload["type"] == "tool_call":
            yield from dialogue.call(time, tool_call(payload["toolCallId"], payload["toolName"], payload.get("args")))
        elif payload["type"] == "tool_result":
            output = optional_string(payload.get("content")) or ""
            succeeded = payload.get("success") is True and not re.search(r"\nExit Code: [1-9]\d*\s*\Z", output)
            if shown := re.match(r"(?s)<file name=[^\n]*\n<content>\n(.*)\n</content>", output):
                output = shown[1]
            yield from dialogue.result(payload["toolCallId"], ToolResult(time, succeeded, output))


def _require(facts: Json, file: Path) -> None:
    """Lines are read only once, so they wait while the file that names their folder is being rewritten."""
    if not facts and file.exists():
        raise OSError(f"{file.name} is half written")


READERS = (KiroCommandLine, KiroEditor, KiroDatabase)

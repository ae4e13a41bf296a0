"""Reads the log that Kimi Code keeps for each agent of a session. It repeats every message; one form is read."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, string, text_in
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Kind
from ctx_ls.agents.kimi_code import config_folder
from ctx_ls.base.text import digest
from ctx_ls.store.files import read_json


class KimiLog(DialogueLines):
    agent = "kimi-code"
    formats = ("1",)
    prompt_pattern = rb'"turn\.(?:prompt|steer)"'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.match("agents/*/wire.jsonl")

    @cached_property
    def _cwd(self) -> str | None:
        state = read_json(self.path.parents[2] / "state.json") or {}
        return optional_string(state.get("cwd") or state.get("workDir"))

    def concerns(self, searched: int) -> bool:
        return self.is_inside(self._cwd) or super().concerns(searched)

    def parent(self) -> Path | None:
        return None if self.path.parent.name == "main" else self.path.parents[1] / "main/wire.jsonl"

    def begin(self, header: Json) -> bool:
        self.dialogue.session, self.dialogue.cwd = self.path.parents[2].name, self._cwd
        return self.accepts(str(header.get("protocol_version", 1)).partition(".")[0])

    def translate(self, record: Json) -> Iterator[Event]:
        if record["type"] in ("turn.prompt", "turn.steer"):
            time, (text, kind) = parse_time(record["time"]), _input(record)
            queued = record["type"] == "turn.steer"
            yield from self.dialogue.user(f"{time}#{digest(text)}", time, text, kind=kind, queued=queued)
        elif record["type"] == "context.append_loop_event":
            event, time = record["event"], parse_time(record["time"])
            if event["type"] == "content.part":
                yield from self.dialogue.assistant(time, text_in([event["part"]]))
            elif event["type"] == "tool.call":
                call = ToolCall(string(event["toolCallId"]), string(event["name"]), event.get("args"))
                yield from self.dialogue.call(time, call)
            elif event["type"] == "tool.result":
                result = ToolResult(time, not event["result"].get("isError"), text_in(event["result"].get("output")))
                yield from self.dialogue.result(event["toolCallId"], result)


def _input(record: Json) -> tuple[str, Kind | None]:
    """Returns what the person typed, or else the kind of message that the client sent."""
    origin = record.get("origin") or {"kind": "user"}
    if origin["kind"] == "user":
        # The text of each skill that the message names comes before it.
        return text_in(record["input"][len(origin.get("skillActivations") or []) :]), None
    if origin.get("trigger") == "user-slash":
        name, given = (
            origin.get("skillName") or origin["commandName"],
            origin.get("skillArgs") or origin.get("commandArgs"),
        )
        return f"/{name} {given or ''}", None
    if origin["kind"] in ("retry", "hook_result") or origin.get("name") in ("stop_hook", "goal_continuation"):
        return "", "nudge"
    return "", "notice" if origin["kind"] in ("task", "background_task") else "other"


READERS = (KimiLog,)

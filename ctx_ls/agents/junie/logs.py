"""Reads Junie's sessions. They log each change to a block on the screen, and repeat the blocks when a task ends."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.common.dialogue_lines import DialogueLines
from ctx_ls.agents.common.log_events import Change, Event, Reply
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, remember, string
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.rewritten_logs import load_lines
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.junie import config_folder
from ctx_ls.base import lazy
from ctx_ls.base.text import digest

_STEPS = ("FileChangesBlockUpdatedEvent", "TerminalBlockUpdatedEvent", "McpBlockUpdatedEvent")
_EDITOR_TOOLS = {"create_new_file": "write", "replace_text_in_file": "edit", "apply_patch": "apply_patch"}
# A call of the editor's tools counts as completed even if it failed. Only its description tells.
_WENT_WELL = lazy.regex(r"(?is)(?!.*\b(?:fail|unsuccess|not\b|unable)).*\bsuccess")
# A task that has been silent for longer may have crashed.
_BUSY_SECONDS = 60


class JunieSession(DialogueLines):
    agent = "junie"
    formats = ("events",)
    prompt_pattern = rb'"kind": ?"User(?:Prompt|Response)Event"'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions"]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "events.jsonl"

    @cached_property
    def _listed(self) -> Json:
        with suppress(OSError):
            listed = load_lines(self.path.parent.with_name("index.jsonl"))
            return next((each for each in listed if each.get("sessionId") == self.path.parent.name), {})
        return {}

    def concerns(self, searched: int) -> bool:
        return self.is_inside(optional_string(self._listed.get("projectDir"))) or super().concerns(searched)

    def begin(self, header: Json) -> bool:
        self.dialogue.session = self.path.parent.name
        return self.accepts("events" if "kind" in header or not header else "records without a kind")

    def translate(self, record: Json) -> Iterator[Event]:
        kind, state, dialogue = record["kind"], self.state, self.dialogue
        dialogue.cwd = optional_string(self._listed.get("projectDir")) or state.get("folder")
        # Older releases state no times, so the offset keeps the order.
        time = parse_time(record.get("timestampMs") or self._began() + dialogue.at[0] / 1000)
        is_busy = time - state.pop("busy_at", 0) < _BUSY_SECONDS
        block = record["event"]["agentEvent"] if kind == "SessionA2uxEvent" else {}
        has_ended = kind in ("TaskState", "CancelAgentEvent") or block.get("kind") == "ResultBlockUpdatedEvent"
        if kind == "TaskStartedEvent" or (is_busy and not has_ended):
            state["busy_at"] = time
        if kind == "UserPromptEvent" or (kind == "UserResponseEvent" and not record.get("isChoice")):
            text, is_answer = string(record.get("presentablePrompt") or record["prompt"]), kind == "UserResponseEvent"
            key = f"{record.get('requestId') or (dialogue.session, dialogue.at)}#{digest(text)}"
            yield from dialogue.user(
                key, time, text, kind="answer" if is_answer else None, queued=is_busy and not is_answer
            )
        elif block:
            yield from self._block(block, time, is_repeat=record["event"].get("state") != "IN_PROGRESS")

    def _began(self) -> float:
        began: float = self._listed.get("createdAt") or self._saved.setdefault("began", self.path.stat().st_mtime * 1e3)
        return began

    def _block(self, block: Json, time: float, *, is_repeat: bool) -> Iterator[Event]:
        kind, started = block["kind"], self.state.setdefault("started", {})
        if kind == "CurrentDirectoryUpdatedEvent" and block.get("currentDirectory"):
            # Paths are relative to the project, which is where the shell starts.
            self.state.setdefault("folder", string(block["currentDirectory"]))
        elif kind == "AgentThoughtBlockUpdatedEvent" and not is_repeat:
            yield from self.dialogue.assistant(time, string(block.get("text", "")))
        elif kind == "ResultBlockUpdatedEvent" and block.get("agent", {}).get("kind", "MainAgent") == "MainAgent":
            yield from self.dialogue.assistant(time, string(block.get("result", "")).removeprefix("### Summary\n"))
        elif kind in _STEPS and block.get("status") == "IN_PROGRESS":
            remember(started, string(block["stepId"]), True)
        elif kind in _STEPS and (started.pop(block["stepId"], False) or not is_repeat):
            yield Reply(time, "")
            yield from self._step(block, time)

    def _step(self, block: Json, time: float) -> Iterator[Event]:
        id, is_done = string(block["stepId"]), block.get("status") == "COMPLETED"
        if "command" in block:
            result = ToolResult(time, is_done and not block.get("exitCode"), string(block.get("output") or ""))
            yield from self.dialogue.effects(ToolCall(id, "bash", {"command": block["command"]}), result)
        elif tool := _EDITOR_TOOLS.get(block.get("toolName", "").rpartition("/")[2]):
            given = arguments_of(block.get("input"))
            call = ToolCall(id, tool, {"path": given.get("pathInProject"), "content": given.get("text")} | given)
            succeeded = is_done and "input" in block and bool(_WENT_WELL.match(block.get("details", "")))
            yield from self.dialogue.effects(call, ToolResult(time, succeeded))
        for number, change in enumerate(block.get("changes", []) if is_done else []):
            old, new = ((change.get(side) or {}).get("text") for side in ("beforeContent", "afterContent"))
            if new is not None:
                parts = [(string(old or ""), string(new))]
                yield Change(f"{id}#{number}", time, string(change["afterRelativePath"]), self.dialogue.cwd, parts)


READERS = (JunieSession,)

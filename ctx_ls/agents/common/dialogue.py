"""Turns a conversation's messages into events, so that a reader only has to find them in its format."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ctx_ls.agents.common.log_events import Change, Event, Narration, OutcomeEvidence, Prompt, Reply
from ctx_ls.agents.common.log_reader import MALFORMED, Json, remember
from ctx_ls.agents.common.options import OFFERING_TOOLS, options_in
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult, effects_of
from ctx_ls.agents.common.wording import Kind, Wording, starts_task


@dataclass
class Dialogue:
    wording: Wording
    session: str
    cwd: str | None
    is_delegated: bool = False
    """Whether a subagent holds it. Its edits then belong to the turn that was under way when it got its task."""
    branch: str | None = None
    state: Json = field(default_factory=dict)
    """Facts that a reader may save between readings. They hold no text."""
    at: list[int] = field(default_factory=list)
    """The offset of the line being read, in a log that is read by lines."""

    def __post_init__(self) -> None:
        self._calls: dict[str, ToolCall] = {}

    def next_time(self, stated: float) -> float:
        """Returns a time after the last message's, for a log whose own times are coarse or missing."""
        self.state["time"] = time = max(float(self.state.get("time", 0)) + 0.001, stated)
        return time

    def user(
        self, key: str, time: float, text: str, *, kind: Kind | None = None, queued: bool = False
    ) -> Iterator[Event]:
        """`kind` is as in `Wording.events`. The other arguments are as in `Prompt`."""
        if self.is_delegated:
            self.state["delegated_at"] = time
            return
        prompt = Prompt(key, time, self.session, text, self.cwd, self.branch, queued=queued, at=self.at)
        for event in self.wording.events(prompt, awaited=self.state.get("awaits", False), kind=kind):
            self.state["awaits"] = queued and self.state.get("awaits", False)
            yield event

    def assistant(self, time: float, text: str) -> Iterator[Event]:
        if text.strip():
            yield Narration(text, self.at)
            if not self.is_delegated:
                yield Reply(time, text)

    def call(self, time: float, call: ToolCall) -> Iterator[Event]:
        self._calls[call.id] = call
        remember(self.state.setdefault("calls", {}), call.id, self.at)
        if self.is_delegated:
            return
        self.state["awaits"] = self.state.get("awaits") or starts_task(call.name, call.arguments)
        yield Reply(time, "")
        if call.name in OFFERING_TOOLS:
            with suppress(*MALFORMED):
                yield from options_in(time, arguments_of(call.arguments))

    def pending(self, id: str) -> ToolCall | None:
        return self._calls.get(id)

    def result(self, id: str, result: ToolResult) -> Iterator[Event]:
        self.state.get("calls", {}).pop(id, None)
        if call := self._calls.pop(id, None):
            yield from self.effects(call, result)

    def effects(self, call: ToolCall, result: ToolResult) -> Iterator[Event]:
        """This is for a log that holds a call and its result together, or several calls in one."""
        for event in effects_of(call, result, self.cwd):
            if isinstance(event, Change) and self.is_delegated:
                event.asked_at = self.state.get("delegated_at", result.time)
            if not (isinstance(event, OutcomeEvidence) and self.is_delegated):
                yield event

    def offsets_of_pending_calls(self) -> list[int]:
        return [at for offsets in self.state.get("calls", {}).values() for at in offsets]

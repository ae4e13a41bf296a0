"""Describes Copilot's hook events and replies."""

from collections.abc import Mapping

from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in, reply_fields, text_in
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.base import lazy

# The command line ends a command's output with this. The same words earlier on were printed by the command.
_EXIT_CODE = lazy.regex(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>\s*\Z")
# A hook that is listed under a name such as `preToolUse` gets other keys, and no name. The first key found tells it.
_CAMEL_CASE = {"tool_name": "toolName", "tool_input": "toolArgs", "tool_result": "toolResult"}
_EVENTS_BY_KEY = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "prompt": "UserPromptSubmit",
    "source": "SessionStart",
    "trigger": "PreCompact",
    "stopReason": "Stop",
}


class CopilotDialect(HookDialect):
    takes_context_before_tool = True

    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        renamed = {name: payload[given] for name, given in _CAMEL_CASE.items() if given in payload}
        if not text_in(payload, "hook_event_name", "hookEventName"):
            renamed["hook_event_name"] = next((name for key, name in _EVENTS_BY_KEY.items() if key in payload), "")
        return super().parse(agent, payload | renamed, environment)

    def result_fields(self, response: object) -> Json:
        result = object_in(response)
        has_failed = text_in(result, "result_type", "resultType") in ("failure", "denied", "rejected")
        return {"stdout": text_in(result, "text_result_for_llm", "textResultForLlm"), "error": has_failed} | result

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        if event.command and (stated := _EXIT_CODE.search(event.output[-200:])):
            event.exit_code = int(stated[1])

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        """The command line reads the fields at the top level, and VS Code reads the nested ones."""
        fields = reply_fields(text, deny=deny)
        return {"hookSpecificOutput": {"hookEventName": event.name, **fields}, **fields}


DIALECT = CopilotDialect()

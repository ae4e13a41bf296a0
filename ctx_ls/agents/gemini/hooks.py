"""Describes Gemini CLI's hook events and replies."""

from collections.abc import Mapping

from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.base import lazy

# The client appends its status lines to the output. The same words earlier on were printed by the command.
_LAST_LINES = r"(?:\n(?:[A-Z][\w ]+: .*|</\w+>)){0,4}\s*\Z"
_EXIT_CODE = lazy.regex(r"\nExit Code: (-?\d{1,9})" + _LAST_LINES)
_SIGNAL = lazy.regex(r"\nSignal: \w+" + _LAST_LINES)
_UNFINISHED = lazy.regex(r"(?:<\w+>\n)?Command (?:moved to background|is running in|was [\w ]*cancelled)")


class GeminiDialect(HookDialect):
    event_kinds = {
        **HookDialect.event_kinds,
        "beforeagent": "prompt",
        "beforetool": "before",
        "aftertool": "after",
        "precompress": "compact",
        "afteragent": "stop",
    }
    edit_tools = (*HookDialect.edit_tools, "replace")

    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        """The client announces an automatic compression before nearly every request, so only a manual one counts."""
        event = super().parse(agent, payload, environment)
        event.kind = "other" if event.kind == "compact" and event.source != "manual" else event.kind
        return event

    def result_fields(self, response: object) -> Json:
        result = object_in(response)
        original = object_in(result.get("returnDisplay")).get("originalContent")
        return {"stdout": result.get("llmContent"), "originalFile": original} | result

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        """If no code is stated, it is 0, unless the command was killed, cancelled or left running."""
        if stated := _EXIT_CODE.search(event.output):
            event.exit_code = int(stated[1])
        elif event.command and event.exit_code is None:
            event.failed |= bool(_SIGNAL.search(event.output))
            event.exit_code = None if event.failed or _UNFINISHED.match(event.output) else 0

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json | str:
        return {"decision": "deny", "reason": text} if deny else super().reply(event, text, deny=False)


DIALECT = GeminiDialect()

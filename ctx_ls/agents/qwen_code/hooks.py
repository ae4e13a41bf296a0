"""Describes Qwen Code's hook events. They have Claude Code's form, and hold results in Gemini CLI's."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.base import lazy

# The client appends its status lines to the output. The same words earlier on were printed by the command.
_EXIT_CODE = lazy.regex(r"\nExit Code: (-?\d{1,9})\nSignal: .*(?:\n.*){0,3}\s*\Z")


class QwenDialect(HookDialect):
    def result_fields(self, response: object) -> Json:
        result = object_in(response)
        original = object_in(result.get("returnDisplay")).get("originalContent")
        return {"stdout": result.get("llmContent"), "originalFile": original} | result

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        if event.command and (stated := _EXIT_CODE.search(event.output[-1000:])):
            event.exit_code = int(stated[1])


DIALECT = QwenDialect()

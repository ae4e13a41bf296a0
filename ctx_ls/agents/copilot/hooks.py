"""Describes Copilot's hook events and replies."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent


class CopilotDialect(HookDialect):
    takes_context_before_tool = True

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        """The command line reads the fields at the top level, and VS Code reads the nested ones."""
        answer = super().reply(event, text, deny=deny)
        return answer | {name: value for name, value in answer["hookSpecificOutput"].items() if name != "hookEventName"}


DIALECT = CopilotDialect()

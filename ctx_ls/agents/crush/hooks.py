"""Describes the reply to Crush's hook, which runs only before a tool."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent


class CrushDialect(HookDialect):
    takes_context_before_tool = True

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        return {"decision": "deny", "reason": text} if deny else {"context": text}


DIALECT = CrushDialect()

"""Describes Cursor's hook events and replies."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent


class CursorDialect(HookDialect):
    event_kinds = {**HookDialect.event_kinds, "beforesubmitprompt": "prompt"}

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        if deny:
            return {"permission": "deny", "agent_message": text, "user_message": text}
        return {"additional_context": text} | ({"continue": True} if event.kind == "prompt" else {})


DIALECT = CursorDialect()

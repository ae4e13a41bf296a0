"""Describes Mistral Vibe's hook events and replies."""

import os
from collections.abc import Mapping

from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in, text_in
from ctx_ls.agents.common.hook_events import HookEvent


class VibeDialect(HookDialect):
    event_kinds = {"pre_tool": "before", "post_tool": "after", "post_agent": "stop"}
    edit_tools = (*HookDialect.edit_tools, "search_replace")

    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        tool = (text_in(payload, "tool_name") or "").removeprefix("file_system.")
        event = super().parse(agent, payload | {"tool_name": tool, "error": payload.get("tool_error")}, environment)
        event.failed |= payload.get("tool_status", "success") != "success"
        # Version 3 names the session's folder. The reader knows that log by this file.
        if os.path.isdir(event.transcript):
            event.transcript = os.path.join(event.transcript, "CURRENT")
        return event

    def result_fields(self, response: object) -> Json:
        result = object_in(response)
        return result | {"exitCode": result.get("returncode")}

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        return {"decision": "deny", "reason": text} if deny else {"hook_specific_output": {"additional_context": text}}


DIALECT = VibeDialect()

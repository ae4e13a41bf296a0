"""Describes Cursor's hook settings and replies."""

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.setup import POWERSHELL_COMMAND, Setup

SETUP = Setup(
    hooks_file=".cursor/hooks.json",
    events=dict.fromkeys(("sessionStart", "preToolUse", "postToolUse", "postToolUseFailure", "stop"), ""),
    servers_file=".cursor/mcp.json",
    to_approve="Trust the workspace, and approve the MCP server `ctx` in Cursor's settings. Its hooks cannot add to a "
    "prompt, so history comes only through MCP. This follows Cursor's documentation, and is untested.",
    hook_entry=lambda command, matcher: {"command": command},
    hooks_header={"version": 1},
    windows_command=POWERSHELL_COMMAND,
)


class CursorDialect(HookDialect):
    def has_sent(self, payload: Json) -> bool:
        """Cursor also runs the hooks that were installed for Claude Code."""
        return "cursor_version" in payload

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        if deny:
            return {"permission": "deny", "agent_message": text, "user_message": text}
        return {"additional_context": text}

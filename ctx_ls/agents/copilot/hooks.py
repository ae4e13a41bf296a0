"""Describes Copilot's hook settings and replies."""

import os

from ctx_ls.agents.common.hook_dialect import HookDialect, Json
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.setup import POWERSHELL_COMMAND, Setup

SETUP = Setup(
    hooks_file=".github/hooks/ctx-ls.json",
    events=dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"), ""),
    servers_file=".vscode/mcp.json",
    servers_key="servers",
    to_approve="VS Code will ask you to trust the MCP server `ctx`; for Copilot's command line, add `ctx mcp` with "
    "/mcp add. This follows Copilot's documentation, and is untested.",
    hook_entry=lambda command, matcher: {
        "type": "command",
        "command": command,
        "powershell" if os.name == "nt" else "bash": command,
    },
    hooks_header={"version": 1},
    windows_command=POWERSHELL_COMMAND,
)


class CopilotDialect(HookDialect):
    takes_context_before_tool = True

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json:
        """The command line reads the fields at the top level, and VS Code reads the nested ones."""
        answer = super().reply(event, text, deny=deny)
        return answer | {name: value for name, value in answer["hookSpecificOutput"].items() if name != "hookEventName"}

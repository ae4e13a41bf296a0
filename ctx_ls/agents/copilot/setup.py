"""Describes Copilot's settings for hooks and MCP servers."""

import os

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

"""Describes Cursor's settings for hooks and MCP servers."""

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

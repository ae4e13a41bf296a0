"""Describes Claude Code's settings for hooks and MCP servers."""

from ctx_ls.agents.claude_code import config_folder
from ctx_ls.agents.common.setup import OffSwitch, Setup, lists_our_server

SETUP = Setup(
    hooks_file=".claude/settings.json",
    events={
        "SessionStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit|Bash",
        "PostToolUse": "",
        "PostToolUseFailure": "",
        "Stop": "",
    },
    servers_file=".mcp.json",
    to_approve="Claude Code will ask you to trust this folder and the MCP server `ctx`. "
    "Start it in the repository's root: from a subfolder it does not run these hooks.",
    off_switches=(
        OffSwitch("disableAllHooks", "hooks", lambda value: value is True),
        OffSwitch("disabledMcpjsonServers", "MCP server", lists_our_server),
    ),
    settings_files=lambda root: [
        root / ".claude/settings.local.json",
        root / ".claude/settings.json",
        config_folder() / "settings.json",
    ],
)

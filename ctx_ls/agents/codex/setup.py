"""Describes Codex's settings for hooks and MCP servers."""

from ctx_ls.agents.codex import config_folder
from ctx_ls.agents.common.setup import SERVER_NAME, OffSwitch, Setup

SETUP = Setup(
    hooks_file=".codex/hooks.json",
    events=dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"), ""),
    servers_file=".codex/config.toml",
    servers_key="mcp_servers",
    to_approve="Codex skips hooks until you approve them: "
    "trust this project when it asks, then review them with /hooks.",
    off_switches=(OffSwitch("features.hooks", "hooks"), OffSwitch(f"mcp_servers.{SERVER_NAME}.enabled", "MCP server")),
    settings_files=lambda root: [root / ".codex/config.toml", config_folder() / "config.toml"],
)

"""Describes Gemini CLI's settings for hooks and MCP servers."""

from ctx_ls.agents.common.setup import POWERSHELL_COMMAND, OffSwitch, Setup, hook_group, lists_our_server
from ctx_ls.agents.gemini import config_folder

SETUP = Setup(
    hooks_file=".gemini/settings.json",
    events={
        "SessionStart": "",
        "BeforeAgent": "",
        "BeforeTool": "write_file|replace|run_shell_command",
        "AfterTool": "",
        "PreCompress": "manual",
        "AfterAgent": "",
    },
    servers_file=".gemini/settings.json",
    to_approve="Gemini CLI reads these settings only in a folder that you trust; approve that when it asks.",
    hook_entry=lambda command, matcher: hook_group(command, matcher, timeout=15_000),
    windows_command=POWERSHELL_COMMAND,
    off_switches=(
        OffSwitch("hooksConfig.enabled", "hooks"),
        OffSwitch("hooksConfig.disabled", "hooks", lambda value: "ctx-hook" in str(value)),
        OffSwitch("mcp.excluded", "MCP server", lists_our_server),
        OffSwitch("mcp.allowed", "MCP server", lambda value: bool(value) and not lists_our_server(value)),
    ),
    settings_files=lambda root: [root / ".gemini/settings.json", config_folder() / "settings.json"],
)

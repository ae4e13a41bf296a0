"""Describes Gemini CLI's settings for hooks and MCP servers."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import OffSwitch, Setup, SetupTarget, hook_group, lists_our_server
from ctx_ls.agents.common.setup_parts import JsonHooks, Part, ServerEntry
from ctx_ls.agents.gemini import config_folder

_MATCHERS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": "write_file|replace|run_shell_command",
    "AfterTool": "",
    "PreCompress": "manual",
    "AfterAgent": "",
}


def _parts(target: SetupTarget) -> list[Part]:
    file = target.file(".gemini/settings.json", config_folder() / "settings.json")
    command = target.hook_for(anywhere=Shells.POSIX_OR_POWERSHELL, windows=Shells.POWERSHELL)
    entries = {event: hook_group(matcher, 15_000, command=command) for event, matcher in _MATCHERS.items()}
    return [JsonHooks(file, entries), ServerEntry(file, ("mcpServers",), target.server)]


SETUP = Setup(
    _parts,
    to_approve="Gemini CLI reads these settings only in a folder that you trust; approve that when it asks.",
    off_switches=(
        OffSwitch("hooksConfig.enabled", "hooks"),
        OffSwitch("hooksConfig.disabled", "hooks", lambda value: "ctx-hook" in str(value)),
        OffSwitch("mcp.excluded", "MCP server", lists_our_server),
        OffSwitch("mcp.allowed", "MCP server", lambda value: bool(value) and not lists_our_server(value)),
    ),
    settings_files=lambda root: [root / ".gemini/settings.json", config_folder() / "settings.json"],
)

"""Describes Qwen Code's settings for hooks and MCP servers."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import OffSwitch, Setup, SetupTarget, hook_group, lists_our_server
from ctx_ls.agents.common.setup_parts import JsonHooks, Part, ServerEntry
from ctx_ls.agents.qwen_code import config_folder

_MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "write_file|edit|run_shell_command",
    "PostToolUse": "",
    "PostToolUseFailure": "",
    "Stop": "",
}


def _parts(target: SetupTarget) -> list[Part]:
    file = target.file(".qwen/settings.json", config_folder() / "settings.json")
    # On Windows it uses cmd or Git Bash unless a shell is named, and naming one would hold for every system.
    command = target.hook_for(anywhere=Shells.POSIX_OR_CMD, windows=Shells.POWERSHELL)
    shell = {"shell": "powershell"} if target.on_windows and target.scope != "project" else {}
    entries = {event: hook_group(matcher, 15, command=command, **shell) for event, matcher in _MATCHERS.items()}
    return [JsonHooks(file, entries), ServerEntry(file, ("mcpServers",), target.server)]


SETUP = Setup(
    _parts,
    to_approve="Qwen Code will ask you to approve the MCP server `ctx`, and reads these settings only in a folder "
    "that you trust.",
    off_switches=(
        OffSwitch("disableAllHooks", "hooks", lambda value: value is True),
        OffSwitch("mcp.excluded", "MCP server", lists_our_server),
    ),
    settings_files=lambda root: [root / ".qwen/settings.json", config_folder() / "settings.json"],
)

"""Describes Copilot's settings for hooks and MCP servers. Its command line and VS Code share only the hooks."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.places import user_folder
from ctx_ls.agents.common.setup import OffSwitch, Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import JsonHooks, Part, ServerEntry
from ctx_ls.agents.copilot import config_folder

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact", "Stop")


def _parts(target: SetupTarget) -> list[Part]:
    entry = {
        "type": "command",
        "command": target.hook_for(anywhere=Shells.POSIX_OR_POWERSHELL),
        "bash": target.hook(Shells.POSIX),
        "powershell": target.hook(Shells.POWERSHELL),
    }
    hooks_file = target.file(".github/hooks/ctx-ls.json", config_folder() / "hooks/ctx-ls.json")
    parts = [
        JsonHooks(hooks_file, dict.fromkeys(_EVENTS, entry), {"version": 1}),
        ServerEntry(
            target.file(".github/mcp.json", config_folder() / "mcp-config.json"), ("mcpServers",), target.server
        ),
    ]
    if target.scope != "user":
        parts.append(ServerEntry(".vscode/mcp.json", ("servers",), target.server))
    elif user_folder("Code").is_dir():
        # A user's server is not started in the project's folder.
        server = target.server | {"args": ["mcp", "${workspaceFolder}"]}
        parts.append(ServerEntry(user_folder("Code") / "mcp.json", ("servers",), server))
    return parts


SETUP = Setup(
    _parts,
    to_approve="Copilot's command line will ask you to trust this folder, and VS Code to trust the MCP server `ctx`.",
    off_switches=(OffSwitch("disableAllHooks", "hooks", lambda value: value is True),),
    settings_files=lambda root: [
        root / ".github/hooks/ctx-ls.json",
        root / ".github/copilot/settings.local.json",
        root / ".github/copilot/settings.json",
        config_folder() / "settings.json",
    ],
)

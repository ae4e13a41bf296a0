"""Describes Codex's settings for hooks and MCP servers."""

from ctx_ls.agents.codex import config_folder
from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import SERVER_VARIABLES, OffSwitch, Setup, SetupTarget, hook_group
from ctx_ls.agents.common.setup_parts import SERVER_NAME, JsonHooks, Part, ServerEntry

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


def _parts(target: SetupTarget) -> list[Part]:
    entry = hook_group("", command=target.hook(Shells.POSIX), commandWindows=target.hook(Shells.POWERSHELL))
    # Codex passes a server only the variables that are named here, and a few basic ones.
    server = target.server | {"env_vars": list(SERVER_VARIABLES)}
    return [
        JsonHooks(target.file(".codex/hooks.json", config_folder() / "hooks.json"), dict.fromkeys(_EVENTS, entry)),
        ServerEntry(
            target.file(".codex/config.toml", config_folder() / "config.toml"), ("mcp_servers",), server, target.agent
        ),
    ]


SETUP = Setup(
    _parts,
    to_approve="Codex skips hooks until you approve them: "
    "trust this project when it asks, then review them with /hooks.",
    to_approve_for_user="Codex skips hooks until you approve them: review them with /hooks.",
    off_switches=(OffSwitch("features.hooks", "hooks"), OffSwitch(f"mcp_servers.{SERVER_NAME}.enabled", "MCP server")),
    settings_files=lambda root: [root / ".codex/config.toml", config_folder() / "config.toml"],
)

"""Describes Mistral Vibe's settings for hooks and MCP servers."""

from ctx_ls.agents.common.hook_commands import Shells
from ctx_ls.agents.common.setup import Setup, SetupTarget
from ctx_ls.agents.common.setup_parts import SERVER_NAME, Part, TomlList
from ctx_ls.agents.mistral_vibe import config_folder

_EVENTS = ("pre_tool", "post_tool", "post_agent")


def _parts(target: SetupTarget) -> list[Part]:
    command = target.hook_for(anywhere=Shells.POSIX_OR_POWERSHELL)
    # Vibe warns of a name that both the user's and the project's hooks have.
    hooks = [{"name": f"ctx-ls-{target.scope}-{event}", "type": event, "command": command} for event in _EVENTS]
    server = {"name": SERVER_NAME, "transport": "stdio", **target.server}
    settings = target.file(".vibe/config.toml", config_folder() / "config.toml")
    return [
        TomlList(target.file(".vibe/hooks.toml", config_folder() / "hooks.toml"), "hooks", hooks, target.agent),
        TomlList(settings, "mcp_servers", [server], target.agent, features=("mcp",)),
    ]


SETUP = Setup(
    _parts,
    to_approve="Vibe reads these settings only in a folder that you trust; approve that when it asks.",
    remark="Vibe has no hook for a prompt, so earlier conversations come only through MCP.",
)

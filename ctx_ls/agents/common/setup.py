"""Describes where an agent keeps a project's hooks and MCP servers. `installer.py` acts on the description."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

SERVER_NAME = "ctx"
POWERSHELL_COMMAND = '& "{program}" {agent}'


def hook_group(command: str, matcher: str, timeout: int = 15) -> dict[str, object]:
    """Returns a hook entry in Claude Code's form, which several agents have adopted."""
    return ({"matcher": matcher} if matcher else {}) | {
        "hooks": [{"type": "command", "command": command, "timeout": timeout}]
    }


def lists_our_server(value: object) -> bool:
    return isinstance(value, list) and SERVER_NAME in value


class OffSwitch(NamedTuple):
    """A setting of the agent that can turn off our hooks or MCP server. `ctxd doctor` reports it."""

    key: str
    """The setting's keys, joined by dots."""
    part: Literal["hooks", "MCP server"]
    is_off: Callable[[Any], bool] = lambda value: value is False


class Setup(NamedTuple):
    """What `ctx install` writes for one agent. The defaults are Claude Code's format."""

    hooks_file: str
    """The JSON file that lists hooks under `hooks`, relative to the repository's root."""
    events: Mapping[str, str]
    """The events that get a hook, each with a matcher for its tools. An empty matcher means all tools."""
    servers_file: str
    """The JSON or TOML file that lists MCP servers under `servers_key`, relative to the root."""
    to_approve: str
    """The message in which `ctx install` says what the user must still do in the agent."""
    hook_entry: Callable[[str, str], dict[str, object]] = hook_group
    """Builds one entry of the hooks file from the command and the matcher."""
    command_key: str = "command"
    """The key under which that entry holds the command. Our hooks are recognised by it."""
    hooks_header: Mapping[str, object] = {}
    """Other keys that the hooks file needs."""
    servers_key: str = "mcpServers"
    windows_command: str = '"{program}" {agent}'
    """The command for a path that needs quotes. Git Bash and cmd take this form, but PowerShell needs its `&`."""
    off_switches: tuple[OffSwitch, ...] = ()
    settings_files: Callable[[Path], list[Path]] = lambda root: []
    """Given the root, returns the files that may hold an off switch, in order of precedence."""

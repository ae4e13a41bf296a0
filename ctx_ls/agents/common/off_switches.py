"""Settings of an agent's own that keep it from running our hooks or MCP server."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ctx_ls.agents.common import json_editing
from ctx_ls.agents.common.installer import SERVER
from ctx_ls.agents.registry import READERS
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text

_HOOKS, _MCP = "hooks", "MCP server"


class _Switch(NamedTuple):
    key: str
    part: str
    is_off: Callable[[Any], bool]


class TurnedOff(NamedTuple):
    part: str
    key: str
    file: Path


def _lists_ours(value: object) -> bool:
    return isinstance(value, list) and SERVER in value


# The project's files, the strongest first. The person's own has the name of the last, and yields to them.
_FILES = {
    "claude-code": (".claude/settings.local.json", ".claude/settings.json"),
    "codex": (".codex/config.toml",),
    "gemini": (".gemini/settings.json",),
}
_SWITCHES = {
    "claude-code": (
        _Switch("disableAllHooks", _HOOKS, lambda value: value is True),
        _Switch("disabledMcpjsonServers", _MCP, _lists_ours),
    ),
    "codex": (
        _Switch("features.hooks", _HOOKS, lambda value: value is False),
        _Switch(f"mcp_servers.{SERVER}.enabled", _MCP, lambda value: value is False),
    ),
    "gemini": (
        _Switch("hooksConfig.enabled", _HOOKS, lambda value: value is False),
        _Switch("hooksConfig.disabled", _HOOKS, lambda value: "ctx-hook" in str(value)),
        _Switch("mcp.excluded", _MCP, _lists_ours),
        _Switch("mcp.allowed", _MCP, lambda value: bool(value) and not _lists_ours(value)),
    ),
}


def turned_off(root: Path, agent: str) -> Iterator[TurnedOff]:
    if agent not in _FILES:
        return
    own_folder = next(reader.folders([])[0].parent for reader in READERS if reader.agent == agent)
    files = [root / name for name in _FILES[agent]]
    files.append(own_folder / files[-1].name)
    for switch in _SWITCHES[agent]:
        for file in files:
            if (value := _value_in(file, switch.key)) is not None:
                if switch.is_off(value):
                    yield TurnedOff(switch.part, switch.key, file)
                break


def _value_in(file: Path, key: str) -> object:
    with suppress(CtxError, ValueError, RecursionError, KeyError, TypeError):
        text = read_text(file, str(file))
        value: Any = tomllib.loads(text) if file.suffix == ".toml" else json_editing.parse(text).value
        for name in key.split("."):
            value = value[name]
        return value
    return None

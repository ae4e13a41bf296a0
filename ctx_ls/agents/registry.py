"""Lists the coding agents, and imports an agent's package when it is first needed."""

import importlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctx_ls.agents.common.description import Agent
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode

if TYPE_CHECKING:
    from ctx_ls.agents.common.hook_events import HookEvent
    from ctx_ls.agents.common.log_reader import LogReader
    from ctx_ls.agents.common.log_retention import LogRetention

# Each agent's name leads to its package beside this file, whose `AGENT` describes it.
_PACKAGES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "gemini": "gemini",
    "aider": "aider",
    "cursor": "cursor",
    "copilot": "copilot",
    "opencode": "opencode",
    "kilo": "kilo",
    "cline": "cline",
    "qwen-code": "qwen_code",
    "pi": "pi",
    "kimi-code": "kimi_code",
    "continue": "continue_dev",
    "crush": "crush",
    "mistral-vibe": "mistral_vibe",
    "droid": "droid",
    "amp": "amp",
    "windsurf": "windsurf",
    "goose": "goose",
    "zed": "zed",
    "roo-code": "roo_code",
    "junie": "junie",
    "kiro": "kiro",
}
AGENT_NAMES = tuple(_PACKAGES)


@cache
def agent_named(name: str) -> Agent:
    """Returns the agent's description. A record or hook may name an unknown agent, which gets the defaults."""
    if name not in _PACKAGES:
        return Agent(name, label=name)
    package = f"ctx_ls.agents.{_PACKAGES[name]}"
    agent: Agent = importlib.import_module(package).AGENT
    return agent._replace(package=package)


def all_agents() -> list[Agent]:
    return list(map(agent_named, AGENT_NAMES))


def readers_in_use(roots: Sequence[Path]) -> "list[type[LogReader]]":
    """Leaves out the agents that have never run here, so that their readers cost a command nothing."""
    return [reader for agent in all_agents() if agent.may_have_logs(roots) for reader in agent.readers]


def our_name_for(name: str) -> str:
    """Translates the name that another tool gave an agent."""
    name = "-".join(name.lower().split())
    return next((agent.name for agent in all_agents() if name in agent.aliases), name)


def agents_deleting_logs() -> "list[tuple[Agent, LogRetention]]":
    """Returns the agents that this person has used, and that are set to delete old logs."""
    return [
        (agent, retention)
        for agent in all_agents()
        if agent.may_have_logs([]) and agent.log_retention and (retention := agent.log_retention())
        if any(os.path.isdir(folder) for reader in agent.readers for folder in reader.folders([]))
    ]


def parse_event(route: str, data: bytes, environment: Mapping[str, str]) -> "HookEvent":
    """Reads what an agent passed to `ctx-hook`, in the dialect of whichever agent really sent it.

    `route` holds that command's arguments: an agent's name, and perhaps the scope that the hook was installed in.
    """
    name = route.partition(" ")[0]
    # Cursor's command line appends the event to Claude Code's command, where it does not reach us.
    data = data or (b"{}" if "CURSOR_VERSION" in environment else b"")
    try:
        # On Windows, PowerShell may add a second byte order mark.
        payload = dict(json.loads(decode(data).lstrip("\ufeff")).items())
    except (ValueError, AttributeError, RecursionError):
        raise CtxError(f"The event that {name[:40]} passed to ctx-hook is not a JSON object.") from None
    sender = agent_named(_sender(name, payload))
    event = sender.dialect.parse(sender.name, payload, environment)
    event.route, event.prompt = route, event.prompt and sender.wording.read(event.prompt).text
    return event


def empty_reply(route: str, data: bytes) -> bytes:
    """Returns what to print for an event that gets no answer. It may be one that could not be parsed."""
    keys = ["cursor_version"] if b'"cursor_version"' in data else []
    return agent_named(_sender(route.partition(" ")[0], keys)).empty_reply


def _sender(name: str, keys: Collection[str]) -> str:
    """Cursor and Copilot also run the hooks that were set up for Claude Code. An event's keys give them away."""
    if "cursor_version" in keys:
        return "cursor"
    is_copilots = "timestamp" in keys and "permission_mode" not in keys and "prompt_id" not in keys
    return "copilot" if name == "claude-code" and is_copilots else name

"""Lists the coding agents, and imports an agent's package when it is first needed."""

import importlib
import json
import os
from collections.abc import Mapping
from functools import cache

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.common.log_retention import LogRetention
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode

# Each name is a package beside this file, with `_` for `-`, whose `AGENT` describes the agent.
AGENT_NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "aider",
    "cursor",
    "copilot",
)


@cache
def agent_named(name: str) -> Agent:
    """Returns the agent's description. A record or hook may name an unknown agent, which gets the defaults."""
    if name not in AGENT_NAMES:
        return Agent(name, label=name)
    agent: Agent = importlib.import_module(f"ctx_ls.agents.{name.replace('-', '_')}").AGENT
    return agent


def all_agents() -> list[Agent]:
    return list(map(agent_named, AGENT_NAMES))


def all_readers() -> list[type[LogReader]]:
    return [reader for agent in all_agents() for reader in agent.readers]


def our_name_for(name: str) -> str:
    """Translates the name that another tool gave an agent."""
    name = "-".join(name.lower().split())
    return next((agent.name for agent in all_agents() if name in agent.aliases), name)


def agents_deleting_logs() -> list[tuple[Agent, LogRetention]]:
    """Returns the agents that this person has used, and that are set to delete old logs."""
    return [
        (agent, retention)
        for agent in all_agents()
        if agent.log_retention and (retention := agent.log_retention())
        if any(os.path.isdir(folder) for reader in agent.readers for folder in reader.folders([]))
    ]


def parse_event(name: str, data: bytes, environment: Mapping[str, str]) -> HookEvent:
    """Reads what an agent passed to `ctx-hook NAME`, in the dialect of whichever agent really sent it."""
    try:
        payload = dict(json.loads(decode(data)).items())
    except (ValueError, AttributeError, RecursionError):
        raise CtxError(f"The event that {name[:40]} passed to ctx-hook is not a JSON object.") from None
    sender = next((each for each in all_agents() if each.dialect.has_sent(payload)), agent_named(name))
    event = sender.dialect.parse(sender.name, payload, environment)
    event.prompt = event.prompt and sender.wording.read(event.prompt).text
    return event

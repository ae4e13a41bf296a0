"""Describes the pi coding agent."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")


def sessions_folder() -> Path:
    return named_by("PI_CODING_AGENT_SESSION_DIR", config_folder() / "sessions")


AGENT = Agent(
    name="pi",
    label="pi",
    homes=lambda: [config_folder(), sessions_folder()],
    programs=("pi",),
)

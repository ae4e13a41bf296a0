"""Describes Continue, both its command line and its editor extensions."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("CONTINUE_GLOBAL_DIR", Path.home() / ".continue")


AGENT = Agent(
    name="continue",
    label="Continue",
    homes=lambda: [config_folder()],
    programs=("cn",),
    aliases=("continue-cli",),
)

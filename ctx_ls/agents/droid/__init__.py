"""Describes Factory's Droid."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("FACTORY_HOME_OVERRIDE", Path.home()) / ".factory"


AGENT = Agent(
    name="droid",
    label="Droid",
    homes=lambda: [config_folder()],
    programs=("droid",),
    aliases=("factory-ai-droid", "factory-droid"),
)

"""Describes JetBrains' Junie."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("JUNIE_HOME", Path.home() / ".junie")


AGENT = Agent(name="junie", label="Junie", homes=lambda: [config_folder()], programs=("junie",))

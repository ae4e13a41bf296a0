"""Describes Mistral Vibe."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("VIBE_HOME", Path.home() / ".vibe")


AGENT = Agent(
    name="mistral-vibe",
    label="Mistral Vibe",
    homes=lambda: [config_folder()],
    programs=("vibe",),
    aliases=("vibe",),
)

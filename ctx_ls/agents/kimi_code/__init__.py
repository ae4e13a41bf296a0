"""Describes Moonshot's Kimi Code."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("KIMI_CODE_HOME", Path.home() / ".kimi-code")


AGENT = Agent(
    name="kimi-code",
    label="Kimi Code",
    homes=lambda: [config_folder()],
    programs=("kimi",),
    aliases=("kimi", "kimi-cli"),
)

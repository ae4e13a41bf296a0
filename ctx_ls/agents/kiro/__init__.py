"""Describes Kiro, both its editor and its command line."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import local_data, named_by


def config_folder() -> Path:
    return named_by("KIRO_HOME", Path.home() / ".kiro")


def database() -> Path:
    return local_data() / "kiro-cli/data.sqlite3"


AGENT = Agent(
    name="kiro",
    label="Kiro",
    homes=lambda: [config_folder(), database()],
    programs=("kiro", "kiro-cli"),
    aliases=("kiro-cli",),
)

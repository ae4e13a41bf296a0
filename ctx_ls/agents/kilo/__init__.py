"""Describes Kilo Code, which is built on opencode."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by, xdg_data


def data_folder() -> Path:
    return xdg_data() / "kilo"


AGENT = Agent(
    name="kilo",
    label="Kilo Code",
    homes=lambda: [data_folder()],
    other_log_places=lambda roots: [named_by("KILO_DB", data_folder())],
    programs=("kilo", "kilocode"),
    aliases=("kilo-code", "kilocode", "kilo-cli"),
)

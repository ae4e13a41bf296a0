"""Describes opencode, versions 1 and 2."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by, xdg_data


def data_folder() -> Path:
    return xdg_data() / "opencode"


AGENT = Agent(
    name="opencode",
    label="opencode",
    homes=lambda: [data_folder()],
    other_log_places=lambda roots: [named_by("OPENCODE_DB", data_folder())],
    programs=("opencode",),
)

"""Describes Charm's Crush."""

import os
import sys
from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by, xdg_data


def data_folder() -> Path:
    """Returns the folder that lists the projects. Each project holds its own conversations."""
    on_windows = sys.platform == "win32" and not os.environ.get("XDG_DATA_HOME")
    base = named_by("LOCALAPPDATA", Path.home() / "AppData/Local") if on_windows else xdg_data()
    return named_by("CRUSH_GLOBAL_DATA", base / "crush")


AGENT = Agent(
    name="crush",
    label="Crush",
    homes=lambda: [data_folder()],
    other_log_places=lambda roots: [root / ".crush" for root in roots],
    programs=("crush",),
)

"""Describes Goose. Its command is not listed, because a well-known tool for migrations has the same name."""

import sys
from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by, xdg_data


def data_folder() -> Path:
    usual = xdg_data() / "goose"
    if sys.platform == "win32":
        usual = named_by("APPDATA", Path.home() / "AppData/Roaming") / "Block/goose/data"
    root = named_by("GOOSE_PATH_ROOT", Path())
    return root / "data" if root.is_absolute() else usual


AGENT = Agent(name="goose", label="Goose", homes=lambda: [data_folder()])

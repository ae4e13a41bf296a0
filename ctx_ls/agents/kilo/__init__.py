"""Describes Kilo Code, which is built on opencode. Its older VS Code extension was built on Roo Code."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import extension_folders, named_by, xdg_data

EXTENSION = "kilocode.kilo-code"


def data_folder() -> Path:
    return xdg_data() / "kilo"


AGENT = Agent(
    name="kilo",
    label="Kilo Code",
    homes=lambda: [data_folder(), *extension_folders(EXTENSION)],
    other_log_places=lambda roots: [named_by("KILO_DB", data_folder())],
    programs=("kilo", "kilocode"),
    aliases=("kilo-code", "kilocode", "kilo-cli"),
)

"""Describes Cline, both its command line and its VS Code extension."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import extension_folders, named_by

EXTENSION = "saoudrizwan.claude-dev"


def config_folder() -> Path:
    return named_by("CLINE_DIR", Path.home() / ".cline")


def data_folder() -> Path:
    return named_by("CLINE_DATA_DIR", config_folder() / "data")


def sessions_folder() -> Path:
    return named_by("CLINE_SESSION_DATA_DIR", data_folder() / "sessions")


AGENT = Agent(
    name="cline",
    label="Cline",
    homes=lambda: [config_folder(), sessions_folder(), *extension_folders(EXTENSION)],
    other_log_places=lambda roots: [data_folder()],
    programs=("cline",),
)

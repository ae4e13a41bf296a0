"""Describes Google's Gemini CLI."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("GEMINI_CLI_HOME", Path.home()) / ".gemini"


def data_folders() -> list[Path]:
    """In its sandbox on macOS, the client cannot write to the first folder, and uses the second."""
    return [config_folder(), config_folder().parent / ".cache/.gemini"]


AGENT = Agent(
    name="gemini",
    label="Gemini CLI",
    homes=data_folders,
    programs=("gemini",),
    log_folder="chats",
    aliases=("gemini-cli",),
)

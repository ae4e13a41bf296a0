"""Describes Roo Code, both its editor extension and its command line."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import extension_folders


def storage_folders() -> list[Path]:
    """The command line runs the extension in an imitation of VS Code."""
    return [*extension_folders("rooveterinaryinc.roo-cline"), Path.home() / ".vscode-mock/global-storage"]


AGENT = Agent(name="roo-code", label="Roo Code", homes=storage_folders, programs=("roo",), aliases=("roo", "roo-cline"))

"""Describes GitHub Copilot, both in VS Code and on the command line."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by, vs_code_folders


def config_folder() -> Path:
    return named_by("COPILOT_HOME", Path.home() / ".copilot")


AGENT = Agent(
    name="copilot",
    label="Copilot",
    homes=lambda: [config_folder(), *(folder / "globalStorage/github.copilot-chat" for folder in vs_code_folders())],
    other_log_places=lambda roots: vs_code_folders(),
    programs=("copilot",),
    aliases=("github-copilot", "copilot-cli"),
)

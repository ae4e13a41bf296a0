"""Describes OpenAI's Codex CLI."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent, InstructionsFile
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("CODEX_HOME", Path.home() / ".codex")


AGENT = Agent(
    name="codex",
    label="Codex",
    homes=lambda: [config_folder()],
    programs=("codex",),
    instructions=InstructionsFile("AGENTS.md"),
)

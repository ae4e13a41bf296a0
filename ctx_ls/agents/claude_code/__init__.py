"""Describes Claude Code."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent, InstructionsFile
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


AGENT = Agent(
    name="claude-code",
    label="Claude Code",
    homes=lambda: [config_folder()],
    programs=("claude",),
    instructions=InstructionsFile("CLAUDE.md", unless_matching=r"(?m)^@(?:\./)?AGENTS\.md\s*$"),
    aliases=("claude",),
)

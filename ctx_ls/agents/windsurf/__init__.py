"""Describes Windsurf's agent, Cascade."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent


def transcripts_folder() -> Path:
    return Path.home() / ".windsurf/transcripts"


AGENT = Agent(name="windsurf", label="Windsurf", homes=lambda: [transcripts_folder()], programs=("windsurf",))

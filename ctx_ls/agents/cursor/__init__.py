"""Describes Cursor, both the editor and its command-line agent."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent, InstructionsFile
from ctx_ls.agents.common.places import user_folder

AGENT = Agent(
    name="cursor",
    label="Cursor",
    homes=lambda: [Path.home() / ".cursor", user_folder("Cursor")],
    log_folder="agent-transcripts",
    programs=("cursor", "cursor-agent"),
    instructions=InstructionsFile(
        ".cursor/rules/ctx-ls.mdc",
        header="---\ndescription: The project's stack, constraints and decisions\nalwaysApply: true\n---\n",
        older_path=".cursorrules",
    ),
    empty_reply=b"{}",  # Cursor may block a tool whose hook prints no JSON.
)

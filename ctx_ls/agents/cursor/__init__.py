"""Describes Cursor, both the editor and its command-line agent."""

from ctx_ls.agents.common.description import Agent, InstructionsFile
from ctx_ls.agents.cursor.hooks import SETUP, CursorDialect
from ctx_ls.agents.cursor.logs import CursorDatabase, CursorTranscript
from ctx_ls.agents.cursor.wording import WORDING

AGENT = Agent(
    name=CursorDatabase.agent,
    label="Cursor",
    readers=(CursorDatabase, CursorTranscript),
    dialect=CursorDialect(),
    wording=WORDING,
    setup=SETUP,
    instructions=InstructionsFile(
        ".cursor/rules/ctx-ls.mdc",
        header="---\ndescription: The project's stack, constraints and decisions\nalwaysApply: true\n---\n",
        older_path=".cursorrules",
    ),
)

"""Describes OpenAI's Codex CLI."""

from ctx_ls.agents.codex.hooks import SETUP, CodexDialect
from ctx_ls.agents.codex.logs import RolloutReader
from ctx_ls.agents.codex.wording import WORDING
from ctx_ls.agents.common.description import Agent, InstructionsFile

AGENT = Agent(
    name=RolloutReader.agent,
    label="Codex",
    readers=(RolloutReader,),
    dialect=CodexDialect(),
    wording=WORDING,
    setup=SETUP,
    instructions=InstructionsFile("AGENTS.md"),
)

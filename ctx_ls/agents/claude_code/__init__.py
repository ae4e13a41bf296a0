"""Describes Claude Code."""

from ctx_ls.agents.claude_code.hooks import SETUP, ClaudeCodeDialect
from ctx_ls.agents.claude_code.logs import SessionReader, log_retention
from ctx_ls.agents.claude_code.wording import WORDING
from ctx_ls.agents.common.description import Agent, InstructionsFile

AGENT = Agent(
    name=SessionReader.agent,
    label="Claude Code",
    readers=(SessionReader,),
    dialect=ClaudeCodeDialect(),
    wording=WORDING,
    setup=SETUP,
    log_retention=log_retention,
    instructions=InstructionsFile("CLAUDE.md", unless_matching=r"(?m)^@(?:\./)?AGENTS\.md\s*$"),
    aliases=("claude",),
)

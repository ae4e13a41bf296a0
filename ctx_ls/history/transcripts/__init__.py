"""Readers of agents' logs: one file for each agent, and one line here."""

from ctx_ls.history.transcripts.base import Transcript
from ctx_ls.history.transcripts.claude_code import ClaudeCode

READERS: tuple[type[Transcript], ...] = (ClaudeCode,)


def agent_label(agent: str) -> str:
    return next((reader.label for reader in READERS if reader.agent == agent), agent)

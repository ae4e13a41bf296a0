"""Readers of agents' logs: one file for each format, and one line here."""

from ctx_ls.agents.aider.logs import ChatHistoryReader
from ctx_ls.agents.claude_code.logs import SessionReader
from ctx_ls.agents.codex.logs import RolloutReader
from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.copilot.logs import CopilotChat, CopilotEvents
from ctx_ls.agents.cursor.logs import CursorDatabase, CursorTranscript
from ctx_ls.agents.gemini.logs import ChatReader

READERS: tuple[type[LogReader], ...] = (
    SessionReader,
    RolloutReader,
    ChatReader,
    ChatHistoryReader,
    CursorDatabase,
    CursorTranscript,
    CopilotChat,
    CopilotEvents,
)

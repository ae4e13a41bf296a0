"""Readers of agents' logs: one file for each format, and one line here."""

from ctx_ls.history.transcripts.aider import Aider
from ctx_ls.history.transcripts.base import Transcript
from ctx_ls.history.transcripts.claude_code import ClaudeCode
from ctx_ls.history.transcripts.codex import Codex
from ctx_ls.history.transcripts.copilot import CopilotChat, CopilotEvents
from ctx_ls.history.transcripts.cursor import CursorDatabase, CursorTranscript
from ctx_ls.history.transcripts.gemini import Gemini

READERS: tuple[type[Transcript], ...] = (
    ClaudeCode,
    Codex,
    Gemini,
    Aider,
    CursorDatabase,
    CursorTranscript,
    CopilotChat,
    CopilotEvents,
)

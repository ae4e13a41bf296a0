"""Describes aider. It has no hooks, so only its logs are read."""

import os
from pathlib import Path

from ctx_ls.agents.common.description import Agent


def history_name() -> str:
    return os.environ.get("AIDER_CHAT_HISTORY_FILE") or ".aider.chat.history.md"


AGENT = Agent(
    name="aider",
    label="aider",
    homes=lambda: [Path.home() / ".aider"],
    other_log_places=lambda roots: [root / history_name() for root in roots],
    programs=("aider",),
)

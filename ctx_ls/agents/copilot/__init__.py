"""Describes GitHub Copilot, both in VS Code and on the command line."""

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.copilot.hooks import SETUP, CopilotDialect
from ctx_ls.agents.copilot.logs import CopilotChat, CopilotEvents
from ctx_ls.agents.copilot.wording import WORDING

AGENT = Agent(
    name=CopilotChat.agent,
    label="Copilot",
    readers=(CopilotChat, CopilotEvents),
    dialect=CopilotDialect(),
    wording=WORDING,
    setup=SETUP,
    aliases=("github-copilot",),
)

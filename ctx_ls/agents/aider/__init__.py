"""Describes aider. It has no hooks, so only its logs are read."""

from ctx_ls.agents.aider.logs import ChatHistoryReader
from ctx_ls.agents.common.description import Agent

AGENT = Agent(name=ChatHistoryReader.agent, label="aider", readers=(ChatHistoryReader,))

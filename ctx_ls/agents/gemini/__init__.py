"""Describes Google's Gemini CLI."""

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.gemini.hooks import SETUP, GeminiDialect
from ctx_ls.agents.gemini.logs import ChatReader, log_retention
from ctx_ls.agents.gemini.wording import WORDING

AGENT = Agent(
    name=ChatReader.agent,
    label="Gemini CLI",
    readers=(ChatReader,),
    dialect=GeminiDialect(),
    wording=WORDING,
    setup=SETUP,
    log_retention=log_retention,
    aliases=("gemini-cli",),
)

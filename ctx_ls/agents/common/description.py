"""`Agent`, the one description through which the rest of the program knows a coding agent."""

from collections.abc import Callable
from typing import NamedTuple

from ctx_ls.agents.common.hook_dialect import HookDialect
from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.common.log_retention import LogRetention
from ctx_ls.agents.common.setup import Setup


class InstructionsFile(NamedTuple):
    """A file that the agent reads at the start of each conversation. `ctx sync` keeps a block in it."""

    path: str
    header: str = ""
    """What a new file must begin with."""
    older_path: str | None = None
    """A file that is used instead, if the repository has it."""
    unless_matching: str | None = None
    """A regular expression. A file that matches already includes another agent's, and needs no block of its own."""


class Agent(NamedTuple):
    """Only the name and the label are required. An agent may lack logs, hooks or set-up."""

    name: str
    """The name in records and on the command line, as in `ctx install claude-code`."""
    label: str
    """The name that people read."""
    readers: tuple[type[LogReader], ...] = ()
    """One reader for each format of log. A reader also says where its logs are."""
    dialect: HookDialect = HookDialect()
    setup: Setup | None = None
    log_retention: Callable[[], LogRetention | None] | None = None
    """For an agent that deletes old logs: reads its setting, and returns None if the logs are kept."""
    instructions: InstructionsFile | None = None
    aliases: tuple[str, ...] = ()
    """The names that other tools, such as git-ai, give it."""

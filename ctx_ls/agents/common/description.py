"""Defines `Agent`, the one description through which the rest of the program knows a coding agent.

To add an agent, make a package beside `common/` whose `__init__.py` sets `AGENT`, and list it in
`registry.AGENT_NAMES`. Its `logs.py` subclasses `LogReader` or `JsonLinesReader`. Its `hooks.py` has a `Setup` and a
`HookDialect`. Its `wording.py` lists what the client sends in the person's name. `codex/` is an example.
"""

from collections.abc import Callable
from typing import NamedTuple

from ctx_ls.agents.common.hook_dialect import HookDialect
from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.common.log_retention import LogRetention
from ctx_ls.agents.common.setup import Setup
from ctx_ls.agents.common.wording import Wording


class InstructionsFile(NamedTuple):
    """A file that the agent reads at the start of each conversation. `ctx sync` keeps a block in it."""

    path: str
    header: str = ""
    """The text that a new file must begin with."""
    older_path: str | None = None
    """A file that is used instead, if the repository has it."""
    unless_matching: str | None = None
    """A regular expression for a file that includes another agent's instructions, and so needs no block."""


class Agent(NamedTuple):
    """A coding agent. Only the name and the label are required."""

    name: str
    """The name in records and on the command line, as in `ctx install claude-code`."""
    label: str
    """The name that people read."""
    readers: tuple[type[LogReader], ...] = ()
    """One reader for each of the agent's log formats."""
    dialect: HookDialect = HookDialect()
    setup: Setup | None = None
    log_retention: Callable[[], LogRetention | None] | None = None
    """Reads the setting by which the agent deletes old logs. It returns None if the logs are kept."""
    instructions: InstructionsFile | None = None
    aliases: tuple[str, ...] = ()
    """The names that other tools, such as git-ai, give it."""
    wording: Wording = Wording()
    """What the client sends in the person's name."""

"""Defines `Agent`, the one description through which the rest of the program knows a coding agent.

To add an agent, make a package beside `common/` whose `__init__.py` sets `AGENT`, and list it in
`registry.py`. Every command imports that file, so it only says who the agent is and where it keeps its data.
The package's other modules are optional, and are imported when they are needed. `gemini/` has them all:

logs.py     `READERS`, and `log_retention` if the agent deletes old logs
wording.py  `WORDING`, the texts that the client sends in the person's name
hooks.py    `DIALECT`, the form of its hook events and replies
setup.py    `SETUP`, what `ctx install` writes
"""

import importlib
import importlib.util
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

if TYPE_CHECKING:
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
    package: str | None = None
    """The registry fills this in."""
    homes: Callable[[], list[Path]] = list
    """Returns the folders that the agent makes for itself when it is first used."""
    other_log_places: Callable[[Sequence[Path]], list[Path]] = lambda roots: []
    """Given a repository's folders, returns any other files or folders that may hold the agent's logs."""
    programs: tuple[str, ...] = ()
    """The commands that start it."""
    instructions: InstructionsFile | None = None
    aliases: tuple[str, ...] = ()
    """The names that other tools, such as git-ai, give it."""
    log_folder: str = ""
    """The name of the folder in which a log must lie, if its reader minds. Entire's copies of logs are read there."""
    empty_reply: bytes = b""
    """What a hook prints when it has nothing to say, even after a fault."""

    def places(self, roots: Sequence[Path]) -> list[Path]:
        """The agent has logs only if one of these exists."""
        return [*self.homes(), *self.other_log_places(roots)]

    def may_have_logs(self, roots: Sequence[Path]) -> bool:
        """This is far quicker than importing the readers."""
        return any(map(os.path.exists, self.places(roots)))

    @property
    def readers(self) -> "tuple[type[LogReader], ...]":
        """One reader for each of the agent's log formats."""
        return tuple(_part(self.package, "logs", "READERS") or ())

    @property
    def export_readers(self) -> "tuple[type[LogReader], ...]":
        """The readers of formats that the agent writes only when it is asked to."""
        return tuple(_part(self.package, "logs", "EXPORT_READERS") or ())

    @property
    def log_retention(self) -> "Callable[[], LogRetention | None] | None":
        """A function that reads the setting by which the agent deletes old logs. It gives None if they are kept."""
        return cast("Callable[[], LogRetention | None] | None", _part(self.package, "logs", "log_retention"))

    @property
    def wording(self) -> "Wording":
        from ctx_ls.agents.common.wording import Wording

        return _part(self.package, "wording", "WORDING") or Wording()

    @property
    def dialect(self) -> "HookDialect":
        from ctx_ls.agents.common.hook_dialect import HookDialect

        return _part(self.package, "hooks", "DIALECT") or HookDialect()

    @property
    def setup(self) -> "Setup | None":
        return cast("Setup | None", _part(self.package, "setup", "SETUP"))


@cache
def _part(package: str | None, module: str, name: str) -> Any:
    if package and importlib.util.find_spec(f"{package}.{module}"):
        return getattr(importlib.import_module(f"{package}.{module}"), name, None)
    return None

"""Describes where an agent keeps its hooks and servers. `installer.py` acts on the description."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctx_ls.agents.common.hook_commands import HOOK_PROGRAM, Shells, hook_command
from ctx_ls.agents.common.places import PLACE_VARIABLES
from ctx_ls.agents.common.setup_parts import SERVER_NAME, File, Part
from ctx_ls.base.environment import SETTING_VARIABLES
from ctx_ls.base.errors import CtxError

Scope = Literal["local", "project", "user"]
"""For one person in one clone, for everyone who checks the repository out, or for one person everywhere."""
SCOPES: tuple[Scope, ...] = ("local", "project", "user")
SERVER_VARIABLES = (*PLACE_VARIABLES, *SETTING_VARIABLES, "ANTHROPIC_API_KEY")
"""What `ctx mcp` reads from its environment. It may become the worker, which follows every agent's logs."""


def program(name: str) -> str:
    """Returns one of our programs' absolute path, because an agent started from the desktop has another PATH."""
    folders = [os.path.dirname(sys.executable), os.path.dirname(sys.argv[0]), *os.get_exec_path()]
    found = shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, folders)))
    if found is None:
        raise CtxError(f"The `{name}` program is not on PATH; add its folder and try again.")
    return os.path.abspath(found)


class SetupTarget(NamedTuple):
    """What a set-up is for. It decides which files are changed, and how they name our programs."""

    agent: str
    scope: Scope
    clone: Path
    """The top of the clone's main worktree."""
    locate: Callable[[str], str] = program
    on_windows: bool = os.name == "nt"

    def file(self, in_repository: str, for_user: Path, *, local: File | None = None) -> File:
        """Without a `local` file of the agent's own, the repository's is used, and kept out of git."""
        return {"project": in_repository, "local": local or in_repository, "user": for_user}[self.scope]

    def program(self, name: str) -> str:
        """A file that may be committed leaves it to each teammate's PATH."""
        return name if self.scope == "project" else self.locate(name)

    def hook(self, shells: Shells) -> str:
        """The scope is passed on, so that a hook can tell when it has two ways to hear of one event."""
        arguments = self.agent if self.scope == "project" else f"{self.agent} {self.scope}"
        return hook_command(self.program(HOOK_PROGRAM), arguments, shells)

    def hook_for(self, *, anywhere: Shells, posix: Shells = Shells.POSIX, windows: Shells | None = None) -> str:
        """For an agent with one command for all systems. Only a file that stays on this machine can be specific."""
        return self.hook(anywhere if self.scope == "project" else (windows or anywhere) if self.on_windows else posix)

    @property
    def server(self) -> dict[str, object]:
        """Our MCP server, as most agents spell it."""
        return {"command": self.program("ctx"), "args": ["mcp"]}


def hook_group(matcher: str, timeout: int = 15, **commands: str) -> dict[str, object]:
    """Returns a hook entry in Claude Code's form, which several agents have adopted."""
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [{"type": "command", **commands, "timeout": timeout}]}


def lists_our_server(value: object) -> bool:
    return isinstance(value, list) and SERVER_NAME in value


class OffSwitch(NamedTuple):
    """A setting of the agent that can turn off our hooks or MCP server. `ctxd doctor` reports it."""

    key: str
    """The setting's keys, joined by dots."""
    part: Literal["hooks", "MCP server"]
    is_off: Callable[[Any], bool] = lambda value: value is False


class Setup(NamedTuple):
    """What `ctx install` writes for one agent."""

    parts: Callable[[SetupTarget], Sequence[Part]]
    to_approve: str = ""
    """What the user must still do in the agent, after a set-up in the repository."""
    to_approve_for_user: str = ""
    remark: str = ""
    """A limit that the user should know of, in any scope."""
    off_switches: tuple[OffSwitch, ...] = ()
    settings_files: Callable[[Path], list[Path]] = lambda root: []
    """Given the root, returns the files that may hold an off switch, in order of precedence."""

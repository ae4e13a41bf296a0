"""A hook's event, whichever agent sent it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctx_ls.base.text import digest

Kind = Literal["start", "prompt", "before", "after", "compact", "stop", "other"]


class TextReplacement(NamedTuple):
    old: str
    """Empty, the new text is appended."""
    new: str
    everywhere: bool = False
    anchors: tuple[str, ...] | None = None
    """Of a patch, which replaces whole lines: the lines that it must come after."""
    at_end: bool = False


@dataclass
class FileEdit:
    path: str
    swaps: list[TextReplacement] = field(default_factory=list)
    content: str | None = None
    """The whole new text."""
    rewrite: Callable[[str], str] | None = None
    """From the whole old text to the new."""
    deletes: bool = False
    moved_from: str | None = None
    original: str | None = None
    """The whole old text, where the agent reports it afterwards."""


@dataclass
class HookEvent:
    agent: str
    name: str
    kind: Kind
    session: str
    cwd: str
    environment: Mapping[str, str]
    subagent: str = ""
    transcript: str = ""
    source: str = ""
    """Why a conversation starts, or is compacted."""
    prompt: str = ""
    tool: str = ""
    call: str = ""
    command: str = ""
    edits: list[FileEdit] = field(default_factory=list)
    read: str = ""
    failed: bool = False
    exit_code: int | None = None
    output: str = ""

    @property
    def conversation(self) -> str:
        """A subagent has heard nothing of what its parent was told."""
        return digest(self.session, self.subagent)

    @property
    def max_tokens(self) -> int | None:
        """The most that the agent's environment lets a reply take."""
        named = self.environment.get("MAX_CONTEXT_TOKENS", "")
        return int(named) if named.isdecimal() else None

    @property
    def call_key(self) -> str:
        """The same before and after a tool call, also for an agent that gives calls no id."""
        return digest(self.conversation, self.call or (self.command, [edit.path for edit in self.edits]))

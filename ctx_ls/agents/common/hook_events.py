"""Defines the form into which every agent's hook events are parsed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctx_ls.base.text import digest

Kind = Literal["start", "prompt", "before", "after", "compact", "stop", "other"]


class TextReplacement(NamedTuple):
    old: str
    """If this is empty, the new text is appended."""
    new: str
    everywhere: bool = False
    anchors: tuple[str, ...] | None = None
    """The lines that it must come after. Only a patch, which replaces whole lines, has them."""
    at_end: bool = False


@dataclass
class FileEdit:
    path: str
    replacements: list[TextReplacement] = field(default_factory=list)
    content: str | None = None
    """The whole new text."""
    rewrite: Callable[[str], str] | None = None
    """A function from the whole old text to the new."""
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
    route: str = ""
    """The arguments of the hook that brought it. An agent may run two of our hooks for one event."""
    subagent: str = ""
    transcript: str = ""
    source: str = ""
    """The reason why a conversation starts, or is compacted."""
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
        """The key for what has been sent. A subagent has its own, because it does not see its parent's context."""
        return digest(self.session, self.subagent)

    @property
    def max_tokens(self) -> int | None:
        """The limit that the agent's environment sets on a reply."""
        named = self.environment.get("MAX_CONTEXT_TOKENS", "")
        return int(named) if named.isdecimal() else None

    @property
    def fingerprint(self) -> str:
        """A key that is the same by whichever route the event came."""
        edits = [(edit.path, edit.replacements, edit.content) for edit in self.edits]
        return digest(self.call_key, self.kind, self.source, self.prompt, self.tool, self.read, edits, self.output)

    @property
    def call_key(self) -> str:
        """A key that is the same before and after a tool call, even if the agent gives calls no id."""
        return digest(self.conversation, self.call or (self.command, [edit.path for edit in self.edits]))

"""Defines the events that a `LogReader` yields for any agent.

Each `time` is in seconds since the epoch. `cwd` is the agent's working folder, where the log states it.
"""

from dataclasses import dataclass, field

from ctx_ls.store.hunks import Evidence


@dataclass
class Prompt:
    """Something that a person typed, or a plan that they approved."""

    key: str
    """An id that is the same in every reading and every copy of the conversation."""
    time: float
    session: str
    text: str
    cwd: str | None
    branch: str | None = None
    plan: str | None = None
    steers: bool = False
    """Whether it corrects the work in progress, so that the earlier request still explains that work."""
    queued: bool = False
    """Whether it was typed while the agent was still working on an earlier prompt."""
    at: list[int] = field(default_factory=list)
    """The offsets of the log lines from which it can be read again."""
    approves: bool = False
    """Whether it is a button that approves the agent's proposal. `text` then counts only if nothing came before."""


@dataclass
class Proposal:
    """A plan that the agent offers, which a button may approve. `at` is as in `Prompt`."""

    plan: str
    at: list[int] = field(default_factory=list)


@dataclass
class Change:
    """An edit that succeeded. It belongs to the latest prompt. `key` is a stable id, such as the tool call's."""

    key: str
    time: float
    path: str
    """An absolute path, or one relative to `cwd`."""
    cwd: str | None
    parts: list[tuple[str, str]]
    """Pairs of old and new text, for the whole file or for parts of it."""
    evidence: Evidence = "edit"
    """This is "inferred" if the edit was worked out from a shell command."""
    blind: bool = False
    """Whether the old text is unknown, or may be out of date."""
    asked_at: float | None = None
    """A time within the turn that asked for the edit, if it was made for an earlier turn or by a subagent."""
    partial: bool = False
    """Whether the parts may begin or end in the middle of a line."""


@dataclass
class Excerpt:
    """Whole lines that the agent saw in a file. They complete its later edits, and are never stored."""

    path: str
    cwd: str | None
    text: str


@dataclass
class Reply:
    """The agent's words. A turn's last reply becomes its reason, so a tool call yields an empty one to reset it."""

    time: float
    text: str


@dataclass
class Narration:
    """What an agent or its subagent says as it works. The latest is kept with each edit that follows."""

    text: str
    at: list[int] = field(default_factory=list)
    """As in `Prompt`. It is needed only where the edits may come in a later reading."""


@dataclass
class Offer:
    """Choices that the agent put to the person, or a plan that it offered. `options.py` builds these."""

    time: float
    text: str


@dataclass
class OutcomeEvidence:
    """A sign that the current turn ended in "success" or "failure". `shell/results.py` builds these."""

    time: float
    outcome: str
    reason: str


@dataclass
class Unprompted:
    """Marks that no known prompt asked for the edits that follow. `at` is as in `Prompt`."""

    at: list[int] = field(default_factory=list)
    time: float | None = None
    """When such a turn began. If it is given, work delegated from then on has no prompt either."""


@dataclass
class NewConversation:
    """Separates two conversations in a log that holds several."""


Event = (
    Prompt | Proposal | Change | Excerpt | Reply | Narration | Offer | OutcomeEvidence | Unprompted | NewConversation
)

"""What a reader tells about a conversation, whichever agent held it."""

from dataclasses import dataclass, field

from ctx_ls.store.hunks import Evidence


@dataclass
class Prompt:
    """Something that a person typed, or a plan that they approved."""

    key: str
    """Names this prompt in every copy of the conversation."""
    time: float
    session: str
    text: str
    cwd: str | None
    branch: str | None = None
    plan: str | None = None
    steers: bool = False
    """It corrects the work under way, so the earlier ask still explains that work."""
    queued: bool = False
    """Typed while the agent worked, so the turn's first prompt is still being carried out."""
    at: list[int] = field(default_factory=list)
    """Offsets of the log lines from which it can be read again."""


@dataclass
class Change:
    """An edit that succeeded."""

    key: str
    time: float
    path: str
    cwd: str | None
    parts: list[tuple[str, str]]
    """Old and new text: the whole file, or stretches of it."""
    evidence: Evidence = "edit"
    blind: bool = False
    """The old text is unknown, or may be out of date."""
    asked_at: float | None = None
    """For work done for an earlier turn, or by a subagent: a moment within the turn that asked for it."""


@dataclass
class Reply:
    """What the agent said last, if it has not called a tool since."""

    time: float
    text: str


@dataclass
class OutcomeEvidence:
    """Evidence of how the turn under way went."""

    time: float
    outcome: str
    reason: str


@dataclass
class Unprompted:
    """What follows was not asked for by any prompt that we know."""

    at: list[int] = field(default_factory=list)


@dataclass
class NewConversation:
    """In a log that holds several, what follows owes nothing to what came before."""


Event = Prompt | Change | Reply | OutcomeEvidence | Unprompted | NewConversation

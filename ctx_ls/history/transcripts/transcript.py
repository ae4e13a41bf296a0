"""Defines what the readers of Entire's and SpecStory's transcripts have in common."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ctx_ls.agents.common.log_events import Event

MAX_TRANSCRIPT_BYTES = 200_000_000


class TranscriptLog(NamedTuple):
    agent: str
    author: str
    events: list[Event]
    folder: str = ""
    """The folder of the repository from which relative paths start, unless the events name another."""
    touched: Sequence[str] = ()
    """Files that the tool says the conversation changed. They help to find where the repository lay."""


class Transcript(NamedTuple):
    source: str
    """The tool that keeps it, as records name it."""
    version: str
    """A value that no other transcript has, and that changes with its text."""
    time: float
    size: int
    read: Callable[[], Iterable[TranscriptLog]]
    """Gives one for each log of the conversation, and none if the format is not known."""
    until: float | None = None
    """The turns from then on are left out, because the agent's own log has given them."""

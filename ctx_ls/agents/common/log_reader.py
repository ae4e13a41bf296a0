"""Defines `LogReader`, which finds an agent's logs and turns each into the events of `log_events.py`."""

import json
import math
import os
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from ctx_ls.agents.common.log_events import Event
from ctx_ls.base.clock import END_OF_TIME, from_iso
from ctx_ls.base.text import file_stamp, one_line

Json = dict[str, Any]
CHUNK = 256_000
# These errors mean that a record has an unexpected shape. A reader catches them and skips the record.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError, OverflowError)


@dataclass
class ReadPosition:
    """Where the last reading of a log stopped. It is saved to disk, so it must never hold the log's text."""

    offset: int = 0
    replay: list[int] = field(default_factory=list)
    """The offsets of earlier lines that the next reading needs, and so reads again first."""
    state: Json = field(default_factory=dict)
    """Small facts that the reader keeps for the next reading, such as the session's id."""


class LogReader(ABC):
    """Reads one log file. `roots` are the folders of the repository whose history is wanted.

    A subclass sets `agent`, overrides `folders` or `files`, and implements `events`. Each reading uses a new instance.
    An event may be yielded again in a later reading, provided that its key stays the same.
    """

    agent: ClassVar[str]
    """The `name` of the agent."""
    only_grows: ClassVar[bool] = True
    """Whether the agent only appends to the log. If not, the offset is unused and the state survives a rewrite."""
    formats: ClassVar[tuple[str, ...]] = ()
    """The versions of the log's format that it can read. A log that was skipped is tried again when this changes."""

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        self.path = path
        self.roots = roots
        self.state: Json = {}
        self.damaged = 0
        self.unfinished = False
        self.unknown: Counter[str] = Counter()
        self.unknown_format: str | None = None
        self.deadline = math.inf
        self.is_cut_short = False

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        """Returns the folders that hold this user's logs, at any depth. The worker watches them."""
        return []

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        """Returns the logs whose folders are too busy to watch. The worker polls them."""
        return []

    @classmethod
    def is_log(cls, path: Path) -> bool:
        """Returns whether a file below one of `folders` is a log."""
        return path.suffix == ".jsonl"

    @classmethod
    def log_changed_by(cls, path: Path) -> Path | None:
        """Returns the log that must be read again when a file below one of `folders` changes."""
        return path if cls.is_log(path) else None

    @classmethod
    def stamp(cls, path: Path) -> tuple[int, int, int] | None:
        """Returns the inode, size and modification time, by which a change to the log is noticed."""
        return file_stamp(path)

    @abstractmethod
    def events(self, position: ReadPosition) -> Iterator[Event]:
        """Yields the events after `position`, in order, and advances it.

        Problems are recorded for the user, not raised: `damaged` counts unreadable records, `unknown` counts records of
        unknown kinds, and `unfinished` is set if the log ends in the middle of a record.
        """

    def concerns(self, searched: int) -> bool:
        """Returns whether the log may be about the repository, given that its first `searched` bytes were not."""
        with self.path.open("rb") as file:
            return mentions(file, self.roots, searched if self.only_grows else 0)

    def must_stop(self) -> bool:
        """Tells whether `deadline` has passed. A reader asks this wherever a later reading could resume."""
        self.is_cut_short = time.monotonic() > self.deadline
        return self.is_cut_short

    def accepts(self, version: object) -> bool:
        """Tells whether a log that states this version can be read. If not, `ctxd doctor` will say so."""
        if not (is_known := str(version) in self.formats):
            self.unknown_format = one_line(str(version), 60)
        return is_known

    def is_inside(self, folder: str | None) -> bool:
        """Tells whether a folder that the log names is in the repository."""
        real = Path(os.path.realpath(folder)) if folder and os.path.isabs(folder) and "\0" not in folder else None
        return real is not None and any(map(real.is_relative_to, self.roots))

    def count_conversations(self) -> int:
        """Returns how many of the log's conversations may be about the repository. A subagent's does not count."""
        return int(self.parent() is None and self.concerns(0))

    def parent(self) -> Path | None:
        """Returns the log of the conversation that started this one, if this is a subagent's log."""
        return None


def spellings_of(roots: Sequence[Path]) -> set[bytes]:
    """Returns the ways in which a root's path may appear in JSON."""
    # Windows tools differ on the drive letter's case and on the slash.
    tails = [str(root).removeprefix(root.drive) for root in roots]
    return {
        json.dumps(spelling, ensure_ascii=escape)[1:-1].encode("utf-8", "replace")
        for tail in tails
        for spelling in (tail, tail.replace("\\", "/"))
        for escape in (True, False)
    }


def mentions(file: BinaryIO, roots: Sequence[Path], searched: int) -> bool:
    """Searches the file for a root's path. This is far quicker than parsing, and works for any agent."""
    needles = spellings_of(roots)
    overlap = max(map(len, needles))
    file.seek(max(0, searched - overlap))
    window = b""
    while chunk := file.read(CHUNK):
        window = window[-overlap:] + chunk
        if any(needle in window for needle in needles):
            return True
    return False


def parse_time(value: object) -> float:
    """Converts an ISO timestamp, or milliseconds since the epoch, to seconds since the epoch."""
    seconds = value / 1000 if isinstance(value, int | float) else from_iso(string(value))
    if not 0 <= seconds < END_OF_TIME:
        raise ValueError("not a time")
    return seconds


def string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value


def optional_string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def blocks_in(content: Any) -> list[Json]:
    """Returns a message's blocks. A string counts as one block of text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def text_in(content: object) -> str:
    """Returns a message's text, which is either a string or the text blocks in a list."""
    if isinstance(content, list):
        return "\n".join(string(block["text"]) for block in content if block.get("type") == "text")
    return string(content or "")


def remember(recent: Json, key: str, value: object, most: int = 50) -> None:
    """Stores a value, and drops the oldest one if there are more than `most`."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]

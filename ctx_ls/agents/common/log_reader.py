"""What all readers of agents' logs share."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from ctx_ls.agents.common.log_events import Event
from ctx_ls.base.clock import END_OF_TIME, from_iso
from ctx_ls.base.text import file_stamp

Json = dict[str, Any]
CHUNK = 256_000
# What a record of an unexpected shape raises when it is read as the expected one.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError, OverflowError)


@dataclass
class ReadPosition:
    """Where reading stopped. It holds no text: lines that still matter are read again, by offset."""

    offset: int = 0
    replay: list[int] = field(default_factory=list)
    state: Json = field(default_factory=dict)


class LogReader(ABC):
    """One log of one agent. Reading part of it twice is harmless, because records have stable ids.

    `roots` are the folders of the repository that is asking.
    """

    agent: ClassVar[str]
    only_grows: ClassVar[bool] = True
    """Otherwise the cursor's offset means nothing, and its state outlasts a rewrite."""

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        self.path = path
        self.roots = roots
        self.state: Json = {}
        """Small facts, never text, that carry over to the next reading."""
        self.damaged = 0
        self.unfinished = False
        self.unknown: Counter[str] = Counter()

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        """Where this user's logs lie, at any depth. These folders are watched."""
        return []

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        """Logs in folders that are too busy to watch. These are polled."""
        return []

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix == ".jsonl"

    @classmethod
    def stamp(cls, path: Path) -> tuple[int, int, int] | None:
        return file_stamp(path)

    @abstractmethod
    def events(self, cursor: ReadPosition) -> Iterator[Event]:
        """What the log says after the cursor, which is moved along."""

    def concerns(self, searched: int) -> bool:
        """Whether the log may be about the repository, given that its first `searched` bytes were not."""
        with self.path.open("rb") as file:
            return mentions(file, self.roots, searched if self.only_grows else 0)

    def parent(self) -> Path | None:
        """For a subagent, the log of the conversation that started it."""
        return None


def mentions(file: BinaryIO, roots: Sequence[Path], searched: int) -> bool:
    """A byte search is far quicker than parsing, and needs no knowledge of how agents name their folders."""
    needles = set()
    for root in roots:
        # Windows tools differ on the drive letter's case and on the slash.
        tail = str(root).removeprefix(root.drive)
        for spelling in (tail, tail.replace("\\", "/")):
            needles |= {
                json.dumps(spelling, ensure_ascii=escape)[1:-1].encode("utf-8", "replace") for escape in (True, False)
            }
    overlap = max(map(len, needles))
    file.seek(max(0, searched - overlap))
    window = b""
    while chunk := file.read(CHUNK):
        window = window[-overlap:] + chunk
        if any(needle in window for needle in needles):
            return True
    return False


def moment(value: object) -> float:
    """An ISO timestamp, or milliseconds since the epoch."""
    seconds = value / 1000 if isinstance(value, int | float) else from_iso(string(value))
    if not 0 <= seconds < END_OF_TIME:
        raise ValueError("not a time")
    return seconds


def string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value


def optional(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def remember(recent: Json, key: str, value: object, most: int = 50) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]

"""What all readers of agents' logs share."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from pydantic_core import from_json

from ctx_ls.clock import from_iso
from ctx_ls.history.transcripts.events import Event, Unprompted

Json = dict[str, Any]
MAX_LINE_BYTES = 64_000_000
_CHUNK = 256_000
_MAX_RECORDS_IN_LINE = 8
_RECORD_OPENING = re.compile(r'(?<![:\[,\s\\])\{"(?:parentUuid|timestamp|type|id)"|\{"parentUuid"')
# What a record of an unexpected shape raises when it is read as the expected one.
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError, OverflowError)


@dataclass
class Cursor:
    """Where reading stopped. It holds no text: lines that still matter are read again, by offset."""

    offset: int = 0
    replay: list[int] = field(default_factory=list)
    state: Json = field(default_factory=dict)


class Transcript(ABC):
    """One log of one agent. Reading part of it twice is harmless, because records have stable ids."""

    agent: ClassVar[str]
    label: ClassVar[str]

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = 0
        self.unfinished = False
        self.unknown: Counter[str] = Counter()

    @classmethod
    @abstractmethod
    def folders(cls) -> list[Path]:
        """Where this user's logs lie, at any depth."""

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix == ".jsonl"

    @abstractmethod
    def events(self, cursor: Cursor) -> Iterator[Event]:
        """What the log says after the cursor, which is moved along."""

    def concerns(self, roots: list[Path], searched: int) -> bool:
        """Whether the log may be about one of these folders, given that its first `searched` bytes were not."""
        with self.path.open("rb") as file:
            return mentions(file, roots, searched)

    def parent(self) -> Path | None:
        """For a subagent, the log of the conversation that started it."""
        return None

    @classmethod
    def retention_warning(cls) -> str | None:
        return None


def mentions(file: BinaryIO, roots: list[Path], searched: int) -> bool:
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
    while chunk := file.read(_CHUNK):
        window = window[-overlap:] + chunk
        if any(needle in window for needle in needles):
            return True
    return False


class JsonLines(Transcript):
    """A log that only grows, by one JSON object a line."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.state: Json = {}
        """Small facts, never text, that carry over to the next reading."""

    @abstractmethod
    def read(self, record: Json, at: int) -> Iterable[Event]:
        """The events of the record at this offset."""

    def needed(self) -> Iterable[int]:
        """Offsets of lines without which later ones make no sense."""
        return ()

    def lost(self, line: bytes, at: int) -> Iterable[Event]:
        """What follows from a line that cannot be read."""
        return ()

    def events(self, cursor: Cursor) -> Iterator[Event]:
        with self.path.open("rb", buffering=_CHUNK) as file:
            for at in cursor.replay:
                file.seek(at)
                try:
                    yield from (
                        event
                        for record in _records(file.readline(MAX_LINE_BYTES))[0]
                        for event in self.read(record, at)
                    )
                except MALFORMED:
                    yield Unprompted([at])
            self.state = cursor.state
            file.seek(cursor.offset)
            while line := file.readline(MAX_LINE_BYTES):
                records, intact = _records(line)
                if not intact and not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    self.unfinished = True
                    break
                at, cursor.offset = cursor.offset, cursor.offset + len(line)
                if not intact:
                    self.damaged += 1
                    yield from self.lost(line, at)
                try:
                    for record in records:
                        yield from self.read(record, at)
                except MALFORMED:
                    self.damaged += 1
                    yield from self.lost(line, at)
        cursor.replay = list(self.needed())


def _records(line: bytes) -> tuple[list[Json], bool]:
    """The records in a line, and whether it was intact."""
    with suppress(ValueError):
        record = from_json(line)
        return ([record], True) if isinstance(record, dict) else ([], False)
    # The slow way takes a byte order mark, lone surrogates, and records run together after a crash.
    text = line.decode("utf-8-sig", "replace").strip()
    records, intact, start = [], True, 0
    for _ in range(_MAX_RECORDS_IN_LINE):
        if start >= len(text):
            return records, intact
        try:
            record, start = json.JSONDecoder().raw_decode(text, start)
            records += [record] if isinstance(record, dict) else []
        except (ValueError, RecursionError):
            opening = _RECORD_OPENING.search(text, start + 1)
            intact, start = False, opening.start() if opening else len(text)
    return records, False


def moment(value: object) -> float:
    """An ISO timestamp, or milliseconds since the epoch."""
    seconds = value / 1000 if isinstance(value, int | float) else from_iso(string(value))
    if not 0 <= seconds < 32_000_000_000:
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


def sides(diff_lines: Iterable[str]) -> tuple[str, str]:
    """The old and new text of one hunk of a diff."""
    lines = [line for line in diff_lines if not line.startswith("\\")]
    old, new = ("".join(f"{line[1:]}\n" for line in lines if not line.startswith(other)) for other in "+-")
    return old, new

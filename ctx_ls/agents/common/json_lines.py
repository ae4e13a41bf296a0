"""Logs that only grow, by one JSON object a line."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ctx_ls.agents.common.log_events import Event, Unprompted
from ctx_ls.agents.common.log_reader import CHUNK, MALFORMED, Json, LogReader, ReadPosition
from ctx_ls.base import lazy
from ctx_ls.base.text import decode

MAX_LINE_BYTES = 64_000_000
_MAX_RECORDS_IN_LINE = 8
_RECORD_OPENING = lazy.regex(r'(?<![:\[,\s\\])\{"(?:parentUuid|timestamp|type|id)"|\{"parentUuid"')


@cache
def _quick_parser() -> Callable[..., object]:
    """Imported late: most commands only list the logs."""
    from pydantic_core import from_json

    return from_json


class JsonLinesReader(LogReader):
    @abstractmethod
    def read(self, record: Json, at: int) -> Iterable[Event]:
        """The events of the record at this offset."""

    def needed(self) -> Iterable[int]:
        """Offsets of lines without which later ones make no sense."""
        return ()

    def lost(self, line: bytes, at: int) -> Iterable[Event]:
        """What follows from a line that cannot be read."""
        return ()

    def events(self, cursor: ReadPosition) -> Iterator[Event]:
        with self.path.open("rb", buffering=CHUNK) as file:
            for at in cursor.replay:
                file.seek(at)
                try:
                    yield from (
                        event
                        for record in records_in(file.readline(MAX_LINE_BYTES))[0]
                        for event in self.read(record, at)
                    )
                except MALFORMED:
                    yield Unprompted([at])
            self.state = cursor.state
            file.seek(cursor.offset)
            while line := file.readline(MAX_LINE_BYTES):
                records, intact = records_in(line)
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


def records_in(line: bytes) -> tuple[list[Json], bool]:
    """The records in a line, and whether it was intact."""
    try:
        record = _quick_parser()(line, cache_strings="keys")
        return ([record], True) if isinstance(record, dict) else ([], False)
    except ValueError:
        pass
    # The slow way takes a byte order mark, lone surrogates, and records run together after a crash.
    text = decode(line).strip()
    records: list[Json] = []
    intact, start = True, 0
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

"""Reads logs to which an agent appends one JSON object per line."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from ctx_ls.agents.common.log_events import Event, Unprompted
from ctx_ls.agents.common.log_reader import CHUNK, MALFORMED, Json, LogReader, ReadPosition
from ctx_ls.base import lazy
from ctx_ls.base.text import decode

MAX_LINE_BYTES = 64_000_000
_MAX_RECORDS_IN_LINE = 8
_RECORD_OPENING = lazy.regex(r'(?<![:\[,\s\\])\{"(?:parentUuid|timestamp|type|id)"|\{"parentUuid"')


class JsonLinesReader(LogReader):
    """Resumes where the last reading stopped, and skips damaged lines. A subclass implements `read`.

    It keeps small facts in `self.state`, which is saved between readings. Text must not be saved: to get it back, such
    as a tool call whose result has not come yet, it lists the line in `offsets_to_replay`. The open prompt's line is
    replayed too. Replayed lines are read with an empty state, so a log's header must be listed if they need it.
    """

    prompt_pattern: ClassVar[bytes | None] = None
    """A regular expression that recognises a damaged line as a prompt."""
    is_replaying = False
    """Whether `read` is given earlier lines again, without those between them."""

    @abstractmethod
    def read(self, record: Json, at: int) -> Iterable[Event]:
        """Yields the events of the record at offset `at`. It may raise any of `MALFORMED`."""

    def offsets_to_replay(self) -> Iterable[int]:
        """Returns the offsets of the lines that the next reading must pass to `read` again before any new line."""
        return ()

    def header(self) -> Json:
        """Returns the first line's record, or an empty one if that line is damaged."""
        with self.path.open("rb") as file:
            return next(iter(records_in(file.readline(MAX_LINE_BYTES))[0]), {})

    def on_damaged_line(self, line: bytes, at: int) -> Iterable[Event]:
        """Returns `Unprompted` if the line may have been a prompt, so that later edits do not go to the last one."""
        return [Unprompted([at])] if self.prompt_pattern and re.search(self.prompt_pattern, line) else []

    def events(self, position: ReadPosition) -> Iterator[Event]:
        with self.path.open("rb", buffering=CHUNK) as file:
            self.is_replaying = True
            for at in position.replay:
                file.seek(at)
                try:
                    for record in records_in(file.readline(MAX_LINE_BYTES))[0]:
                        yield from self.read(record, at)
                except MALFORMED:
                    self.damaged += 1
                    yield Unprompted([at])
            self.state, self.is_replaying = position.state, False
            file.seek(position.offset)
            while line := file.readline(MAX_LINE_BYTES):
                records, intact = records_in(line)
                if not intact and not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    self.unfinished = True
                    break
                at, position.offset = position.offset, position.offset + len(line)
                if not intact:
                    self.damaged += 1
                    yield from self.on_damaged_line(line, at)
                try:
                    for record in records:
                        yield from self.read(record, at)
                except MALFORMED:
                    self.damaged += 1
                    yield from self.on_damaged_line(line, at)
                if self.must_stop():
                    break
        position.replay = list(self.offsets_to_replay())


def records_in(line: bytes) -> tuple[list[Json], bool]:
    """Returns the records in a line, and whether the line was intact."""
    from pydantic_core import from_json  # It is slow to import, and most commands only list the logs.

    try:
        record = from_json(line, cache_strings="keys")
        return ([record], True) if isinstance(record, dict) else ([], False)
    except ValueError:
        pass
    # The slower parser accepts a byte order mark, lone surrogates, and records run together after a crash.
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

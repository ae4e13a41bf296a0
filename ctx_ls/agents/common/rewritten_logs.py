"""Reads logs that an agent rewrites as a whole, or keeps in a database, so that each reading sees every message."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ctx_ls.agents.common.json_lines import records_in
from ctx_ls.agents.common.log_events import Change, Event, Offer, OutcomeEvidence, Prompt, Reply, Unprompted
from ctx_ls.agents.common.log_reader import MALFORMED, Json, LogReader, ReadPosition
from ctx_ls.base.text import decode

MAX_DOCUMENT_BYTES = 256_000_000
_Message = TypeVar("_Message")


class RewrittenLog(LogReader):
    only_grows = False

    def each(self, messages: Iterable[_Message], read: Callable[[_Message], Iterable[Event]]) -> Iterator[Event]:
        """Skips a damaged message. It may have been a prompt, so the edits after it get none."""
        for message in messages:
            try:
                yield from read(message)
            except MALFORMED:
                self.damaged += 1
                yield Unprompted()


class DocumentReader(RewrittenLog):
    """Reads one conversation from a JSON document. A subclass implements `translate`."""

    @abstractmethod
    def translate(self, document: Any) -> Iterable[Event]:
        """Yields the whole conversation's events. It may raise any of `MALFORMED`."""

    def load(self) -> Any:
        return load_document(self.path)

    def events(self, position: ReadPosition) -> Iterator[Event]:
        self.state = position.state
        try:
            document = self.load()
        except MALFORMED:
            self.unfinished = True
            return
        try:
            yield from unsettled(self.translate(document), self.state, "settled")
        except MALFORMED:
            self.damaged += 1

    def each_undated(
        self, messages: Sequence[Json], began: float, read: Callable[[int, Json, float], Iterable[Event]]
    ) -> Iterator[Event]:
        """Works like `each`, and gives `read` every message's number and estimated time too."""
        times = estimated_times(self.state, len(messages), began, self.path.stat().st_mtime)
        return self.each(enumerate(messages), lambda numbered: read(*numbered, times[numbered[0]]))


def estimated_times(state: Json, count: int, began: float, modified: float, *, rewound: bool = False) -> list[float]:
    """Dates messages that have no time, in the same way at every reading. `rewound` says that some were replaced.

    New messages get the earliest time at which they can have been written, because an edit that seems later than a
    commit cannot explain that commit's lines.
    """
    known, earliest = state.get("counted", (0, min(began, modified)))
    batches = state.setdefault("batches", {})
    if rewound or count < known:
        known, batches = 0, {}
    if count > known:
        batches[str(known)] = modified if known and count == known + 1 else earliest
    state |= {"batches": batches, "counted": (count, modified)}
    times = [0.0]
    for number in range(count):
        times.append(max(times[-1] + 0.001, batches.get(str(number), 0)))
    return times[1:]


def load_document(path: Path) -> Any:
    return json.loads(decode(_contents(path)))


def load_lines(path: Path) -> list[Json]:
    """A damaged line gives an empty record, which `each` then reports. A torn last line is left for later."""
    lines = (line for line in _contents(path).splitlines(keepends=True) if line.strip())
    return [record for line in lines for record in records_in(line)[0] or [{}] * line.endswith(b"\n")]


def _contents(path: Path) -> bytes:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise OSError(f"it is larger than {MAX_DOCUMENT_BYTES // 1_000_000} MB")
    return path.read_bytes()


def unsettled(events: Iterable[Event], state: Json, key: str) -> Iterator[Event]:
    """Leaves out the work that an earlier reading recorded, so that following a long conversation stays cheap.

    The last two turns are read again, because a tool may finish after the next prompt was typed.
    """
    settled, turns = state.get(key, 0), [0.0, 0.0]
    for event in events:
        if isinstance(event, Prompt):
            turns.append(event.time)
        if not (isinstance(event, Change | Reply | Offer | OutcomeEvidence) and event.time < settled):
            yield event
    state[key] = turns[-2]

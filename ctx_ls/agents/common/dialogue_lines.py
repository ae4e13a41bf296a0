"""Reads a log of JSON lines in which a tool's result comes on a later line than its call."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import Event, Narration, Prompt, Unprompted
from ctx_ls.agents.common.log_reader import Json, ReadPosition, remember
from ctx_ls.agents.common.wording import Wording


class DialogueLines(JsonLinesReader):
    """A subclass implements `translate`, which passes each record's message to `self.dialogue`."""

    wording: ClassVar[Wording] = Wording()

    @abstractmethod
    def translate(self, record: Json) -> Iterable[Event]:
        """Yields the record's events. It may raise any of `MALFORMED`."""

    def begin(self, header: Json) -> bool:
        """Takes the first line's facts, such as the folder, and tells whether the log's version is known."""
        return True

    def events(self, position: ReadPosition) -> Iterator[Event]:
        self.dialogue = Dialogue(self.wording, self.path.stem, None, is_delegated=self.parent() is not None)
        self._saved = position.state
        if self.begin(self.header()):
            yield from super().events(position)

    def read(self, record: Json, at: int) -> Iterator[Event]:
        self.dialogue.state, self.dialogue.at = self.state, [at]
        queued = self._saved.setdefault("queued", {})
        for event in self.translate(record):
            # Whether a prompt was queued may depend on lines that are not replayed.
            if isinstance(event, Prompt) and self.is_replaying:
                event.queued = str(at) in queued
            elif isinstance(event, Prompt) and event.queued:
                remember(queued, str(at), True)
            if not self.is_replaying or isinstance(event, Prompt | Unprompted | Narration):
                yield event

    def offsets_to_replay(self) -> Iterable[int]:
        self.dialogue.state = self.state
        return self.dialogue.offsets_of_pending_calls()

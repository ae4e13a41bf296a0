"""Reads what is new in the agents' logs into the journal."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.registry import agent_named
from ctx_ls.base.errors import Notices, cause
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import count, digest, file_stamp, one_line
from ctx_ls.history.capture.backlog import Logs
from ctx_ls.history.capture.conversation import Conversation, turn_at
from ctx_ls.history.capture.corrections import Rereading
from ctx_ls.history.capture.progress import CaptureProgress, LogProgress
from ctx_ls.history.capture.recorder import Recorder, RepositoryFolders
from ctx_ls.history.capture.whole_lines import HadLines
from ctx_ls.store.files import locked
from ctx_ls.store.index import Index
from ctx_ls.store.records import EditRecord, IntentRecord, Record

_STILL_WRITING_SECONDS = 5
_BATCH_SECONDS = 1.5
_LEAST_SECONDS = 0.1


@dataclass
class ImportTotals:
    records: int = 0
    prompts: int = 0
    edits: int = 0
    files: set[str] = field(default_factory=set)
    agents: set[str] = field(default_factory=set)

    def merge(self, other: "ImportTotals") -> None:
        self.records += other.records
        self.prompts += other.prompts
        self.edits += other.edits
        self.files |= other.files
        self.agents |= other.agents

    def add(self, added: list[Record]) -> None:
        self.records += len(added)
        for record in added:
            if isinstance(record, IntentRecord):
                self.prompts += 1
                self.agents.add(record.agent)
            elif isinstance(record, EditRecord):
                self.edits += 1
                self.files.add(record.path)


@dataclass(eq=False)
class LogScan:
    """Makes one pass over logs. Several may run at once; they take turns batch by batch."""

    _lock: Path
    _index: Index
    _progress: CaptureProgress
    _recorder: Recorder
    _folders: RepositoryFolders
    _since: float
    _notice: Notices
    _had_lines: HadLines

    def __post_init__(self) -> None:
        self._live = False
        self._rereading = Rereading(self._index) if self._progress.is_outdated() else None
        self._imported = ImportTotals()
        self._damaged: dict[Path, int] = {}
        self._conversations: list[Conversation] = []
        self._unsaved: dict[Path, tuple[object, LogProgress]] = {}

    def run(self, logs: Logs, report: Advance, *, live: bool, seconds: float = math.inf) -> ImportTotals:
        """With `live`, the logs are being followed, so a half-written line is not reported at once.

        After `seconds`, the rest is left for the next scan. Something is always read, so that a backlog shrinks.
        """
        self._live, deadline = live, time.monotonic() + seconds
        waiting = {log: stamp[1] for log in logs if (stamp := file_stamp(log))}
        done, total = 0, sum(waiting.values())
        queue = deque(waiting)
        while queue:
            with locked(self._lock, timeout=600):
                until = time.monotonic() + _BATCH_SECONDS
                while queue and time.monotonic() < until:
                    report(done, total)
                    log = queue.popleft()
                    reader = logs[log](log, self._folders.roots)
                    reader.deadline = max(deadline, time.monotonic() + _LEAST_SECONDS)
                    self._read(reader)
                    if time.monotonic() > deadline:
                        queue.clear()
                    done += waiting[log]
                self._flush()
        if self._damaged:
            first = next(iter(self._damaged))
            others = f" and {count(len(self._damaged) - 1, 'other log')}" if len(self._damaged) > 1 else ""
            lines = count(sum(self._damaged.values()), "damaged line")
            self._notice(f"Skipped {lines} in {first}{others}; the rest was read.", key="damaged logs")
        return self._imported

    def _read(self, reader: LogReader, *, is_parent: bool = False) -> LogProgress:
        log = reader.path
        if log in self._unsaved:
            self._flush()
        stamp, progress = reader.stamp(log), self._progress.progress(log)
        if stamp is None or not log.is_file():
            return progress
        try:
            if progress.seam != _hash_before(log, progress.cursor.offset) or stamp[1] < progress.searched:
                progress = LogProgress()
            progress.relevant = progress.relevant or is_parent or reader.concerns(progress.searched)
            if progress.relevant:
                is_whole = not (progress.cursor.offset or progress.cursor.state)
                conversation = self._conversation(reader, progress)
                if self._rereading and is_whole:
                    conversation.records += self._rereading.corrections(reader.agent, conversation)
                self._conversations.append(conversation)
                progress.cursor.replay = sorted({*progress.cursor.replay, *conversation.replay_offsets()})
                progress.seam = _hash_before(log, progress.cursor.offset)
                self._report_skips(reader, stamp[2] / 1e9, progress)
            progress.unknown_format = reader.unknown_format
            progress.searched = 0 if progress.relevant else stamp[1]
            progress.size = progress.cursor.offset if reader.is_cut_short else stamp[1]
        except OSError as error:
            self._notice(f"Cannot read {log}: {cause(error)}.")
            return progress
        read_as = None if reader.is_cut_short else (stamp, reader.formats) if reader.unknown_format else stamp
        self._unsaved[log] = (read_as, progress)
        return progress

    def _conversation(self, reader: LogReader, progress: LogProgress) -> Conversation:
        conversation = Conversation(
            reader.agent,
            self._recorder,
            self._folders,
            self._since,
            progress.timeline,
            cache(partial(self._earlier_turn, reader, progress)),
            self._is_stored,
            lambda intent: bool(self._index.edits_of(intent)),
            self._had_lines,
        )
        conversation.read(reader.events(progress.cursor))
        return conversation

    def _earlier_turn(self, reader: LogReader, progress: LogProgress, moment: float) -> str | None:
        """Returns the intent under way at a moment, in this log or the one that delegated to it."""
        reader_type, log, roots = type(reader), reader.parent(), reader.roots
        if log and log != reader.path:
            progress = self._read(reader_type(log, roots), is_parent=True)
        intent = turn_at(progress.timeline, moment)
        if intent is None or self._is_stored(intent):
            return intent
        # The turn was held in another folder, and only now turns out to concern this one.
        whole = Conversation(reader_type.agent, self._recorder, RepositoryFolders([]), self._since)
        whole.read(reader_type(log or reader.path, roots).events(LogProgress().cursor))
        if not whole.keep(intent):
            return None
        self._conversations.append(whole)
        return intent

    def _is_stored(self, intent: str) -> bool:
        self._flush()
        self._index.refresh()
        return bool(self._index.intents([intent]))

    def _flush(self) -> None:
        """The order makes a crash harmless: at worst, a turn is awaited in vain or is read a second time."""
        conversations, unsaved, self._conversations, self._unsaved = self._conversations, self._unsaved, [], {}
        fresh = self._index.unjournalled(record for each in conversations for record in each.records)
        unseen = {record.intent_id for record in fresh}
        worktrees = {id: root for each in conversations for id, root in each.worktrees.items() if id in unseen}
        # The others are published only where their lines are found.
        self._progress.await_publication({id: root for id, root in worktrees.items() if self._folders.is_certain(root)})
        self._imported.add(self._index.add(fresh))
        self._progress.save(unsaved)

    def _report_skips(self, reader: LogReader, modified: float, progress: LogProgress) -> None:
        if reader.damaged:
            self._damaged[reader.path] = reader.damaged
        abandoned = reader.unfinished and not (self._live and time.time() - modified < _STILL_WRITING_SECONDS)
        if abandoned and self._progress.is_first_time(f"{reader.path}@{progress.cursor.offset}"):
            self._notice(f"The last line of {reader.path} is torn; it will be read if it is completed.")
        kinds = [kind for kind in sorted(reader.unknown) if self._progress.is_first_time(f"{reader.agent}:{kind}")]
        if kinds:
            listed = one_line(", ".join(kinds), 120)
            agent = agent_named(reader.agent).label
            self._notice(f"Skipped {agent} records of an unknown kind ({listed}); the rest was read.")


def _hash_before(log: Path, offset: int) -> str:
    if not offset:
        return ""
    with log.open("rb") as file:
        file.seek(max(0, offset - 256))
        return digest(file.read(min(offset, 256)))

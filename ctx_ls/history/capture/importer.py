"""Imports prompts and edits into the journal: from agents' logs, from shell commands and from Agent Trace files."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.registry import readers_in_use
from ctx_ls.base.errors import Notices
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import file_stamp
from ctx_ls.git import Git
from ctx_ls.history.capture.agent_trace import TraceReader
from ctx_ls.history.capture.backlog import Logs, active_first, find_logs, unread
from ctx_ls.history.capture.consent import CaptureConsent, capture_lock
from ctx_ls.history.capture.conversation import turn_at
from ctx_ls.history.capture.log_scan import ImportTotals, LogScan
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.capture.shell_edits import ShellCall, ShellEdits
from ctx_ls.history.capture.whole_lines import had_lines
from ctx_ls.store.files import locked
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import EditRecord


@dataclass(eq=False)
class LogImporter:
    _layout: Layout
    _git: Git
    _index: Index
    _consent: CaptureConsent
    _progress: CaptureProgress
    _notice: Notices

    def __post_init__(self) -> None:
        self._shell_edits = ShellEdits(self._layout, self._index)

    def unread_logs(self, among: Logs | None = None) -> Logs:
        if (consent := self._consent.given()) is None:
            return {}
        logs = find_logs(self._consent.folders().roots) if among is None else among
        return unread(self._progress, logs, consent.since)

    def skipped_logs(self) -> dict[tuple[str, str], list[Path]]:
        """Returns the logs in unknown formats, by their agent and the version that they state."""
        skipped = defaultdict(list)
        for log, reader in find_logs(self._consent.folders().roots).items() if self._consent.given() else ():
            if version := self._progress.progress(log).unknown_format:
                skipped[reader.agent, version].append(log)
        return skipped

    @contextmanager
    def rereading(self) -> Iterator[None]:
        """Makes the logs that an older reader read count as unread, until an import within this has finished.

        Only a person's command does this, so that an upgrade holds up neither hooks nor the worker.
        """
        if self._progress.is_outdated():
            with locked(capture_lock(self._layout, helping=False), timeout=600):
                self._progress.start_over()
            if not self._index.journal.path.exists():
                self._progress.mark_up_to_date()
        yield
        self._progress.mark_up_to_date()

    def backlog(self, logs: Logs) -> int:
        """Estimates how many bytes there are to read."""
        return sum(abs(stamp[1] - self._progress.progress(log).size) for log in logs if (stamp := logs[log].stamp(log)))

    def capture(
        self,
        logs: Logs,
        report: Advance = unreported,
        *,
        live: bool = False,
        helping: bool = False,
        seconds: float = math.inf,
    ) -> ImportTotals:
        """Imports the logs. `helping` is for a second process, which reads other logs at the same time."""
        totals = ImportTotals()
        if logs and (scan := self._new_scan(helping)):
            totals = scan.run(active_first(logs) if live else logs, report, live=live, seconds=seconds)
        if not helping:
            self.settle()
        if totals.records:
            self._consent.audit("capture", agents=sorted(totals.agents), prompts=totals.prompts, edits=totals.edits)
        return totals

    def _new_scan(self, helping: bool) -> LogScan | None:
        if (consent := self._consent.given()) is None:
            return None
        if {*map(str, self._git.worktrees())} != {*consent.roots} - consent.left.keys():
            consent = self._consent.agree(history=False)
        recorder, folders = self._consent.recorder(), self._consent.folders()
        since = max(consent.since, self._consent.expired_before())
        lock = capture_lock(self._layout, helping=helping)
        had = partial(had_lines, self._git, self._index)
        return LogScan(lock, self._index, self._progress, recorder, folders, since, self._notice, had)

    def shell_edited(self, call: ShellCall, texts: Mapping[str, tuple[str, str]]) -> None:
        """Keeps a command's edits until their turn is known. `texts` has each path's old and new text."""
        recorder = self._consent.recorder(author="")
        changes = (Change(str(call), call.started, path, None, [pair], "inferred") for path, pair in texts.items())
        edits = [recorder.edit("waiting", call.agent, change, change.path) for change in changes]
        if edits := [edit for edit in edits if edit.hunks]:
            self._shell_edits.keep(call, self._layout.root, edits)

    def settle(self) -> None:
        """Assigns waiting shell edits to the turns that the logs now show."""

        def add(call: ShellCall, worktree: Path, edits: list[EditRecord]) -> None:
            timeline = self._progress.progress(Path(call.transcript)).timeline
            if timeline and turn_at(timeline, call.ended) is None:
                return  # No one asked for the turn that ran the command.
            self._progress.await_publication({edit.intent: worktree for edit in edits})
            self._index.add(edits)

        self._shell_edits.settle(self._is_read, add)

    def _is_read(self, log: Path) -> bool:
        if not self._progress.changed({log: file_stamp(log)}):
            return True
        # A log that consists of several files has a stamp of its reader's making.
        stamps = (reader.stamp(log) for reader in readers_in_use([]) if reader.is_log(log))
        return any(not self._progress.changed({log: stamp}) for stamp in stamps)

    def import_trace(self, file: Path, totals: ImportTotals) -> None:
        records = TraceReader(self._git, self._consent.recorder(), self._consent.folders(), self._notice).records(file)
        self._index.refresh()
        known = self._index.intents({record.intent_id for record in records})
        # When our own export is imported, the original records are kept, because they say more.
        fresh = [record for record in records if record.intent_id not in known or known[record.intent_id].source]
        limit = self._consent.expired_before()
        if added := self._index.add([record for record in fresh if record.time >= limit]):
            totals.add(added)
            self._consent.audit("import", source="agent-trace", records=len(added))

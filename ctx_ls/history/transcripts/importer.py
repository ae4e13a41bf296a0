"""Turns the transcripts in a repository into cached records, with the redaction that logs get."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path

from ctx_ls.agents.common.log_events import Prompt
from ctx_ls.base.errors import Notices, cause
from ctx_ls.base.progress import Advance, ShowProgress
from ctx_ls.base.text import count, digest
from ctx_ls.git import Git
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.capture.conversation import Conversation
from ctx_ls.history.transcripts import entire, specstory
from ctx_ls.history.transcripts.backlog import STAMP_FILE, VERSION, present_stamp
from ctx_ls.history.transcripts.foreign_folders import ForeignFolders
from ctx_ls.history.transcripts.transcript import MAX_TRANSCRIPT_BYTES, Transcript, TranscriptLog
from ctx_ls.store.configuration import Configuration
from ctx_ls.store.files import PRIVATE, locked, make_private, once_closed, remove_leftovers, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import EditRecord, IntentRecord, Record
from ctx_ls.store.rewrite import as_file, without_intents
from ctx_ls.store.tree import Tree

MAX_BYTES = 1_000_000_000
_BATCH_SECONDS = 1.5
# SpecStory rounds some times down to the minute.
_ROUNDING_SECONDS = 60


@dataclass(eq=False)
class TranscriptImporter:
    _layout: Layout
    _git: Git
    _tree: Tree
    _index: Index
    _consent: CaptureConsent
    _configuration: Configuration
    _notice: Notices

    def run(self, progress: ShowProgress) -> None:
        """Each transcript's records are a file of their own, so a run that is cut short loses nothing."""
        kept = self._index.transcripts
        make_private(kept.records)
        with locked(kept.folder / "lock", timeout=600), self._git.blob_reader() as read_blob:
            stamp = present_stamp(self._layout, self._git, kept)
            self._index.refresh()
            terms = self._terms()
            wanted = {
                kept.records / f"{digest(each.version, each.until, terms)}.jsonl": each
                for each in self._listed(read_blob)
            }
            # These go first, because of two records with one id the index keeps the one that it has.
            remove_leftovers(kept.records)
            for outdated in {*kept.records.glob("*.jsonl")} - wanted.keys():
                once_closed(partial(outdated.unlink, missing_ok=True))
            if unread := {file: each for file, each in wanted.items() if not file.exists()}:
                with progress("Reading the repository's transcripts") as report:
                    self._read(unread, report)
            self._index.refresh(thorough=True)
            replace_file(kept.folder / STAMP_FILE, stamp.encode(), mode=PRIVATE)

    def _terms(self) -> str:
        """Returns a value that changes whenever the same text would be recorded differently."""
        privacy, keeps_text = self._configuration.team_privacy(), bool(self._consent.policy().storable("text"))
        rules = self._configuration.team.category_rules
        return digest(VERSION, privacy.patterns, privacy.sensitive_paths, keeps_text, rules)

    def _listed(self, read_blob: entire.ReadBlob) -> Iterator[Transcript]:
        """Yields the newest first, as far as the limits allow."""
        found = specstory.histories(self._layout, self._git, self._index)
        with self._git.unless_partial():
            found += entire.checkpoints(self._git, read_blob, self._notice)
        room, left_out, expired = MAX_BYTES, 0, self._consent.expired_before()
        for each in sorted(found, key=lambda each: -each.time):
            if each.size > min(room, MAX_TRANSCRIPT_BYTES):
                left_out += 1
            elif each.time >= expired:
                room -= each.size
                yield each
        if left_out:
            limits = f"{MAX_TRANSCRIPT_BYTES // 10**6} MB each, and the newest {MAX_BYTES // 10**6} MB in all"
            self._notice(f"Skipped {count(left_out, 'transcript')} in this repository; the limits are {limits}.")

    def _read(self, unread: dict[Path, Transcript], report: Advance) -> None:
        files, redacted = {*self._tree.files()}, self._index.redacted()
        done, total, unknown = 0, sum(each.size for each in unread.values()), 0
        parsed: dict[str, Record] = {}
        until = time.monotonic() + _BATCH_SECONDS
        for file, transcript in unread.items():
            report(done, total)
            done += transcript.size
            try:
                logs = list(transcript.read())
            except OSError as error:
                self._notice(f"Cannot read {error.filename or 'a transcript'}: {cause(error)}.")
                continue
            unknown += not logs
            lines = {each.line(): each for log in logs for each in self._records(transcript, log, files)}
            encoded = map(str.encode, lines)
            data = as_file(without_intents(redacted, encoded) if redacted else encoded)
            replace_file(file, data, mode=PRIVATE)
            parsed |= lines
            # An editor explains the newest lines while the rest is read.
            if time.monotonic() > until or done == total:
                self._index.refresh(thorough=True, parsed=parsed)
                parsed, until = {}, time.monotonic() + _BATCH_SECONDS
        if unknown:
            self._notice(f"Skipped {count(unknown, 'transcript')} in which ctx-ls finds no prompt; the rest was read.")

    def _records(self, transcript: Transcript, log: TranscriptLog, files: set[str]) -> list[Record]:
        """The records are private, so that no report, comment or remote model gets their text from us."""
        limit = transcript.until and transcript.until - _ROUNDING_SECONDS
        events = list(
            takewhile(lambda each: not (limit and isinstance(each, Prompt) and each.time >= limit), log.events)
        )
        folders = ForeignFolders(self._layout.root, files | {*log.touched}, events, log.folder)
        recorder = self._consent.recorder(private=True, author=log.author)
        conversation = Conversation(log.agent, recorder, folders, 0)
        conversation.read(events)
        # A store in a subfolder has no use for the talk of the whole repository.
        if self._git.prefix and not any(isinstance(each, EditRecord) for each in conversation.records):
            return []
        marked = {"source": transcript.source}
        return [
            each.model_copy(update=marked) if isinstance(each, IntentRecord) else each for each in conversation.records
        ]

"""Redacts, expires and archives stored records, and notes each change in the audit log."""

import gzip
import shutil
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ctx_ls.base.clock import parse_age, to_iso
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import decode, digest, encode
from ctx_ls.git import Git, GitError
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.settings.team import RetentionSettings
from ctx_ls.store.archive import Archived, archive
from ctx_ls.store.files import PRIVATE, locked, once_closed, remove_leftovers, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.intent_files import file_stem, write_shared
from ctx_ls.store.layout import ARCHIVE, CACHE, INTENTS, Layout
from ctx_ls.store.records import Tombstone
from ctx_ls.store.rewrite import (
    as_file,
    erase_cold,
    erase_from_transcript_cache,
    lines_left,
    remove_temporary_files,
    supersede,
    without_intents,
)
from ctx_ls.store.schema import INDEX_FILE
from ctx_ls.store.sources import shared_sources

_BLOBS_AT_ONCE = 500


@dataclass
class Traces:
    """The places where git still holds redacted text."""

    commits: list[str]
    staged: bool
    is_known: bool = True
    """False if git could not search its history."""
    in_transcripts: bool = False


@dataclass(eq=False)
class Retention:
    _layout: Layout
    _git: Git
    _index: Index
    _consent: CaptureConsent
    _notice: Notices

    def redact(self, intents: Collection[str]) -> tuple[list[Path], Traces]:
        """Returns the shared files that were replaced. Run again, it finishes what was interrupted."""
        try:
            traces = self._traces(intents)
        except GitError as error:  # The text must be erased anyway.
            self._notice(str(error))
            traces = Traces([], staged=False, is_known=False)
        now = to_iso(time.time())
        traces.in_transcripts = self._index.in_transcripts(intents)
        is_in_git = traces.commits or traces.in_transcripts or not traces.is_known
        others_may_have_it = bool(is_in_git or self._index.sources_of(intents))
        privacy = "redacted" if others_may_have_it else "local_only"
        # The tombstone comes first: from then on no reader shows the text, and no import brings it back.
        tombstones = [
            Tombstone(id=digest("tombstone", id), intent=id, timestamp=now, privacy=privacy) for id in intents
        ]
        self._index.add(tombstones)
        if others_may_have_it and self._layout.writable:
            shared = self._index.sources_of([each.id for each in tombstones])
            lines = [each.line() for each in tombstones if each.id not in shared]
            with locked(self._layout.lock_file("publish")):
                write_shared(self._layout, self._git, {file_stem(now[:10], "redacted", now): lines} if lines else {})
        replaced = self._erase(intents, shared=True)
        self._consent.audit("redact", intents=sorted(intents))
        return replaced, traces

    def apply_team_changes(self) -> None:
        """Applies what a pull may have brought: a stricter privacy mode, and other people's redactions."""
        if redacted := self._index.keep_tombstones():
            self._erase(redacted, shared=False)
        self._consent.note_team_mode()

    def expire(self, team: RetentionSettings | None = None) -> int:
        """Deletes what is older than this person agreed to keep; from shared files, if too old for the `team` too."""
        limit, shared = self._consent.expired_before(), team is not None
        limit = max(0, min(limit, time.time() - parse_age(team.delete_after))) if team else limit
        self._index.refresh()
        expired = self._index.older_than(limit, shared=shared) if limit else set()
        if expired:
            self._erase(expired, shared=shared)
            self._consent.audit("expire", intents=sorted(expired))
        return len(expired)

    def archive(self, schedule: RetentionSettings, older_than: float | None) -> Archived:
        now = time.time()
        warm_before = now - parse_age(schedule.hot_storage) if older_than is None else older_than
        done = archive(self._layout, warm_before, now - parse_age(schedule.warm_storage), self._notice)
        self._index.refresh(thorough=True)
        if done.files:
            self._consent.audit("archive", records=done.records, files=[file.name for file in done.files])
        return done

    def _erase(self, intents: Collection[str], *, shared: bool) -> list[Path]:
        """Erases intents from the journal and every index. With `shared`, it also rewrites the shared files."""
        journal = self._index.journal
        replaced: list[Path] = []
        with journal.lock():
            remove_leftovers(journal.path.parent)
            if journal.path.exists() and (kept := lines_left(journal.path, intents)) is not None:
                replace_file(journal.path, as_file(kept), mode=PRIVATE, durable=True)
        CaptureProgress(self._layout).published(intents)
        for root in self._git.worktrees():
            layout = self._layout if root == self._layout.root else Layout(root, self._notice)
            replaced += self._erase_shared(layout, intents) if shared else []
            erase_from_transcript_cache(layout, intents)
            self._erase_caches(layout)
        return replaced

    def _erase_caches(self, layout: Layout) -> None:
        """Also clears other indexes: another release's, or one left unused on a branch from before `ctx init`."""
        is_ours = layout is self._layout
        if is_ours:
            self._index.rebuild()
        with suppress(CtxError):
            folder = layout.inside(CACHE)
            shutil.rmtree(folder / "pages", ignore_errors=True)
            for cached in (*folder.glob("index-*"), *folder.glob("inference-*")):
                if not (is_ours and layout.writable and cached.name.startswith(INDEX_FILE)):
                    once_closed(partial(cached.unlink, missing_ok=True))

    def _erase_shared(self, layout: Layout, intents: Collection[str]) -> Iterator[Path]:
        with locked(layout.lock_file("publish")):
            remove_temporary_files(layout)
            yield from erase_cold(layout, intents)
            for source in shared_sources(layout, self._notice):
                if (kept := lines_left(source.path, intents)) is not None:
                    name = source.path.name
                    suffix = ".jsonl.gz" if name.lower().endswith(".gz") else ".jsonl"
                    stem = name[: -len(suffix)].rpartition("_")[0] or "records"
                    supersede(layout, [source.path], source.path.parent, stem, suffix, kept)
                    yield source.path

    def _traces(self, intents: Collection[str]) -> Traces:
        """Archives are compressed, so `git log -S` would miss them: every version of every file is read."""
        git = self._git
        history = git.log_with_changes("--all", "--reflog", "--full-history", "-m", paths=[INTENTS, ARCHIVE])
        added_in = {each.blob: entry.commit.sha for entry in history for each in entry.changes if each.blob}
        staged = git.staged_blobs(INTENTS, ARCHIVE)
        blobs, holding = sorted({*added_in, *staged}), set()
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            for blob, data in git.blobs(blobs[start : start + _BLOBS_AT_ONCE]).items():
                with suppress(OSError, EOFError, zlib.error):
                    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
                data = encode(decode(data))
                lines = data.split(b"\n") if any(intent.encode() in data for intent in intents) else []
                if list(without_intents(intents, lines)) != lines:
                    holding.add(blob)
        commits = list(dict.fromkeys(commit for blob, commit in added_in.items() if blob in holding))
        return Traces(commits, bool(holding & staged - added_in.keys()))

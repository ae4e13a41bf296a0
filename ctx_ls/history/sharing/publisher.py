"""Copies to this worktree's `intents/` the journal records that belong there and may be shared."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctx_ls.base.errors import Notices
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.capture.corrections import correct_stored_words
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.history.sharing.shared_parts import SharedPart, shared_part
from ctx_ls.privacy.policy import Policy
from ctx_ls.store.files import locked
from ctx_ls.store.held import held_back
from ctx_ls.store.index import Index
from ctx_ls.store.index_upkeep import IndexUnfinished
from ctx_ls.store.intent_files import file_stem, write_shared
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout
from ctx_ls.store.rows import Intent, Stored
from ctx_ls.store.tree import saved_text

_MAX_LATER_BRANCHES = 8


def _may_share(intent: str, index: Index, policy: Policy, held: Collection[str]) -> bool:
    """Tells whether others may see an intent. One that quotes a private request is private too."""
    record = index.record(intent)
    quoted = index.record(record["request_from"]) if "request_from" in record else {}
    is_private = quoted.get("privacy") == "local_only" or _is_forbidden(record, policy)
    is_held = intent in held or record.get("request_from") in held
    return policy.may_share(record.get("privacy", "redacted")) and not (is_private or is_held)


def _is_forbidden(record: Mapping[str, Any], policy: Policy) -> bool:
    return any(policy.forbids(record.get(field) or "") for field in ("prompt", "request", "reason", "text"))


@dataclass(eq=False)
class Publisher:
    _layout: Layout
    _index: Index
    _progress: CaptureProgress
    _git: Git
    _blame: Blame
    _consent: CaptureConsent
    _notice: Notices

    def publish(self, *, thorough: bool) -> list[str]:
        """Returns the files written. `thorough` also restores what a stash, clean or checkout took away."""
        if not (self._layout.writable and self._index.journal.path.exists()):
            return []
        correct_stored_words(self._index, self._progress, thorough=thorough)
        if written := self._publish(self._consent.policy(), thorough=thorough):
            self._consent.audit("publish", files=written)
        return written

    def shareable(self, intents: Collection[str]) -> set[str]:
        """Returns those of the intents that are shared already, or may be."""
        policy, shared = self._consent.policy(), self._index.sources_of(intents)
        held = held_back(self._layout)
        return {intent for intent in intents if intent in shared or _may_share(intent, self._index, policy, held)}

    def sharing_of(self, ids: Collection[str]) -> dict[str, str]:
        """Maps each intent to `committed`, `uncommitted` or `local_only`."""
        committed = set(self._git.committed_files(INTENTS, ARCHIVE))
        sources, indexed, shareable = self._index.sources_of(ids), self._index.intents(ids), self.shareable(ids)

        def state(id: str) -> str:
            # One that the index lacks was read from git's notes.
            if id not in indexed or committed.intersection(sources.get(id, ())):
                return "committed"
            return "uncommitted" if id in shareable else "local_only"

        return {id: state(id) for id in ids}

    def shared_parts(self, intents: Mapping[str, Intent], *, committed: bool) -> dict[str, SharedPart]:
        """Returns what others have of each intent, or without `committed` what they may get. Others are left out."""
        sharing, policy = self.sharing_of(intents), self._consent.policy()
        allowed = ("committed",) if committed else ("committed", "uncommitted")
        records = self._index.records_of([id for id in intents if sharing[id] in allowed])
        sources = self._index.sources_of([each.id for each in records])
        at_head = set(self._git.committed_files(INTENTS, ARCHIVE))

        def is_shared(record: Stored) -> bool:
            if committed:
                return not at_head.isdisjoint(sources.get(record.id, ()))
            is_allowed = policy.may_share(record.privacy) and not _is_forbidden(json.loads(record.line), policy)
            return record.id in sources or is_allowed

        by_intent: dict[str, list[Stored]] = defaultdict(list)
        for record in records:
            by_intent[record.intent].append(record)
        parts = (shared_part(intents[id], by_intent[id], is_shared) for id in intents if sharing[id] in allowed)
        return {part.intent.id: part for part in parts if part}

    def _publish(self, policy: Policy, *, thorough: bool) -> list[str]:
        with locked(self._layout.lock_file("publish")):
            self._index.refresh(thorough=thorough)
            awaited = self._progress.unpublished()
            missing: dict[str, list[Stored]] = defaultdict(list)
            for record in self._index.unshared():
                missing[record.intent].append(record)
            partly_shared, held = self._index.sources_of(missing), held_back(self._layout)
            shareable = {
                intent: kept
                for intent, records in missing.items()
                if (kept := self._publishable(records, policy, held))
            }
            due = {
                intent for intent in shareable if intent in partly_shared or self._is_awaited_here(awaited.get(intent))
            }
            is_committed = dict.fromkeys(due - awaited.keys(), True)
            if thorough:
                others = {intent: shareable[intent] for intent in shareable.keys() - due}
                is_committed |= dict.fromkeys(self._plain_notes(others), True)
                for intent, committed in self._owning_lines(others):
                    is_committed[intent] = committed and is_committed.get(intent, True)
                due.update(is_committed)
            later = self._committed_later(each for id in due if is_committed.get(id) for each in shareable[id])
            groups: dict[str, list[str]] = defaultdict(list)
            for intent in (intent for intent in shareable if intent in due):
                if lines := [record.line for record in shareable[intent] if record.id not in later]:
                    groups[self._stem(shareable[intent])] += lines
            written = write_shared(self._layout, self._git, dict(groups))
            self._progress.published(due & awaited.keys())
            with suppress(IndexUnfinished):  # The files are written, and must be audited.
                self._index.refresh(thorough=bool(written))
            return written

    def _committed_later(self, records: Iterable[Stored]) -> set[str]:
        """Returns the ids that a later commit holds. In a bisect or an old checkout they only look lost."""
        ids = {record.id for record in records if record.type != "tombstone"}
        found: set[str] = set()
        with self._git.unless_partial():
            for tip in self._git.later_tips(_MAX_LATER_BRANCHES) if ids else ():
                found |= self._git.found_in(tip, ids - found, INTENTS) if ids - found else set()
        return found

    def _publishable(self, records: list[Stored], policy: Policy, held: Collection[str]) -> list[Stored]:
        if records[0].type == "tombstone":
            return records  # A tombstone is published only where a file holds its intent.
        if any(_is_forbidden(json.loads(each.line), policy) for each in records if not each.path):
            if self._progress.is_first_time(f"forbidden {records[0].intent}"):
                self._notice(f"{records[0].intent[:8]} matches a later privacy pattern, so it is not published.")
            return []
        if not _may_share(records[0].intent, self._index, policy, held):
            return []
        allowed = (each for each in records if each.type != "reply" or policy.shares_replies)
        return [self._unhashed_if_sensitive(each, policy) for each in allowed if policy.may_share(each.privacy)]

    def _unhashed_if_sensitive(self, record: Stored, policy: Policy) -> Stored:
        """Drops a sensitive file's hashes, which may have been captured on a branch that did not list it."""
        if not (record.path and policy.is_sensitive(record.path)):
            return record
        fields = json.loads(record.line)
        return record._replace(line=json.dumps(fields, separators=(",", ":"))) if fields.pop("hunks", None) else record

    def _plain_notes(self, candidates: dict[str, list[Stored]]) -> Iterator[str]:
        """Yields the notes that have no lines and were written on this branch."""
        for intent, records in candidates.items():
            has_no_lines = records[0].type == "intent" and not any(record.path for record in records)
            if has_no_lines and self._index.record(intent).get("branch") == self._git.branch():
                yield intent

    def _is_awaited_here(self, worktree: Path | None) -> bool:
        """A new turn is published in the worktree that it changed, or here if that one is gone."""
        return worktree is not None and (worktree == self._layout.root or not (worktree / ".git").exists())

    def _owning_lines(self, candidates: dict[str, list[Stored]]) -> Iterator[tuple[str, bool]]:
        """Yields the intent of each line that a candidate wrote, and whether that line is committed."""
        paths = {record.path for records in candidates.values() for record in records if record.path}
        gone = {path for path in paths if not (self._layout.root / path).exists()}
        for path in sorted(paths - gone | self._successors(gone)):
            if (text := saved_text(self._layout, path)) is None:
                continue
            for origin in self._blame.origins(path, text):
                writers = (intent for intent in (origin.intent, *origin.earlier) if intent in candidates)
                yield from ((intent, origin.commit is not None) for intent in writers)

    def _stem(self, records: list[Stored]) -> str:
        first = self._index.record(records[0].id if records[0].type == "tombstone" else records[0].intent)
        return file_stem(first["timestamp"][:10], first.get("author", "redacted"), first.get("session", first["id"]))

    def _successors(self, gone: set[str]) -> set[str]:
        """Returns files that may have taken the place of deleted ones: changed with them, or not yet committed."""
        if not gone:
            return set()
        entries = []
        with self._git.unless_partial():
            entries = self._git.log_with_changes("--full-diff", "--max-count=20", paths=sorted(gone)[:500])
        changed_too = [each.path for entry in entries for each in entry.changes]
        return {*changed_too[:500], *sorted(self._git.status().changed)[:500]}

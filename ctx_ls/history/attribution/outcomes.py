"""Works out what became of a turn's edits. Storing the result would dirty the worktree after every commit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ctx_ls.base.text import file_stamp
from ctx_ls.git import Git
from ctx_ls.history.attribution.tokens import Stream, stream_of
from ctx_ls.store.hunks import Hunk, Segment, unpack
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import saved_text

_MAX_FILES = 3
_MAX_LINES = 40
_MAX_COMMITS = 5
_REVERT_SUBJECT = "^(revert|undo|roll ?back|back ?out)"


class Outcomes:
    def __init__(self, layout: Layout, index: Index, git: Git) -> None:
        self._layout = layout
        self._index = index
        self._git = git
        # The extra arguments of these caches make an entry expire.
        self._saved = lru_cache(32)(lambda path, stamp: stream_of(saved_text(layout, path) or ""))
        self._committed = lru_cache(32)(lambda path, commit: stream_of(git.show(path, commit) or ""))
        self._reverts = lru_cache(32)(self._find_reverts)
        self._stashes = lru_cache(1)(lambda stamp: git.stashes()[:_MAX_COMMITS])
        self._state = lru_cache(1024)(self._find_state)

    def settled(self, intents: Iterable[Intent]) -> list[Intent]:
        """Returns the intents with their outcomes updated from the files and from git."""
        return [self._settled(intent) if intent.files and intent.agent != "manual" else intent for intent in intents]

    def _settled(self, intent: Intent) -> Intent:
        paths = tuple(intent.files[:_MAX_FILES])
        stamps = tuple(file_stamp(self._layout.root / path) for path in paths)
        state = None
        with self._git.unless_partial():
            state = self._state(intent.id, intent.timestamp[:7], paths, (stamps, self._stash_stamp()), self._git.head())
        # On another branch, finding the old text proves nothing.
        if state == "reverted" and intent.branch in (None, "HEAD", self._git.branch(), *self._git.former_names()):
            return replace(intent, outcome="failure", outcome_reason="reverted")
        reason = ", ".join(filter(None, [intent.outcome_reason, state]))
        if state == "committed":
            outcome = "partial" if intent.outcome in ("failure", "partial") else "success"
            return replace(intent, outcome=outcome, outcome_reason=reason)
        return replace(intent, outcome_reason=reason) if state == "stashed" else intent

    def _stash_stamp(self) -> object:
        return self._git.dirs and file_stamp(self._git.dirs.common / "logs/refs/stash")

    def _find_state(self, id: str, month: str, paths: tuple[str, ...], stamps: object, head: str | None) -> str | None:
        votes: Counter[str] = Counter()
        for record in (record for record in self._index.edits_of(id) if record.path in paths):
            stamp = file_stamp(self._layout.root / record.path)
            saved = self._saved(record.path, stamp)
            for hunk in map(unpack, record.hunks):
                if not (sample := sorted(hunk.added_segments(3), key=lambda segment: -segment.size)[:_MAX_LINES]):
                    continue
                if saved.holds_most(sample):
                    votes["committed" if self._is_in(head, record.path, sample) else "waiting"] += len(sample)
                elif _is_as_before(hunk, saved) if stamp else self._deleted_by_revert(record.path):
                    stashes = self._stashes(self._stash_stamp())
                    is_kept = any(self._adds(record.path, sample, f"{each}^", each) for each in stashes)
                    votes["stashed" if is_kept else "reverted"] += len(sample)
                elif self._is_in(head, record.path, sample):
                    votes["committed"] += len(sample)
                else:
                    reverts = self._reverts(month, head).get(record.path, [])[-_MAX_COMMITS:]
                    is_undone = any(self._adds(record.path, sample, each, f"{each}^") for each in reverts)
                    votes["reverted"] += len(sample) * is_undone
        # A turn may undo one of its own edits.
        if votes["reverted"] + votes["stashed"] > 3 * (votes["committed"] + votes["waiting"]):
            return "stashed" if votes["stashed"] else "reverted"
        return "committed" if votes["committed"] > votes["waiting"] else None

    def _is_in(self, commit: str | None, path: str, lines: list[Segment]) -> bool:
        return commit is not None and self._committed(path, commit).holds_most(lines)

    def _adds(self, path: str, lines: list[Segment], old: str, new: str) -> bool:
        return self._is_in(new, path, lines) and not self._is_in(old, path, lines)

    def _find_reverts(self, month: str, head: str | None) -> dict[str, list[str]]:
        """Returns each path's revert commits, newest first. They count even if the text has changed since."""
        chosen = ("-i", "-E", f"--grep={_REVERT_SUBJECT}", f"--since={month}-01T00:00:00Z", "--max-count=200")
        reverts: dict[str, list[str]] = {}
        for entry in self._git.log_with_changes(*chosen):
            for change in entry.changes if entry.parents else []:
                reverts.setdefault(change.path, []).append(entry.commit.sha)
        return reverts

    def _deleted_by_revert(self, path: str) -> bool:
        """Tells whether a revert deleted the file. One that was never committed may only have been renamed."""
        commit = self._git.deleting_commit(path)
        return commit is not None and self._git.log(commits=[commit])[0].commit.subject.lower().startswith("revert")


def _is_as_before(hunk: Hunk, stream: Stream) -> bool:
    if hunk.old_text:
        return bool(stream.find(hunk.old_text))
    # The hunk only added to the file's start or end, so check that its context is there again.
    lines = [line for line in hunk.lines if line.segment]
    context = [line.segment for line in lines if line.segment and not line.added]
    if not context:
        return False
    if lines[0].added:
        return stream.holds(context[0], 0)
    return stream.holds(context[-1], stream.starts[-1] - context[-1].size)

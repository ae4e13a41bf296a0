"""What became of a turn's edits. It is worked out on demand: storing it would dirty the tree after every commit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ctx_ls.git import Git
from ctx_ls.history.attribution import Edit
from ctx_ls.history.tokens import Stream, stream_of
from ctx_ls.store.hunks import Hunk, Segment
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import saved_text
from ctx_ls.text import file_stamp

_MAX_FILES = 3
_MAX_LINES = 40


class Outcomes:
    def __init__(self, layout: Layout, index: Index, git: Git) -> None:
        self._layout = layout
        self._index = index
        self._git = git
        # Each takes, as an argument, whatever makes its answer stale.
        self._saved = lru_cache(32)(lambda path, stamp: stream_of(saved_text(layout, path) or ""))
        self._committed = lru_cache(32)(lambda path, head: stream_of(git.show(path) or ""))
        self._branch = lru_cache(1)(lambda stamp: git.branch())
        self._fate = lru_cache(1024)(self._find_fate)

    def settled(self, intents: Iterable[Intent]) -> list[Intent]:
        """With what the files and git add to the evidence of the logs."""
        return [self._settled(intent) if intent.files and intent.agent != "manual" else intent for intent in intents]

    def _settled(self, intent: Intent) -> Intent:
        paths = tuple(intent.files[:_MAX_FILES])
        stamps = tuple(file_stamp(self._layout.root / path) for path in paths)
        fate = self._fate(intent.id, paths, stamps, self._git.head())
        # On another branch, the old text is no sign of anything.
        if fate == "reverted" and intent.branch in (None, "HEAD", self._branch(self._git.stamp())):
            return replace(intent, outcome="failure", outcome_reason="reverted")
        if fate == "committed":
            outcome = "partial" if intent.outcome in ("failure", "partial") else "success"
            return replace(
                intent, outcome=outcome, outcome_reason=", ".join(filter(None, [intent.outcome_reason, fate]))
            )
        return intent

    def _find_fate(self, id: str, paths: tuple[str, ...], stamps: object, head: str | None) -> str | None:
        votes: Counter[str] = Counter()
        for record in (record for record in self._index.edits_of(id) if record.path in paths):
            stamp = file_stamp(self._layout.root / record.path)
            saved = self._saved(record.path, stamp)
            for hunk in Edit.of(record).hunks:
                added = [line.segment for line in hunk.lines if line.added and line.segment and line.segment.size >= 3]
                if not (sample := sorted(added, key=lambda segment: -segment.size)[:_MAX_LINES]):
                    continue
                if _holds(saved, sample):
                    is_committed = head and _holds(self._committed(record.path, head), sample)
                    votes["committed" if is_committed else "waiting"] += len(sample)
                elif _is_as_before(hunk, saved) if stamp else self._was_taken_back(record.path):
                    votes["reverted"] += len(sample)
        # A turn may go back on one of its own edits.
        if votes["reverted"] > 3 * (votes["committed"] + votes["waiting"]):
            return "reverted"
        return "committed" if votes["committed"] > votes["waiting"] else None

    def _was_taken_back(self, path: str) -> bool:
        """Of a file that is gone. One that was never committed may only have been renamed."""
        commit = self._git.deleting_commit(path)
        return bool(commit) and self._git.text("log", "-1", "--format=%s", commit).lower().startswith("revert")


def _holds(stream: Stream, segments: list[Segment]) -> bool:
    return 2 * sum(each.size for each in segments if stream.find(each)) > sum(each.size for each in segments)


def _is_as_before(hunk: Hunk, stream: Stream) -> bool:
    if hunk.old_text:
        return bool(stream.find(hunk.old_text))
    # It only added to the file's start or end, which is then its context again.
    lines = [line for line in hunk.lines if line.segment]
    context = [line.segment for line in lines if line.segment and not line.added]
    if not context:
        return False
    return (
        stream.holds(context[0], 0)
        if lines[0].added
        else stream.holds(context[-1], stream.starts[-1] - context[-1].size)
    )

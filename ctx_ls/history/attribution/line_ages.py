"""Works out by when each line existed, on the logs' clock. An edit cannot have written a line that is older."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from ctx_ls.base.text import decode, file_stamp, same_lines, split_lines
from ctx_ls.git import BlamedLine, Commit, Git
from ctx_ls.history.attribution.edits import Edit
from ctx_ls.history.attribution.owners import CLOCK_SKEW
from ctx_ls.history.attribution.tokens import Stream
from ctx_ls.store.hunks import SECRET, Hunk, Segment

CLOCK_TOLERANCE = 60
"""When an edit and a commit are this many seconds apart or less, the commit's text decides which came first."""
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
_RESOLVED = re.compile(r"\t(?:commit \(cherry-pick\)|[\w -]{1,40} \(continue\)): (.*)")
_MAX_ORIGINALS = 20
History = Callable[[str, str], tuple[list[str], list[BlamedLine]]]


class LineAges:
    def __init__(self, git: Git, history: History) -> None:
        """`history` returns a path's lines at a commit, and their blame."""
        self._git = git
        self._history = history
        # The extra arguments of these caches make an entry expire.
        self._resolved = lru_cache(1)(lambda log, stamp: set(_RESOLVED.findall(_read(log))))
        self._elsewhere = lru_cache(32)(self._find_elsewhere)
        self._stashes = lru_cache(1)(lambda stamp: git.stashes()[:1])
        self._committed = lru_cache(16)(self._load_committed)

    def of(
        self, path: str, stream: Stream, blamed: Sequence[BlamedLine | None], edits: Sequence[Edit]
    ) -> list[float | None]:
        """Returns None for a line that no commit holds. `edits` are the file's own, oldest first."""
        edits = [edit for edit in edits if not edit.stated]
        commits = [line.commit if line else None for line in blamed]
        times = self._commit_times(stream, blamed, edits)
        ages = [times[commit] if commit else None for commit in commits]
        for original, copy in self._originals(path, set(commits), edits) if edits else ():
            lines, its_blame = self._history(path, original)
            for now, was in same_lines(lines, stream.lines).items() if its_blame else ():
                if commits[now] in (None, copy):
                    ages[now] = its_blame[was].commit.time
        return ages

    def _originals(
        self, path: str, commits: set[Commit | None], edits: Sequence[Edit]
    ) -> Iterator[tuple[str, Commit | None]]:
        """Yields commits outside HEAD that a conflict brought lines from, each with the commit that copied it."""
        if not (dirs := self._git.dirs):
            return
        log = dirs.own / "logs/HEAD"
        resolved = self._resolved(log, file_stamp(log))
        for copy in (commit for commit in commits if commit and commit.subject in resolved):
            for other in self._elsewhere(path, self._git.head()):
                if (other.author, other.subject) == (copy.author, copy.subject) and other.time < copy.time:
                    yield other.sha, copy
        if None not in commits:
            return
        for name in _INCOMING:
            yield from ((sha, None) for sha in re.findall(r"(?m)^[0-9a-f]{40,64}$", _read(dirs.own / name)))
        # Git keeps a stash that conflicted. Only an overwrite can have mistaken its lines for new ones.
        if any(edit.blind for edit in edits) and (stamp := file_stamp(dirs.common / "logs/refs/stash")):
            yield from ((sha, None) for sha in self._stashes(stamp))

    def _find_elsewhere(self, path: str, head: str) -> list[Commit]:
        entries = []
        with self._git.unless_partial():
            entries = self._git.log("--all", "--reflog", f"--max-count={_MAX_ORIGINALS}", f"^{head}", paths=[path])
        return [entry.commit for entry in entries]

    def _commit_times(
        self, stream: Stream, blamed: Sequence[BlamedLine | None], edits: Sequence[Edit]
    ) -> dict[Commit, float]:
        held: dict[tuple[Commit, str], set[int]] = defaultdict(set)
        for line, hashed in zip(blamed, stream.line_hashes, strict=True):
            if line:
                held[line.commit, line.path].add(hashed)
        moments, times = [edit.time for edit in edits], {}
        for (commit, path), hashes in held.items():
            first, stop = (bisect_left(moments, commit.time + step * CLOCK_TOLERANCE) for step in (-1, 1))
            doubtful = [edit for edit in edits[first:stop] if edit.blind or edit.time > commit.time + CLOCK_SKEW]
            # Reading the commit costs a process, so it is read only if its lines are at stake.
            if any(each.hash in hashes for edit in doubtful for each in _added(edit)):
                committed = self._committed(path.removeprefix(self._git.prefix), commit.sha)
                times[commit] = _time_by_text(commit.time, committed, stream, doubtful)
            else:
                times[commit] = commit.time
        return times

    def _load_committed(self, path: str, commit: str) -> Stream:
        with self._git.unless_partial():
            return Stream(split_lines(self._git.show(path, commit) or ""))
        return Stream([])


def _time_by_text(time: float, committed: Stream, now: Stream, edits: Sequence[Edit]) -> float:
    """Moves a commit's time past the edits that it holds, and before an overwrite whose lines came only later."""
    for edit in edits if committed.lines else ():
        if all(_holds(committed, hunk, exactly=edit.blind) for hunk in edit.hunks):
            time = max(time, edit.time)
        elif edit.blind and now.holds_most([each for each in _added(edit) if not committed.find(each)]):
            return min(time, edit.time - CLOCK_SKEW - 0.001)
        elif any(hunk.old_text and committed.find(hunk.old_text) for hunk in edit.hunks):
            break
    return time


def _added(edit: Edit) -> list[Segment]:
    return [segment for hunk in edit.hunks for segment in hunk.added_segments(2)]


def _holds(stream: Stream, hunk: Hunk, *, exactly: bool) -> bool:
    """Tells whether a text has a hunk's lines in their place. Unless `exactly`, a few may have been changed."""
    lines = [line for line in hunk.lines if line.segment or line.flags & SECRET]
    joined = []
    for line, following in pairwise(lines):
        if line.segment and following.segment and (line.added or following.added):
            joined.append(any(stream.holds(following.segment, at + line.size) for at in stream.find(line.segment)))
            if not joined[-1] and (exactly or line.added != following.added):
                return False
    return stream.holds_most(hunk.added_segments(1)) and 3 * sum(joined) >= len(joined)


def _read(file: Path) -> str:
    with suppress(OSError):
        return decode(file.read_bytes())
    return ""

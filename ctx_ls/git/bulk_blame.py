"""Gives the answers of `git blame` for many files at once.

Git blames one file per process, and each process walks the history and unpacks the same objects again. Here the history
is listed once, git compares all versions in one call, and the lines are handed back as git hands them.
"""

import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from io import BytesIO
from typing import NamedTuple

from ctx_ls.git.blob_differences import Differences, blob_differences
from ctx_ls.git.output import BlamedLine, Commit, FileChange, LogEntry
from ctx_ls.git.repository import Git

_MAX_COMMITS = 5000
"""Lines that are older than the latest so many commits are left to `git blame`."""


_Span = tuple[int, int, int]
"""The start and stop of some lines of one version, from 0, and how much further down they are in the newest."""


class _Version(NamedTuple):
    commit: str
    blob: str


_Versions = dict[_Version, list[_Version] | None]
"""A file's versions, the newest first, each with those it was made from. None says that only git can tell."""


class _History:
    def __init__(self, entries: Sequence[LogEntry]) -> None:
        """Each entry comes before its parents, and has the changes from its first parent."""
        self.entries = {entry.commit.sha: entry for entry in entries}
        self._order = {sha: number for number, sha in enumerate(self.entries)}
        self._changes: dict[str, dict[str, FileChange]] = defaultdict(dict)
        self._deleting = {entry.commit.sha for entry in entries if any(each.status == "D" for each in entry.changes)}
        for entry in entries:
            for change in entry.changes:
                self._changes[change.path][entry.commit.sha] = change

    def versions(self, head: str, path: str) -> _Versions:
        """Returns no versions if none is listed, or if the path has turned from a file into a link or back."""
        newest = self._version(head, path)
        if not newest or any(change.status == "T" for change in self._changes[path].values()):
            return {}
        found: _Versions = {}
        waiting = [newest]
        while waiting:
            if (version := waiting.pop()) not in found:
                found[version] = self._older(version, path)
                waiting += found[version] or []
        return dict(sorted(found.items(), key=lambda item: self._order[item[0].commit]))

    def _older(self, version: _Version, path: str) -> list[_Version] | None:
        entry = self.entries[version.commit]
        if len(entry.parents) == 1 and self._changes[path][version.commit].status == "A":
            # A commit that deletes no file cannot have renamed one.
            return None if version.commit in self._deleting else []
        older = [each for parent in entry.parents if (each := self._version(parent, path))]
        return older if len(older) == len(entry.parents) else None

    def _version(self, commit: str, path: str) -> _Version | None:
        """Returns the file as a commit has it, under the commit that gave it this content."""
        found = self._latest_change(commit, path)
        while found:
            first, *others = self.entries[found.commit].parents or [""]
            # A change of the file's mode alone, or a merge that took one side whole, leaves the content as it was.
            is_unchanged = self._changes[path][found.commit].former_blob == found.blob
            parents = (self._latest_change(each, path) for each in ([first] if is_unchanged else others))
            if not (same := next((each for each in parents if each and each.blob == found.blob), None)):
                break
            found = same
        return found

    def _latest_change(self, commit: str, path: str) -> _Version | None:
        """Follows first parents. Returns None if the commit has no such file, or its latest change is not listed."""
        changes, entries = self._changes[path], self.entries
        while commit not in changes:
            if commit not in entries or not entries[commit].parents:
                return None
            commit = entries[commit].parents[0]
        return _Version(commit, blob) if (blob := changes[commit].blob) else None


class BulkBlame:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._history = lru_cache(1)(self._read_history)

    def _read_history(self, head: str) -> _History:
        """A partial clone lacks the versions that would be compared, so it counts as having no history."""
        options = ("--date-order", "--diff-merges=first-parent", "--no-relative", f"--max-count={_MAX_COMMITS}")
        return _History([] if self._git.is_partial() else self._git.log_with_changes(*options, head))

    def blame(self, paths: Iterable[str], head: str) -> dict[str, list[BlamedLine]]:
        """Leaves out the files of which the listed history tells nothing. `Git.blame` answers for those."""
        history = self._history(head)
        files = {path: versions for path in paths if (versions := history.versions(head, self._git.prefix + path))}
        pairs = [(old.blob, new.blob) for each in files.values() for new in each for old in each[new] or ()]
        differences = blob_differences(self._git.dirs, pairs) if pairs and self._git.dirs else {}
        return {path: self._blame(path, versions, differences, history) for path, versions in files.items()}

    def _blame(self, path: str, versions: _Versions, differences: Differences, history: _History) -> list[BlamedLine]:
        """Each version hands its lines to the first of its older versions that has them, and keeps the rest."""
        newest = next(iter(versions))
        with self._git.blob_reader() as read:
            size = len(BytesIO(read(newest.blob) or b"").readlines())
        waiting = defaultdict(list, {newest: [(0, size, 0)]})
        settled: dict[int, Iterable[BlamedLine]] = {}
        for version, older in versions.items():
            spans = waiting.pop(version, [])
            for old in older or ():
                kept, spans = _divide(spans, differences[old.blob, version.blob])
                waiting[old] += kept
            if spans and older is None:
                blamed = self._git.blame(path, version.commit)
                settled |= {start + down: blamed[start:stop] for start, stop, down in spans}
            elif spans:
                line = partial(BlamedLine, _as_blamed(history.entries[version.commit]), self._git.prefix + path)
                settled |= {start + down: map(line, range(start + 1, stop + 1)) for start, stop, down in spans}
        return [line for first in sorted(settled) for line in settled[first]]


def _divide(spans: list[_Span], differences: Sequence[tuple[range, range]]) -> tuple[list[_Span], list[_Span]]:
    """Returns the lines that the older version has, by their numbers there, and those that it lacks."""
    # The unchanged stretch before each difference has one shift to the older version. A last one runs to the end.
    starts = [*(new.start for _, new in differences), sys.maxsize]
    stops = [*(new.stop for _, new in differences), sys.maxsize]
    shifts = [0, *(old.stop - new.stop for old, new in differences)]
    kept, added = [], []
    for start, stop, down in spans:
        at = bisect_right(stops, start)
        while start < stop:
            if start < starts[at]:
                end = min(stop, starts[at])
                kept.append((start + shifts[at], end + shifts[at], down - shifts[at]))
            else:
                end = min(stop, stops[at])
                added += [(start, end, down)] if start < end else []
                at += 1
            start = end
    return kept, added


def _as_blamed(entry: LogEntry) -> Commit:
    """Blame's subject is the message's first line, where the log's is its first paragraph."""
    first_line = next((line for line in entry.message.split("\n") if line.strip()), f"({entry.commit.sha})")
    return entry.commit._replace(subject=first_line)

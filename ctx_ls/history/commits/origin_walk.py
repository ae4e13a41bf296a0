"""Walks a file's history backwards, carrying its lines along, until each reaches the commit that brought it in."""

import heapq
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from ctx_ls.base.text import NotText, decode
from ctx_ls.git import Git, LogEntry, MissingObjects
from ctx_ls.history.commits.line_matching import Matching, Text
from ctx_ls.history.commits.moved_lines import moves_into
from ctx_ls.history.commits.traced_lines import traced_lines

MAX_VERSIONS = 5000
# A walk that an earlier one has done most of needs only the latest commits, which git finds far sooner.
_PAGES = (1, 12, MAX_VERSIONS)
_LEAST_MOVED_TOKENS = 20

SHALLOW = "This is a shallow clone, so these lines may be older; `git fetch --unshallow` gets the rest."
PARTIAL = "This partial clone lacks older versions of the file, so these lines may be older."
TOO_LONG = "The file's history is too long to follow to its end, so these lines may be older."


class LineOrigin(NamedTuple):
    commit: str
    certain: bool
    changes: tuple[str, ...]
    """The later commits that changed the line's meaning, the latest first."""
    unseen: str = ""
    """If the walk had to stop at `commit`, a sentence that says why."""


class FileVersion(NamedTuple):
    """A file as one of the commits that changed it left it."""

    commit: str
    path: str


FileOrigins = dict[int, LineOrigin]
"""The origins of a version's lines, by their numbers from 0."""


@dataclass
class _Line:
    """A line of the newest version, on its way back."""

    number: int
    certain: bool = True
    changes: list[str] = field(default_factory=list)


_Carried = dict[int, list[_Line]]
"""The lines that are still being followed, by their number in one version. A formatter may have split one in two."""


TextReader = Callable[[str], Text | None]


def text_reader(read_blob: Callable[[str], bytes | None], remembered: int) -> TextReader:
    @lru_cache(remembered)
    def text(name: str) -> Text | None:
        with suppress(NotText):
            data = read_blob(name)
            return None if data is None else Text(traced_lines(name, decode(data)).lines)
        return None

    return text


@dataclass(eq=False)
class OriginWalk:
    """One walk. It follows every parent of a merge, and other files when lines were moved from them."""

    _git: Git
    _read_blob: Callable[[str], bytes | None]
    _text: TextReader
    _earlier_walk: Callable[[FileVersion], FileOrigins | None]
    """Returns what an earlier walk found for a version, so that this one can stop there."""
    _ignored: Collection[str]
    """The commits that `.git-blame-ignore-revs` calls reformatting."""
    _deadline: float
    _not_before: float = 0
    """Lines stop at the first commit older than this, so only their later changes are known."""

    def __post_init__(self) -> None:
        self.stopped_at_date = False
        self._shallow = self._git.shallow_commits()
        self._entries: dict[FileVersion, LogEntry] = {}
        self._listed: dict[str, tuple[str, int]] = {}
        """For each path, the commit from which its history was last listed, and with which of the page sizes."""
        self._waiting: dict[FileVersion, _Carried] = {}
        self._queue: list[tuple[float, int, FileVersion]] = []
        self._order = count()
        self._found: FileOrigins = {}

    def latest(self, revision: str, path: str) -> FileVersion | None:
        """Returns the version of a file that a revision has."""
        return self._list(revision, path, 0)

    def run(self, start: FileVersion, lines: Iterable[int]) -> FileOrigins:
        self._send(start, {number: [_Line(number)] for number in lines})
        while self._queue:
            version = heapq.heappop(self._queue)[2]
            carried = self._waiting.pop(version)
            if self._entry(version).commit.time < self._not_before:
                self.stopped_at_date = True
                self._stop(version, carried, "")
            elif time.monotonic() > self._deadline:
                self._stop(version, carried, TOO_LONG)
            elif version.commit in self._shallow:
                self._stop(version, carried, SHALLOW)
            else:
                try:
                    self._step(version, carried)
                except MissingObjects:
                    self._stop(version, carried, PARTIAL)
        return self._found

    def _list(self, start: str, path: str, page: int) -> FileVersion | None:
        """Lists the commits that changed a path. Git gives each the nearest such commits as its parents."""
        self._listed[path] = (start, page)
        options = ("--parents", "--full-diff", f"--max-count={_PAGES[page]}", start)
        entries = self._git.log_with_changes(*options, paths=[path])
        self._entries |= {FileVersion(entry.commit.sha, path): entry for entry in entries}
        return FileVersion(entries[0].commit.sha, path) if entries else None

    def _entry(self, version: FileVersion) -> LogEntry:
        start, page = self._listed[version.path]
        while version not in self._entries and (page := page + 1) < len(_PAGES):
            self._list(start, version.path, page)
        if version not in self._entries:
            self._list(version.commit, version.path, len(_PAGES) - 1)
        return self._entries[version]

    def _send(self, version: FileVersion, carried: _Carried) -> None:
        if version in self._waiting:
            for number, lines in carried.items():
                self._waiting[version].setdefault(number, []).extend(lines)
        elif earlier := self._earlier_walk(version):
            for number, lines in carried.items():
                self._settle(lines, earlier[number])
        else:
            # The newest goes first, so that lines which took different branches meet again before they go on.
            heapq.heappush(self._queue, (-self._entry(version).commit.time, next(self._order), version))
            self._waiting[version] = carried

    def _settle(self, lines: list[_Line], origin: LineOrigin) -> None:
        commit, certain, changes, unseen = origin
        for line in lines:
            self._found[line.number] = LineOrigin(commit, certain and line.certain, (*line.changes, *changes), unseen)

    def _stop(self, version: FileVersion, carried: _Carried, reason: str) -> None:
        lines = [line for lines in carried.values() for line in lines if line.number not in self._found]
        self._settle(lines, LineOrigin(version.commit, False, (), reason))

    def _step(self, version: FileVersion, carried: _Carried) -> None:
        """Hands each line to the older text that has its best match. A line that has none was born here."""
        is_ignored = version.commit in self._ignored
        sources = self._sources(version, carried.keys())
        handed: list[_Carried] = [defaultdict(list) for _ in sources]
        first = sources[0][2] if sources else None
        for number, lines in carried.items():
            if first and (older := first.older[number]) is not None and number not in first.likeness:
                handed[0][older] += lines
                continue
            options = [(each.likeness.get(number, 1), -at, each.older[number]) for at, (*_, each) in enumerate(sources)]
            if not (best := max((each for each in options if each[2] is not None), default=None)):
                is_doubtful = is_ignored or any(number in each.guesses for *_, each in sources)
                self._settle(lines, LineOrigin(version.commit, not is_doubtful, ()))
                continue
            likeness, at, older = best
            for line in lines:
                line.changes += [version.commit] if likeness < 1 and not is_ignored else []
                line.certain &= number not in sources[-at][2].guesses
            handed[-at][older or 0] += lines
        for (revision, path, _), its_lines in zip(sources, handed, strict=True):
            if its_lines and path == version.path:
                self._send(FileVersion(revision, path), its_lines)
            elif its_lines and (other_file := self._list(revision, path, len(_PAGES) - 1)):
                self._send(other_file, its_lines)

    def _sources(self, version: FileVersion, followed: Collection[int]) -> list[tuple[str, str, Matching]]:
        """Returns the older texts from which this version's lines may come, each with its revision and path."""
        entry, path = self._entry(version), version.path
        own = next((each for each in entry.changes if each.path == path), None)
        if (new := self._text(own.blob if own and own.blob else f"{version.commit}:./{path}")) is None:
            raise MissingObjects(PARTIAL)
        sources = []
        for parent in entry.parents if not own or own.former_blob else []:
            name = own.former_blob if own and own.former_blob else f"{parent}:./{path}"
            if old := self._text(name):
                matching = Matching.of_versions(old, new, followed, loosely=version.commit in self._ignored)
                sources.append((parent, path, matching))
                if matching.unsure().isdisjoint(followed) and matching.likeness.keys().isdisjoint(followed):
                    return sources  # A later parent of a merge can have no better match.
            elif own and self._read_blob(name) is None:
                raise MissingObjects(PARTIAL)
        added = set(range(len(new.keys))) if not sources else set.intersection(*(each.unsure() for *_, each in sources))
        if sources and (added.isdisjoint(followed) or not own or new.tokens(added) < _LEAST_MOVED_TOKENS):
            return sources
        # Git lists no changes for a merge, unless it is asked for those against each parent.
        against = [entry] if own else self._git.log_with_changes("-m", commits=[version.commit])
        for number, each in enumerate(against, 1):
            moves = moves_into(path, new, added, each.changes, self._text)
            sources += [(f"{version.commit}^{number}", source, matching) for source, matching in moves]
        return sources

"""Finds the commit that first brought in each line of a file, also where the file has changed since HEAD."""

import copy
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from ctx_ls.base.text import NotText, digest, file_stamp, is_notebook, read_text
from ctx_ls.git import BlamedLine, Git, MissingObjects
from ctx_ls.history.commits.line_matching import Matching, Text, equal_ends
from ctx_ls.history.commits.origin_cache import OriginCache
from ctx_ls.history.commits.origin_walk import (
    TOO_LONG,
    FileOrigins,
    FileVersion,
    LineOrigin,
    OriginWalk,
    TextReader,
    text_reader,
)
from ctx_ls.history.commits.traced_lines import TracedLines, traced_lines, unfolded

WALK_SECONDS = 30.0
NOT_WALKED = "This is the last commit that touched the line; its history is still being read."
_TEXTS_OF_ONE_WALK, _TEXTS_OF_MANY = 32, 400
_IGNORE_REVS = ".git-blame-ignore-revs"


class CommittedFile:
    """A committed version of a file, usually HEAD's, with what is known of its lines' origins."""

    def __init__(self, path: str, lines: list[str], revision: str) -> None:
        self.revision = revision
        self.path = path
        """The name that HEAD has for the file, which differs after a rename that is only staged."""
        self.lines = lines
        self.origins: FileOrigins = {}
        self._latest: tuple[list[str], Matching | None] = (lines, None)
        self._equal_ends = (lines, len(lines), 0)

    def line_for(self, lines: list[str], line: int) -> int | None:
        """Returns the committed line that a line of a later text comes from."""
        matching = self._matching(lines)
        return matching.older[line] if matching else line

    def origin_of(self, lines: list[str], line: int) -> tuple[LineOrigin | None, bool]:
        """Returns the origin of a line of a later text, and whether the line was edited since HEAD."""
        # While a person types, most lines that they hover on are far from the edit, and need no matching.
        if self._latest[0] is not lines and (same := self._far_from_changes(lines, line)) is not None:
            return self.origins.get(same), False
        if (matching := self._matching(lines)) is None:
            return self.origins.get(line), False
        origin = None if (older := matching.older[line]) is None else self.origins.get(older)
        if origin and line in matching.guesses:
            origin = origin._replace(certain=False)
        return origin, line in matching.likeness

    def _far_from_changes(self, lines: list[str], line: int) -> int | None:
        if (latest := self._equal_ends)[0] is not lines:
            self._equal_ends = latest = (lines, *equal_ends(self.lines, lines))
        _, head, tail = latest
        return line if line < head else line + len(self.lines) - len(lines) if line >= len(lines) - tail else None

    def _matching(self, lines: list[str]) -> Matching | None:
        latest = self._latest
        if latest[0] is not lines:
            matching = None if lines == self.lines else Matching.of_versions(Text(self.lines), Text(lines))
            self._latest = latest = (lines, matching)
        return latest[1]

    def with_blame(self, blamed: Sequence[BlamedLine]) -> "CommittedFile":
        """Returns a copy in which `git blame` stands in for the walk."""
        file = copy.copy(self)
        file.origins = {line: LineOrigin(each.commit.sha, False, (), NOT_WALKED) for line, each in enumerate(blamed)}
        return file


class _CommittedNotebook(CommittedFile):
    """Its `lines` are unfolded, so that a line of source keeps its origin however the JSON spells it."""

    def __init__(self, path: str, traced: TracedLines, revision: str) -> None:
        super().__init__(path, traced.lines, revision)
        self._file_lines = traced.file_lines or []
        self._unfolded: tuple[list[str], TracedLines] = ([], TracedLines([], []))

    def _later(self, lines: list[str], line: int) -> tuple[list[str], int]:
        if (latest := self._unfolded)[0] is not lines:
            self._unfolded = latest = (lines, unfolded("\n".join(lines)) or TracedLines(lines, None))
        return latest[1].lines, latest[1].standing_for(line)

    def line_for(self, lines: list[str], line: int) -> int | None:
        return super().line_for(*self._later(lines, line))

    def origin_of(self, lines: list[str], line: int) -> tuple[LineOrigin | None, bool]:
        return super().origin_of(*self._later(lines, line))

    def with_blame(self, blamed: Sequence[BlamedLine]) -> CommittedFile:
        return super().with_blame([blamed[line] for line in self._file_lines if blamed])


def committed_file(path: str, text: str, revision: str = "HEAD") -> CommittedFile:
    """Ask its `line_for` which of its lines a line of the file is, because a notebook's differ."""
    traced = traced_lines(path, text)
    if traced.file_lines:
        return _CommittedNotebook(path, traced, revision)
    return CommittedFile(path, traced.lines, revision)


class OriginFinder:
    def __init__(self, git: Git, cache_folder: Callable[[], Path]) -> None:
        self.cache_folder = cache_folder
        self._git = git
        self._cache = OriginCache(cache_folder)
        self._shared_texts: TextReader | None = None
        # The extra arguments of these caches make an entry expire.
        self._rules = lru_cache(1)(lambda stamp: self._read_rules())
        self._former_paths = lru_cache(1)(lambda stamp: git.changed_since("HEAD", staged=True))

    def stamp(self) -> object:
        """Returns a value that changes whenever the origins may."""
        dirs = self._git.dirs
        files = (f"{dirs.common}/shallow", f"{dirs.top}/{_IGNORE_REVS}") if dirs else ()
        return self._git.head(), *map(file_stamp, files)

    def committed(self, path: str) -> CommittedFile | None:
        """Returns None if HEAD has no such text file. The origins are not filled in."""
        if self._git.head() is None:
            return None
        if (text := self._git.show(path)) is None:
            path = self._former_paths(self._git.stamp()).get(path) or ""
            text = self._git.show(path) if path else None
        try:
            return committed_file(path, text) if text else None
        except NotText:
            return None

    def trace(
        self,
        file: CommittedFile,
        lines: Iterable[int] | None = None,
        *,
        seconds: float = WALK_SECONDS,
        not_before: float = 0,
    ) -> None:
        """Fills in the origins of some committed lines, or of all. Only a whole walk is kept for the next time."""
        key, wanted = self._key(file.path), range(len(file.lines)) if lines is None else {*lines}
        known = self._cache.commits(key)

        def earlier_walk(version: FileVersion) -> FileOrigins | None:
            is_known = version.path == file.path and version.commit in known
            return self._cache.load(key, version.commit) if is_known else None

        with self._git.blob_reader() as read_blob:
            ignored, deadline = self._rules(self.stamp())[0], time.monotonic() + seconds
            texts = self._shared_texts or text_reader(read_blob, _TEXTS_OF_ONE_WALK)
            walk = OriginWalk(self._git, read_blob, texts, earlier_walk, ignored, deadline, not_before)
            if (start := walk.latest(file.revision, file.path)) is None:
                raise MissingObjects(f"git finds no commit for {file.path}; check that `git log` works for it.")
            file.origins = walk.run(start, wanted)
        was_hurried = seconds < WALK_SECONDS and any(each.unseen == TOO_LONG for each in file.origins.values())
        is_whole = len(file.origins) == len(file.lines) and not (was_hurried or walk.stopped_at_date)
        if is_whole and start.commit not in known:
            self._cache.save(key, start.commit, file.origins)

    @contextmanager
    def tracing_many(self) -> Iterator[None]:
        """Lets walks share the texts that they read, since each looks into the other files of the same commits."""
        with self._git.reading_many() as read_blob:
            self._shared_texts = read_blob and text_reader(read_blob, _TEXTS_OF_MANY)
            try:
                yield
            finally:
                self._shared_texts = None

    def has_traced(self, path: str) -> bool:
        """Tells whether some version of the file was walked, so that the next walk is short."""
        return bool(self._cache.commits(self._key(path)))

    def load(self, file: CommittedFile) -> bool:
        """Fills in the origins if an earlier walk found them all, and tells whether one did."""
        key = self._key(file.path)
        latest = self._git.commit_ids("--max-count=1", "HEAD", paths=[file.path]) if self._cache.commits(key) else []
        file.origins = (latest and self._cache.load(key, latest[0])) or {}
        return bool(file.origins)

    def _key(self, path: str) -> str:
        return digest(self._git.prefix, path, self._rules(self.stamp())[1], *["unfolded"] * is_notebook(path))

    def _read_rules(self) -> tuple[frozenset[str], str]:
        """Returns the commits to treat as reformatting, and a hash of all else that decides a walk's result."""
        assert self._git.dirs
        listing, packs = self._git.dirs.top / _IGNORE_REVS, self._git.dirs.common / "objects/pack"
        text = read_text(listing, _IGNORE_REVS) if listing.is_file() else ""
        ignored = frozenset(re.findall(r"(?m)^[ \t]*([0-9a-f]{40,64})\b", text.lower()))
        # A partial clone gains a pack each time that git downloads something.
        downloads = sorted(each.name for each in packs.glob("*.promisor"))
        return ignored, digest(sorted(ignored), sorted(self._git.shallow_commits()), downloads)

"""Finds the other files whose edits may own lines of a file: its former names, and those that code moved from."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from heapq import nlargest
from itertools import compress
from operator import attrgetter

from ctx_ls.base.text import file_stamp, split_lines
from ctx_ls.git import Git
from ctx_ls.history.attribution.edits import FileEdits
from ctx_ls.history.attribution.owners import Moved
from ctx_ls.history.attribution.placement import CERTAIN_TOKENS
from ctx_ls.history.attribution.tokens import Stream, hashes_of
from ctx_ls.store.hunks import Segment
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import saved_text

_MAX_PATHS_PER_LINE = 12
_MAX_SOURCES = 12
_MAX_RENAMES = 8
_LONGEST_LINES = 16
_LEAST_SHARED_TOKENS = 12
_LEAST_MOVED_TOKENS = 16
_RENAME_SHARE, _WHOLE_SHARE = 0.25, 0.08


class MovedCodeFinder:
    def __init__(self, layout: Layout, index: Index, git: Git) -> None:
        self._layout = layout
        self._index = index
        self._git = git
        self._streams = lru_cache(16)(lambda path, stamp: Stream(self._lines(path)))
        self._hashes = lru_cache(256)(lambda path, stamp: hashes_of(self._lines(path)))
        self._next_name = lru_cache(1024)(self._find_next_name)
        self._deletions: dict[tuple[str, str | None], str | None] = {}
        self._renames = lru_cache(64)(git.renames)

    def find_sources(
        self, path: str, stream: Stream, edits_of: Callable[[str], FileEdits]
    ) -> tuple[list[str], list[Moved]]:
        sizes = dict(compress(zip(stream.line_hashes, stream.sizes, strict=True), stream.sizes))
        shared, votes = defaultdict(set), Counter[str]()
        for hashed, other in self._index.paths_holding(sizes, most=_MAX_PATHS_PER_LINE):
            shared[other].add(hashed)
            votes[other] += sizes[hashed]
        del votes[path]
        former_names, moved = [], []
        for other, weight in votes.most_common(_MAX_SOURCES):
            current = self.current_name(other)
            if current == path or (current is None and _is_successor(edits_of(other), stream, weight)):
                former_names.append(other)
            elif weight >= _LEAST_SHARED_TOKENS:
                version = (current, self._stamp(current) if current else None)
                gone = sizes.keys() - self._hashes(*version)
                if sum(sizes[hashed] for hashed in gone & shared[other]) >= _LEAST_SHARED_TOKENS:
                    # If the other file is gone, a copy looks like a move, so a longer match is required.
                    min_tokens = _LEAST_MOVED_TOKENS if current else CERTAIN_TOKENS
                    moved.append(Moved(edits_of(other), gone, partial(self._streams, *version), min_tokens))
        return former_names, moved

    def current_name(self, path: str) -> str | None:
        """Returns the path itself or, if the file is gone, what git says it was renamed to."""
        name: str | None = path
        for _ in range(_MAX_RENAMES):
            if name is None or self._stamp(name):
                return name
            name = self._next_name(name, self._git.head())
        return None

    def expect_many(self) -> None:
        """Asks git once about all edited files that are gone, because many files are about to be attributed."""
        gone = [path for path in self._index.edited_paths() if not self._stamp(path)]
        head, commits = self._git.head(), self._git.deleting_commits(gone)
        self._deletions = {(path, head): commits.get(path) for path in gone}

    def _find_next_name(self, path: str, head: str | None) -> str | None:
        commit = self._deletions[path, head] if (path, head) in self._deletions else self._git.deleting_commit(path)
        return self._renames(commit).get(path)

    def _stamp(self, path: str) -> object:
        return file_stamp(f"{self._layout.root}/{path}")  # This runs thousands of times, so it does without pathlib.

    def _lines(self, path: str | None) -> list[str]:
        return split_lines(saved_text(self._layout, path) or "") if path else []


def _is_successor(edits: FileEdits, stream: Stream, shared_tokens: int) -> bool:
    """Tells whether this file replaced a deleted one, or a large part of it."""
    if shared_tokens >= 0.5 * stream.starts[-1]:
        return True
    segments = edits.sample
    found = [each for each in segments if each.hash in stream.lines_by_hash]
    # A search is slow. Most candidates share only a stray line or two, while a formatter leaves many lines whole.
    if len(found) < int(_WHOLE_SHARE * len(segments)):
        return False
    if _is_enough(found, len(segments)):
        return True
    missing = [each for each in segments if each.hash not in stream.lines_by_hash]
    # The longest lines are the first that a formatter wraps.
    is_reformatted = any(map(stream.has_wrapped, nlargest(_LONGEST_LINES, missing, key=attrgetter("size"))))
    return is_reformatted and _is_enough([*found, *filter(stream.has_wrapped, missing)], len(segments))


def _is_enough(found: list[Segment], sampled: int) -> bool:
    return sum(each.size for each in found) >= _LEAST_SHARED_TOKENS and len(found) >= _RENAME_SHARE * sampled

"""Reads a file as a commit has it, even if it has moved since."""

import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text, split_lines
from ctx_ls.findings.identity import shared_start
from ctx_ls.git import Git

_MAX_COMPARED = 20
_SIMILAR, _SURELY_THE_SAME = 0.5, 0.9
_CLOCK_RESOLUTION = 0.05


class _Changes(NamedTuple):
    stamp: object
    time: float
    former_names: dict[str, str | None]
    deleted: list[str]


class FileAtRevision:
    def __init__(self, git: Git, revision: str, *, staged: bool = False, forks: Sequence[str] = ()) -> None:
        """With `staged`, moves are those in git's index. `forks` are further commits from which the change starts."""
        self._git = git
        self._revision = revision
        self._staged = staged
        self._forks = forks
        self._show = lru_cache(64)(lambda path, head: git.show(path, revision))
        self._most_similar = lru_cache(64)(self._find_most_similar)
        self._changes = _Changes(None, 0, {}, [])

    def name(self, path: str) -> str:
        head = self._git.head()
        if head is None or self._show(path, head) is not None:
            return path
        changes = self._changes_after(path)
        if known := changes.former_names.get(path):
            return known
        # Git sees a move only once both its halves are staged.
        stamp = file_stamp(self._git.root / path)
        return (changes.deleted and self._most_similar(path, stamp, changes.time)) or path

    def text(self, path: str) -> str | None:
        text = self._show(path, head := self._git.head())
        return self._show(self.name(path), head) if text is None else text

    def other_starts(self) -> Sequence[str]:
        """Returns the commits, besides the revision, whose content is not the change's doing."""
        return self._git.merge_heads() if self._revision == "HEAD" else self._forks

    def is_merged(self, path: str, lines: Sequence[str] | None) -> bool:
        """Tells whether the file holds only what the other starts bring: no line of its own, and no line lost."""
        if not (others := self.other_starts()):
            return False
        if lines is None:
            ours, *theirs = (
                self._git.changed_since(each, staged=self._staged, paths=[path]) for each in (self._revision, *others)
            )
            return bool(ours) and not all(theirs)
        own = self.text(path)
        texts = [text for each in others if (text := self._git.show(path, each)) not in (None, own)]
        sides = [set(split_lines(text or "")) for text in (own, *texts)]
        return bool(texts) and set.intersection(*sides) <= set(lines) <= set.union(*sides)

    def _changes_after(self, path: str) -> _Changes:
        """Reuses the last listing for a file that was already in place when it was made."""
        try:
            ctime = _placed_at(self._git.root, path)
        except (OSError, ValueError):
            ctime = 0
        stamp, now = self._git.stamp(), time.time()
        if stamp != self._changes.stamp or self._changes.time - _CLOCK_RESOLUTION < ctime < now + 1:
            names = self._git.changed_since(self._revision, staged=self._staged)
            moved = set(names.values())
            gone = [name for name in names if name not in moved and not os.path.lexists(self._git.root / name)]
            # What git still tracks without a copy on disk has not moved, and in the index git sees every move itself.
            kept = self._git.index_entries(gone) if self._git.is_sparse() else {}
            gone = [] if self._staged else [name for name in gone if not (name in kept and kept[name].is_skipped)]
            self._changes = _Changes(stamp, now, names, gone)
        return self._changes

    def _find_most_similar(self, path: str, stamp: object, listed_at: float) -> str | None:
        """Returns the deleted file with the same suffix that shares the most lines with this one."""
        try:
            lines = _lines(read_text(self._git.root / path, path))
        except CtxError:
            return None
        candidates = [name for name in self._changes.deleted if os.path.splitext(name)[1] == os.path.splitext(path)[1]]
        candidates.sort(key=lambda name: -_shared_ending(name, path))
        similarity: dict[str, float] = {}
        for name in candidates[:_MAX_COMPARED]:
            old = _lines(self._show(name, self._git.head()) or "")
            similarity[name] = (old & lines).total() / max(1, old.total(), lines.total())
            if similarity[name] >= _SURELY_THE_SAME:
                break
        similar = (name for name in similarity if similarity[name] >= _SIMILAR)
        return max(similar, key=similarity.__getitem__, default=None)


def _shared_ending(one: str, other: str) -> int:
    """A moved file usually keeps the end of its path."""
    return shared_start(reversed(one.split("/")), reversed(other.split("/")))


def _lines(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, split_lines(text))))


def _placed_at(root: Path, path: str) -> float:
    """On Windows `st_ctime` is a file's birth, so a move shows only in the times of its folders."""
    if sys.platform == "win32":
        return max(os.stat(root / each).st_mtime for each in (path, *Path(path).parents))
    return os.stat(root / path).st_ctime

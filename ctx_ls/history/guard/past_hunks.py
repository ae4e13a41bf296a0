"""Reads and caches what a file's small commits did to it. Those are the ones that may have been fixes."""

import json
import re
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base import lazy
from ctx_ls.base.text import digest
from ctx_ls.git import Git, MissingObjects
from ctx_ls.git.output import CommitPatch, FileDiff
from ctx_ls.history.commits.messages import only_tidies
from ctx_ls.history.guard.token_runs import RunChange, run_change, words_in
from ctx_ls.store.database import Database

_MAX_LINES = 60
_MAX_COMMITS, _MAX_HUNKS, _MAX_RENAMES = 1000, 3000, 3
_MAX_IN_MEMORY, _MAX_CACHED, _MAX_READING = 32, 300, 2
_SCHEMA = "CREATE TABLE IF NOT EXISTS files(file TEXT PRIMARY KEY, head TEXT, is_whole INTEGER, hunks TEXT)"
_FIXING = lazy.regex(
    r"\b(?:(?:bug|hot)?fix\w*|bugs?|clos(?:e[sd]?) #\d+|crash\w*|regression|revert|prevent\w*|avoid\w*|guard|"
    r"work ?around|leak\w*|race|deadlock\w*|vulnerab\w+|CVE|security|don't|do not|never|no longer|reject|refuse)\b",
    re.I,
)


class PastHunk(NamedTuple):
    commit: str
    is_fix: bool
    """Whether the commit's message speaks of a fault. Many a fix's does not."""
    change: RunChange


def read_hunks(
    git: Git, revisions: str, paths: Collection[str], near: Mapping[str, Set[str]] | None = None
) -> Iterator[tuple[str, PastHunk]]:
    """Yields each file's hunks, the newest first, also those from before it was renamed.

    `near` may give the words of a known change to each file. Hunks that share few of them are then passed over.
    """
    pending = [(revisions, {path: path for path in paths}, 0)] if paths else []
    commits = Counter[str]()
    while pending:
        start, todays_names, renames = pending.pop()
        created: dict[str, list[str]] = defaultdict(list)
        for commit in git.patches(start, "--no-renames", paths=list(todays_names)):
            for file in (each for each in commit.files if each.path in todays_names):
                commits[path := todays_names[file.path]] += 1
                if file.former_path is None:
                    created[commit.sha].append(file.path)
                elif commits[path] <= _MAX_COMMITS:
                    yield from ((path, hunk) for hunk in _hunks_of(commit, file, near[path] if near else None))
            if all(commits[path] >= _MAX_COMMITS for path in todays_names.values()):
                break
        for sha, names in created.items() if renames < _MAX_RENAMES else ():
            if former := {old: todays_names[new] for old, new in git.renames(sha).items() if new in names}:
                pending.append((f"{sha}^", former, renames + 1))


def _hunks_of(commit: CommitPatch, file: FileDiff, near: Set[str] | None) -> Iterator[PastHunk]:
    if file.size <= _MAX_LINES and not only_tidies(commit.message):
        is_fix = bool(_FIXING.search(commit.message[:2000]))
        for hunk in file.hunks:
            sides = [*filter(None, (words_in(hunk.side(mark)) for mark in "+-"))] if near else []
            if near and sides and all(len(words & near) < len(words) / 2 for words in sides):
                continue
            change = run_change(file.path, hunk.side(" -"), hunk.side(" +"))
            if change.gained or change.lost:
                yield PastHunk(commit.sha, is_fix, RunChange(*map(tuple, change)))


@dataclass
class Reading:
    """One file's hunks at one HEAD. The list grows until `done` is."""

    head: str
    hunks: list[PastHunk] = field(default_factory=list)
    done: "Future[None]" = field(default_factory=Future)
    stand_in: list[PastHunk] | None = None
    """What an earlier process had read when it gave up."""
    has_looked: threading.Event = field(default_factory=threading.Event)


class PastHunks:
    """Reads in the background, so that a caller can give up and a later one still gains."""

    def __init__(self, git: Git, cache_folder: Callable[[], Path]) -> None:
        self._git = git
        self._db = Database(cache_folder, "past-hunks-1.db", _SCHEMA)
        self._readings: dict[str, Reading] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_MAX_READING)

    def start(self, path: str) -> Reading | None:
        """Returns None if there is no history."""
        if (head := self._git.head()) is None:
            return None
        with self._lock:
            reading = self._readings.pop(path, None)
            if reading is None or reading.head != head:
                reading = Reading(head)
                threading.Thread(target=self._read, args=(path, reading), name="read past hunks", daemon=True).start()
            self._readings[path] = reading
            if len(self._readings) > _MAX_IN_MEMORY:
                del self._readings[next(iter(self._readings))]
        return reading

    def of(self, path: str, seconds: float) -> list[PastHunk]:
        """Returns those that have been read after `seconds`, which are the newest."""
        deadline = time.monotonic() + seconds
        if (reading := self.start(path)) is None:
            return []
        reading.has_looked.wait(seconds)
        wait([reading.done], 0 if reading.stand_in else deadline - time.monotonic())
        if reading.done.done():
            if seconds and not isinstance(reading.done.exception(), MissingObjects | None):
                self._readings.pop(path, None)  # The fault may pass, so the next edit tries again.
            with self._git.unless_partial():
                reading.done.result()
        elif reading.stand_in:
            return reading.stand_in
        elif seconds > 0 and reading.hunks:
            self._save(path, reading.head, reading.hunks[:], is_whole=False)
        return reading.hunks[:]

    def _read(self, path: str, reading: Reading) -> None:
        try:
            head, is_whole, earlier = self._load(path, reading.head)
            reading.stand_in = earlier if head == reading.head and not is_whole else None
            reading.has_looked.set()
            if is_whole and head == reading.head:
                reading.hunks = earlier
            else:
                unread = f"{head}..{reading.head}" if is_whole else reading.head
                with self._turns:
                    for _, hunk in read_hunks(self._git, unread, [path]):
                        reading.hunks.append(hunk)
                reading.hunks = [*reading.hunks, *(earlier if is_whole else [])][:_MAX_HUNKS]
                self._save(path, reading.head, reading.hunks, is_whole=True)
            reading.done.set_result(None)
        except Exception as error:
            reading.done.set_exception(error)
        finally:
            reading.has_looked.set()

    def _key(self, path: str) -> str:
        return digest(self._git.root, path, sorted(self._git.shallow_commits()), sys.version_info[:2])

    def _load(self, path: str, now: str) -> tuple[str, bool, list[PastHunk]]:
        """Returns the cached hunks with their HEAD and whether they are all, unless history was rewritten since."""
        sql = "SELECT head, is_whole, hunks FROM files WHERE file = ?"
        for head, is_whole, rows in self._db.rows(sql, [self._key(path)]):
            if head == now or self._git.is_ancestor(head, now):
                hunks = [PastHunk(sha, is_fix, RunChange(*runs)) for sha, is_fix, runs in json.loads(rows)]
                return head, is_whole, hunks
        return "", False, []

    def _save(self, path: str, head: str, hunks: list[PastHunk], *, is_whole: bool) -> None:
        row = [self._key(path), head, is_whole, json.dumps(hunks, separators=(",", ":"))]
        self._db.rows("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
        self._db.rows("DELETE FROM files WHERE rowid <= (SELECT max(rowid) FROM files) - ?", [_MAX_CACHED])

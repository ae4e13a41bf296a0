"""Finds the commits that carried an intent. Links are not stored, because they would not survive a rebase."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from ctx_ls.agents.common.prompts import content_words
from ctx_ls.base.clock import DAY, from_iso
from ctx_ls.git import Commit, Git
from ctx_ls.history.attribution.line_ages import CLOCK_TOLERANCE
from ctx_ls.history.attribution.tokens import Stream
from ctx_ls.store.hunks import Segment, unpack
from ctx_ls.store.index import Index
from ctx_ls.store.layout import INTENTS
from ctx_ls.store.rows import Intent

TRAILER = "Context-Intent"
_TIME_WEIGHT, _FILES_WEIGHT, _MESSAGE_WEIGHT = 0.3, 0.5, 0.2
_THRESHOLD = 0.7
_MAX_COMMITS = 20_000
_CANDIDATES = 6
_SOON, _MAX_PATHS = 7 * DAY, 200


class Link(NamedTuple):
    commit: Commit
    by: Literal["trailer", "content", "weights"]
    confidence: float


@dataclass(frozen=True)
class Links:
    commits: list[Link]
    orphan: bool
    """True if the intent changed files, but is in no commit and has no uncommitted changes."""


class _Change(NamedTuple):
    commit: Commit
    files: frozenset[str]
    trailers: list[str]


@dataclass(eq=False)
class Linker:
    _git: Git
    _index: Index

    def __post_init__(self) -> None:
        self._added = lru_cache(64)(self._added_lines)

    def links(self, intents: Sequence[Intent]) -> dict[str, Links]:
        times = {intent.id: from_iso(intent.timestamp) - CLOCK_TOLERANCE for intent in intents if intent.files}
        changes, is_known = [], False
        with self._git.unless_partial():
            changes, is_known = list(self._changes(min(times.values()))) if times else [], True
        named, touching = defaultdict(list), defaultdict(list)
        for number, change in enumerate(changes):
            for id in change.trailers:
                named[id].append(Link(change.commit, "trailer", 1))
            for path in change.files:
                touching[path].append(number)
        waiting = self._git.status().changed if times else frozenset()
        found = {}
        for intent in intents:
            numbers = sorted({number for path in intent.files for number in touching.get(path, ())})
            later = [changes[number] for number in numbers if changes[number].commit.time >= times[intent.id]]
            later, written = later[:_CANDIDATES], self._written(intent) if later else {}
            links = list(named.get(intent.id, []))
            for change in [] if links else later:
                shared = {path: segments for path, segments in written.items() if path in change.files and segments}
                if share := shared and _take_found(shared, self._added(change.commit.sha)):
                    links.append(Link(change.commit, "content", share))
            is_waiting = not waiting.isdisjoint(intent.files)
            # Lines that are known, and in no commit yet, are not linked by a guess.
            if not links and not (is_waiting and any(written.values())):
                guesses = (_guess_link(intent, change) for change in later)
                best = max(guesses, key=lambda link: link.confidence, default=None)
                links = [best] if best and best.confidence > _THRESHOLD else []
            changed_files = bool(intent.files and self._git.dirs) and intent.agent != "manual"
            found[intent.id] = Links(links, is_known and changed_files and not links and not is_waiting)
        return found

    def carriers(self, intent: Intent) -> list[str]:
        """Returns the commits of the following week that hold an intent's lines. It is far quicker than `links`."""
        start, written, found = from_iso(intent.timestamp) - CLOCK_TOLERANCE, self._written(intent), []
        period = (f"--max-age={int(start)}", f"--min-age={int(start + _SOON)}")
        paths = intent.files[:_MAX_PATHS]
        with self._git.unless_partial():
            later = self._git.commit_ids("--no-merges", *period, "HEAD", paths=paths) if written else []
            for sha in later[::-1][:_CANDIDATES]:
                found += [sha] if any(written.values()) and self._holds(sha, written) else []
        return found

    def maker(self, commit: Commit, files: Sequence[str]) -> Intent | None:
        """Returns an intent of the week before whose lines a commit holds."""
        ids = self._index.editing(files[:_MAX_PATHS], commit.time - _SOON, commit.time + CLOCK_TOLERANCE, _CANDIDATES)
        intents = self._index.intents(ids)
        candidates = (intents[id] for id in ids if id in intents)
        return next((each for each in candidates if self._holds(commit.sha, self._written(each))), None)

    def _holds(self, sha: str, written: dict[str, set[Segment]]) -> bool:
        added = self._added(sha)
        shared = {path: segments for path, segments in written.items() if path in added and segments}
        return bool(shared and _take_found(shared, added))

    def _changes(self, since: float) -> Iterator[_Change]:
        """Yields the commits of every local branch, oldest first."""
        selection = ("--no-merges", f"--max-count={_MAX_COMMITS}", f"--max-age={int(since)}", "--branches", "HEAD")
        for entry in reversed(self._git.log_with_changes(*selection)):
            files = frozenset(each.path for each in entry.changes if not each.path.startswith(f"{INTENTS}/"))
            named = " ".join(value for key, value in entry.trailers if key.lower() == TRAILER.lower())
            yield _Change(entry.commit, files, re.findall(r"[\w.:-]+", named))

    def _written(self, intent: Intent) -> dict[str, set[Segment]]:
        written: dict[str, set[Segment]] = defaultdict(set)
        for record in self._index.edits_of(intent.id):
            written[record.path] |= {each for hunk in record.hunks for each in unpack(hunk).added_segments(3)}
        return written

    def _added_lines(self, sha: str) -> dict[str, Callable[[], Stream]]:
        """Most of a commit's files are never looked at, so each is split into tokens on first use."""
        with self._git.unless_partial():
            return {
                path: cache(partial(Stream, [*lines.values()])) for path, lines in self._git.lines_added_by(sha).items()
            }
        return {}


def _take_found(written: dict[str, set[Segment]], added: dict[str, Callable[[], Stream]]) -> float:
    """Returns the share of `written` that a commit added, or 0 if too little. Those lines are removed from it."""
    found = {
        path: {s for s in segments if path in added and added[path]().find(s)} for path, segments in written.items()
    }
    weight, total = (sum(s.size for segments in each.values() for s in segments) for each in (found, written))
    if weight < 0.3 * total and weight < 40:
        return 0
    for path, segments in found.items():
        written[path] -= segments
    return round(weight / total, 2)


def _guess_link(intent: Intent, change: _Change) -> Link:
    nearness = max(0, 1 - abs(change.commit.time - from_iso(intent.timestamp)) / DAY)
    overlap = len(change.files.intersection(intent.files)) / len(intent.files)
    subject, asked = content_words(change.commit.subject), content_words(f"{intent.request} {intent.reason or ''}")
    similarity = len(subject & asked) / max(1, min(len(subject), len(asked)))
    score = _TIME_WEIGHT * nearness + _FILES_WEIGHT * overlap + _MESSAGE_WEIGHT * similarity
    return Link(change.commit, "weights", round(score, 2))

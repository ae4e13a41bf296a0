"""Looks up any id that we print, and finds the lines that it stands for today."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.progress import unreported
from ctx_ls.base.text import NotText
from ctx_ls.base.threads import parallel_map
from ctx_ls.git import Git, MissingObjects
from ctx_ls.history.ask.documents import agents_words
from ctx_ls.history.commits.details import CommitDetails, CommitReader
from ctx_ls.history.commits.origins import WALK_SECONDS, OriginFinder
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.queries.decisions import DecisionQueries
from ctx_ls.queries.file_history import FileHistory, runs_of
from ctx_ls.queries.intents import IntentQueries
from ctx_ls.queries.lines import LineQueries
from ctx_ls.store.index import Index
from ctx_ls.store.layout import CONTEXT
from ctx_ls.store.rows import Intent

MAX_FILES = 200
_PROBES_PER_FILE, _MAX_PROBES, _LEAST_PROBE = 6, 200, 16


class Place(NamedTuple):
    """Lines of a file as it is on disk. They count from 1, and include both ends."""

    path: str
    start: int
    end: int


class Whereabouts(NamedTuple):
    places: list[Place]
    is_complete: bool = True


@dataclass(eq=False)
class RecordQueries:
    _git: Git
    _index: Index
    _commits: CommitReader
    _origins: OriginFinder
    _decisions: Decisions
    _decision_queries: DecisionQueries
    _intents: IntentQueries
    _lines: LineQueries

    def named(self, id: str) -> Intent | CommitDetails | Decision | None:
        """Takes the first characters of an intent's or a commit's id, a decision's id, or any name that git knows."""
        is_prefix = bool(re.fullmatch(r"[0-9a-fA-F]{4,64}", id))
        decision = self._decisions.named(id)
        if decision and not (is_prefix and len(id) > 6):
            return decision
        sha = self._git.commit_named(id)
        if self._index.has_prefix(id):
            if sha and is_prefix:
                raise CtxError(f"{id} is the start of both an intent's id and a commit's; give more of it.")
            return self._intents.with_outcomes([self._intents.named(id)])[0]
        return self._commits.details([sha])[sha] if sha else decision

    def replies_of(self, intent: Intent) -> list[str]:
        """Returns the agent's words in full where they were kept, and otherwise its reason."""
        return agents_words(intent, self._index.replies(intent.id))

    def of_intent(self, intent: Intent) -> Whereabouts:
        """Includes the lines that a later prompt has since rewritten."""

        def owned(history: FileHistory) -> Iterator[int]:
            owners = history.origins_near(0, len(history.lines) - 1)
            return (line for line, owner in enumerate(owners) if intent.id in (owner.intent, *owner.earlier))

        if not intent.files:
            return Whereabouts([])
        carriers = [link.commit.sha for link in self._intents.commits_of([intent])[intent.id].commits]
        moved = self._files_holding(carriers, intent.files)
        return self._search([*intent.files, *moved, *sorted(self._git.status().changed)], owned)

    def of_commit(self, commit: CommitDetails, seconds: float = WALK_SECONDS) -> Whereabouts:
        """Finds the lines that it brought in or changed. A merge stands for the commits that it merged."""
        is_merge = self._git.commit_named(f"{commit.sha}^2") is not None
        entries = self._git.log(commit.sha, "--not", f"{commit.sha}^", f"--max-count={MAX_FILES}") if is_merge else []
        shas = {commit.sha, *(each.commit.sha for each in entries)}
        oldest = min([commit.time, *(each.commit.time for each in entries)])
        deadline, was_cut = time.monotonic() + seconds, list[str]()

        def traced(history: FileHistory) -> Iterator[int]:
            try:
                if not (committed := self._origins.committed(history.path)):
                    return
                # A commit's parent may bear a later time than its own, so the walk goes on a little further.
                self._origins.trace(committed, seconds=deadline - time.monotonic(), not_before=oldest - 86_400)
            except MissingObjects:
                was_cut.append(history.path)
                return
            for line in range(len(history.lines)):
                origin = committed.origin_of(history.lines, line)[0]
                if origin and not shas.isdisjoint((origin.commit, *origin.changes)):
                    yield line
                if origin and origin.unseen:
                    was_cut.append(history.path)

        try:
            changed = [each.path for entry in self._git.log_with_changes(commits=shas) for each in entry.changes]
        except MissingObjects:
            return Whereabouts([], is_complete=False)
        found = self._search([*changed, *self._files_holding(shas), *self._git.status().renamed_from], traced)
        return found._replace(is_complete=found.is_complete and not was_cut)

    def of_decision(self, decision: Decision) -> Whereabouts:
        paths = self._decision_queries.files_of([decision])[0]
        governed = [each.path for each in self._lines.targets(".") if decision.covers(each.path)]
        citing = self._git.grep([re.escape(decision.id)], "--ignore-case")

        def bound(history: FileHistory) -> Sequence[int]:
            if history.path in paths or decision.covers(history.path):
                return range(len(history.lines))
            return [line for line, text in enumerate(history.lines) if decision.is_cited_in(text)]

        return self._search([path for path in (*governed, *paths, *citing) if path != decision.path], bound)

    def bound_by(self, covers: Callable[[str], bool]) -> Whereabouts:
        paths = [each.path for each in self._lines.targets(".") if covers(each.path)]
        return self._search(paths, lambda history: range(len(history.lines)))

    def _files_holding(self, commits: Collection[str], within: Collection[str] = ()) -> list[str]:
        """Returns the files that now hold the longest lines that these commits added, wherever those have moved."""
        probes: list[str] = []
        paths = [*within]
        with self._git.unless_partial():
            entries = self._git.log_with_changes(commits=commits) if commits else []
            paths += [each.path for entry in entries for each in entry.changes]
            for sha in sorted(commits)[:20]:
                for path, added in self._git.lines_added_by(sha).items():
                    lines = {
                        line for line in map(str.strip, added.values()) if 0 < len(line) < 200 and line.isprintable()
                    }
                    longest = sorted(lines, key=lambda line: (-len(line), line))[:_PROBES_PER_FILE]
                    if not path.startswith(f"{CONTEXT}/") and (path in within or not within):
                        probes += [line for line in longest if len(line) >= _LEAST_PROBE]
        moved = self._git.grep(probes[:_MAX_PROBES], "--fixed-strings") if probes else []
        # A file that was renamed and reformatted may hold none of those lines.
        return [*moved, *filter(None, map(self._lines.current_name, paths[:MAX_FILES]))]

    def _search(self, paths: Sequence[str], pick: Callable[[FileHistory], Iterable[int]]) -> Whereabouts:
        def places_in(path: str) -> list[Place]:
            try:
                history = self._lines.saved(path)
            except NotText:
                return []
            runs = runs_of((line, None) for line in pick(history))
            places = (Place(path, start, end) for start, end, _ in runs)
            return [each for each in places if any(map(str.strip, history.lines[each.start - 1 : each.end]))]

        files = [self._git.root / path for path in dict.fromkeys(paths) if not path.startswith(f"{CONTEXT}/")]
        present = [
            file.relative_to(self._git.root).as_posix() for file in files if file.is_file() and not file.is_symlink()
        ]
        found = parallel_map(places_in, present[:MAX_FILES], unreported)
        return Whereabouts(sorted(place for places in found for place in places), len(present) <= MAX_FILES)

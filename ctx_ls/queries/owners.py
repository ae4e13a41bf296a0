"""Finds the prompts behind the lines of many files, and keeps them for the next report of the same state."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ctx_ls import __version__
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import digest, file_stamp
from ctx_ls.base.threads import parallel_map
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame, Origin
from ctx_ls.history.commits.origins import OriginFinder
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.store.files import PRIVATE, read_json, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout

RunsInChild = Callable[[str, str], Any]
"""Has another process call `runs_in`, and returns that as JSON, or None if it could not."""
_CACHE = "report-owners-1.json"
MANY_FILES = 30
"""For fewer files than this, starting other processes does not pay."""


class OwnedRun(NamedTuple):
    """Consecutive lines that one edit wrote, or none did, and that one commit last changed."""

    size: int
    origin: Origin
    commit: str | None


class OwnedFile(NamedTuple):
    text: str
    runs: list[OwnedRun]

    def intents(self) -> set[str]:
        return {id for run in self.runs for id in (run.origin.intent, *run.origin.earlier) if id}


@dataclass(eq=False)
class OwnerQueries:
    _layout: Layout
    _git: Git
    _index: Index
    _blame: Blame
    _origins: OriginFinder

    def history(self, path: str, file: OwnedFile) -> FileHistory:
        history = FileHistory(path, file.text, self._blame)
        origins = [run.origin for run in file.runs for _ in range(run.size)]
        return history.with_origins(origins or [Origin()] * len(history.lines))

    def runs_in(self, path: str, text: str) -> list[OwnedRun]:
        """Returns nothing for a file that has no prompt."""
        origins = self._blame.origins(path, text)
        runs = groupby(origins if any(each.intent for each in origins) else [])
        return [
            OwnedRun(len([*run]), each._replace(commit=None), each.commit and each.commit.sha) for each, run in runs
        ]

    def find(
        self, paths: Sequence[str], text_of: Callable[[str], str | None], advance: Advance, in_child: RunsInChild
    ) -> dict[str, OwnedFile]:
        """Returns the files that have a prompt. The cache holds only ids, which `ctx redact` need not remove."""
        changes = [(path, file_stamp(self._layout.root / path)) for path in sorted(self._git.status().changed)]
        state = digest(__version__, self._blame.versions(), self._git.stamp(), self._origins.stamp(), changes)
        cache = self._layout.cache() / _CACHE
        saved = read_json(cache) or {}
        known: dict[str, Any] = saved["files"] if saved.get("state") == state else {}
        fresh: dict[str, list[OwnedRun]] = {}
        # A child cannot see a temporary index.
        is_shared = self._layout.writable and len({*paths} & {*self._index.edited_paths()}) >= len(known) + MANY_FILES
        if not (known or is_shared):
            self._blame.expect_many()

        def find(path: str) -> OwnedFile | None:
            if not (text := text_of(path)):
                return None
            if (key := digest(path, text)) in known:
                runs = _from_json(known[key])
            else:
                found = in_child(path, text) if is_shared else None
                if found is None or not self._is_stored(runs := _from_json(found)):
                    runs = self.runs_in(path, text)
                fresh[key] = runs
            return OwnedFile(text, runs) if runs else None

        files = {path: file for path, file in zip(paths, parallel_map(find, paths, advance), strict=True) if file}
        if fresh and self._is_stored([run for file in files.values() for run in file.runs]):
            replace_file(cache, json.dumps({"state": state, "files": known | fresh}).encode(), mode=PRIVATE)
        return files

    def _is_stored(self, runs: list[OwnedRun]) -> bool:
        """An intent that comes from git's notes is known only to the process that attributed its lines."""
        ids = OwnedFile("", runs).intents()
        return ids == self._index.intents(ids).keys()


def _from_json(runs: Any) -> list[OwnedRun]:
    return [
        OwnedRun(size, Origin(intent, evidence, tuple(earlier), None, edit), commit)
        for size, (intent, evidence, earlier, _, edit), commit in runs
    ]

"""Finds the prompts behind the lines of many files, and keeps them for the next report of the same state."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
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

RunsInChild = Callable[[Mapping[str, str]], Any]
"""Has another process call `runs_in`, and returns that as JSON, or None if it could not."""
_CACHE = "report-owners-1.json"
_LEAST_BATCH, _LARGEST_BATCH = 12, 64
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
        return _intents_of(self.runs)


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

    def runs_in(self, texts: Mapping[str, str]) -> list[list[OwnedRun]]:
        """Takes texts by their paths. A file that has no prompt gets no runs."""
        return list(map(_runs, self._blame.origins_of_many(texts)))

    def find(
        self,
        paths: Sequence[str],
        text_of: Callable[[str], str | None],
        advance: Advance,
        in_child: RunsInChild,
        on_found: Callable[[Collection[OwnedFile]], None],
    ) -> dict[str, OwnedFile]:
        """Returns the files that have a prompt. While child processes work, `on_found` gets them as they come.

        The cache holds only ids, which `ctx redact` need not remove.
        """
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

        def find(batch: Sequence[str]) -> dict[str, OwnedFile]:
            texts = {path: text for path in batch if (text := text_of(path))}
            keys = {path: digest(path, text) for path, text in texts.items()}
            runs = {path: _from_json(known[key]) for path, key in keys.items() if key in known}
            wanted = {path: text for path, text in texts.items() if path not in runs}
            runs |= self._from_child(wanted, in_child) if is_shared and wanted else {}
            runs |= {path: _runs(self._blame.origins(path, text)) for path, text in wanted.items() if path not in runs}
            fresh.update((keys[path], runs[path]) for path in wanted)
            files = {path: OwnedFile(text, runs[path]) for path, text in texts.items() if runs[path]}
            if is_shared:
                on_found(files.values())
            return files

        batches = _batches(paths) if is_shared else [[path] for path in paths]
        ends = [0, *accumulate(map(len, batches))]
        answers = parallel_map(find, batches, lambda done, _: advance(ends[done], len(paths)))
        if fresh and not self._unstored(fresh.values()):
            replace_file(cache, json.dumps({"state": state, "files": known | fresh}).encode(), mode=PRIVATE)
        return {path: file for answer in answers for path, file in answer.items()}

    def _from_child(self, texts: Mapping[str, str], in_child: RunsInChild) -> dict[str, list[OwnedRun]]:
        found = dict(zip(texts, map(_from_json, in_child(texts) or ()), strict=False))
        unstored = self._unstored(found.values())
        return {path: runs for path, runs in found.items() if unstored.isdisjoint(_intents_of(runs))}

    def _unstored(self, files: Collection[list[OwnedRun]]) -> set[str]:
        """An intent that comes from git's notes is known only to the process that attributed its lines."""
        ids = {id for runs in files for id in _intents_of(runs)}
        return ids - self._index.intents(ids).keys()


def _intents_of(runs: list[OwnedRun]) -> set[str]:
    return {id for run in runs for id in (run.origin.intent, *run.origin.earlier) if id}


def _batches(paths: Sequence[str]) -> list[Sequence[str]]:
    """Large batches cost git less, and small ones at the end let the processes finish together."""
    batches, start = [], 0
    while start < len(paths):
        size = min(max((len(paths) - start) // (2 * (os.cpu_count() or 1)), _LEAST_BATCH), _LARGEST_BATCH)
        batches.append(paths[start : start + size])
        start += size
    return batches


def _runs(origins: Sequence[Origin]) -> list[OwnedRun]:
    runs = groupby(origins if any(each.intent for each in origins) else [])
    return [OwnedRun(len([*run]), each._replace(commit=None), each.commit and each.commit.sha) for each, run in runs]


def _from_json(runs: Any) -> list[OwnedRun]:
    return [
        OwnedRun(size, Origin(intent, evidence, tuple(earlier), None, edit), commit)
        for size, (intent, evidence, earlier, _, edit), commit in runs
    ]

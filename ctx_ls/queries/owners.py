"""Finds the prompts behind the lines of many files, and keeps them for the next report of the same state."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ctx_ls import __version__
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import digest, file_stamp
from ctx_ls.base.threads import prepared_ahead
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame, Origin
from ctx_ls.history.commits.origins import OriginFinder
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.store.files import PRIVATE, read_json, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout

_CACHE = "report-owners-1.json"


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

    def find(
        self, paths: Sequence[str], text_of: Callable[[str], str | None], advance: Advance
    ) -> dict[str, OwnedFile]:
        """Returns the files that have a prompt. The cache holds only ids, which `ctx redact` need not remove."""
        changes = [(path, file_stamp(self._layout.root / path)) for path in sorted(self._git.status().changed)]
        state = digest(__version__, self._blame.versions(), self._git.stamp(), self._origins.stamp(), changes)
        cache = self._layout.cache() / _CACHE
        saved = read_json(cache) or {}
        known: dict[str, Any] = saved["files"] if saved.get("state") == state else {}
        fresh: dict[str, list[OwnedRun]] = {}
        edited = set() if known else set(self._index.edited_paths())
        if edited:
            self._blame.expect_many()

        def find(path: str) -> OwnedFile | None:
            if not (text := text_of(path)):
                return None
            if (key := digest(path, text)) in known:
                runs = [
                    OwnedRun(size, Origin(intent, evidence, tuple(earlier), None, edit), commit)
                    for size, (intent, evidence, earlier, _, edit), commit in known[key]
                ]
            else:
                runs = fresh[key] = _runs_of(self._blame.origins(path, text))
            return OwnedFile(text, runs) if runs else None

        ready = prepared_ahead(lambda path: self._blame.prefetch(path) if path in edited else None, paths, advance)
        found = {path: file for path in ready if (file := find(path))}
        ids = {id for file in found.values() for id in file.intents()}
        # An intent that comes from git's notes is known only after its lines were attributed.
        if fresh and ids == self._index.intents(ids).keys():
            replace_file(cache, json.dumps({"state": state, "files": known | fresh}).encode(), mode=PRIVATE)
        return found


def _runs_of(origins: list[Origin]) -> list[OwnedRun]:
    runs = groupby(origins if any(each.intent for each in origins) else [])
    return [OwnedRun(len([*run]), each._replace(commit=None), each.commit and each.commit.sha) for each, run in runs]

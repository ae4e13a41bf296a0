"""Lists the records that have not left this clone yet, and lets their author hold intents back."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode
from ctx_ls.git import Git
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.store.files import locked
from ctx_ls.store.held import held_back, save_held_back
from ctx_ls.store.index import Index
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout
from ctx_ls.store.records import context_in
from ctx_ls.store.rewrite import lines_left, lines_of, supersede

Stage = Literal["new", "staged", "committed"]
_TEXTS = ("prompt", "request", "reason", "context", "summary", "text")


@dataclass
class OutgoingIntent:
    id: str
    stage: Stage
    """How far its records have got. A committed one is on no remote branch yet."""
    texts: list[tuple[str, str]] = field(default_factory=list)
    """Each text that would be shared, whole, with its kind."""
    files: list[str] = field(default_factory=list)

    def add(self, record: dict[str, Any]) -> None:
        found = [(record["type"] if key == "text" else key, record[key]) for key in _TEXTS if record.get(key)]
        found += [("context", context_in(record))] if record.get("packed") else []
        self.texts = list(dict.fromkeys([*self.texts, *((kind, str(text)) for kind, text in found)]))
        self.files += [record["path"]] if record.get("path") and record["path"] not in self.files else []


@dataclass(eq=False)
class Outgoing:
    _layout: Layout
    _git: Git
    _index: Index

    def intents(self) -> list[OutgoingIntent]:
        """Reads the files themselves, so that it shows exactly what git would carry."""
        found: dict[str, OutgoingIntent] = {}
        for path, stage in self._files().items():
            for line in lines_of(self._layout.root / path):
                with suppress(ValueError, AttributeError, KeyError, TypeError):
                    record = json.loads(decode(line))
                    if record["type"] != "tombstone":
                        id = record.get("intent", record["id"])
                        found.setdefault(id, OutgoingIntent(id, stage)).add(record)
        return list(found.values())

    def _files(self) -> dict[str, Stage]:
        """Returns the furthest stage first."""
        git, committed = self._git, set(self._git.committed_files(INTENTS))
        unpushed = []
        if git.remotes() and git.head():
            with git.unless_partial():
                unpushed = git.log_with_changes("HEAD", "--not", "--remotes", paths=[INTENTS])
        stages: dict[str, Stage] = {change.path: "committed" for entry in unpushed for change in entry.changes}
        stages |= dict.fromkeys(sorted(git.tracked(INTENTS) - committed), "staged")
        stages |= dict.fromkeys(sorted(git.untracked(INTENTS)), "new")
        return {
            path: stage
            for path, stage in stages.items()
            if path.endswith(".jsonl") and (self._layout.root / path).is_file()
        }

    def hold(self, ids: Collection[str]) -> list[str]:
        """Takes intents out of the uncommitted files for good, and returns them with the turns that quote them."""
        root, committed = self._layout.root, set(self._git.committed_files(INTENTS, ARCHIVE))
        with locked(self._layout.lock_file("publish")):
            self._index.refresh(thorough=True)
            quoting = (each.id for each in self.intents() if self._index.record(each.id).get("request_from") in ids)
            held = list(dict.fromkeys([*ids, *quoting]))
            for id, sources in self._index.sources_of(held).items():
                if committed.intersection(sources):
                    raise CtxError(
                        f"{id[:8]} is committed already. Undo that commit first, or run `ctx redact {id[:8]}`."
                    )
            save_held_back(self._layout, held_back(self._layout) | {*held})
            for file in (root / INTENTS).glob("*.jsonl"):
                if f"{INTENTS}/{file.name}" not in committed and (kept := lines_left(file, held)) is not None:
                    supersede(self._layout, [file], file.parent, file.stem.rpartition("_")[0], ".jsonl", kept)
            self._index.refresh(thorough=True)
        return held

    def release(self, ids: Collection[str]) -> None:
        """The next publication shares them, with the turns that were held for quoting them."""
        held = held_back(self._layout)
        if others := [id for id in ids if id not in held]:
            raise CtxError(f"{others[0][:8]} is not held back; `ctx share` lists those that are.")
        freed = {*ids, *(id for id in held if self._index.record(id).get("request_from") in ids)}
        save_held_back(self._layout, held - freed)
        CaptureProgress(self._layout).await_publication(dict.fromkeys(freed, self._layout.root))

"""Shares what each running editor has open, and derives from it what the user is working on."""

import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ctx_ls.base.text import digest, file_stamp
from ctx_ls.findings.model import Model, Observed
from ctx_ls.findings.ranking.scoring import Phase, Situation
from ctx_ls.settings.personal import Mode
from ctx_ls.store.files import PRIVATE, make_cache_folder, replace_file, try_lock
from ctx_ls.store.layout import Layout

if TYPE_CHECKING:
    from filelock import BaseFileLock

TYPING_SECONDS = 3
EDITING_SECONDS = 300


class Selection(Model):
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None
    cell_line: int | None = None


class OpenDocument(Model):
    path: str
    dirty: bool = False
    edited_at: float | None = None
    related: list[str] = []
    findings: list[Observed] = []
    """The buffer's findings, while it differs from the disk."""


class EditorState(Model):
    name: str
    mode: Mode = "balanced"
    active: str | None = None
    active_at: float = 0
    selection: Selection | None = None
    documents: list[OpenDocument] = []
    untitled: dict[str, bool] = {}
    """The buffers that have no file, each with whether it holds any text."""
    untitled_in_front: str | None = None

    def for_agents(self, most_documents: int | None = None) -> dict[str, object]:
        documents = [{"path": each.path, "dirty": each.dirty} for each in self.documents]
        documents += [{"path": name, "dirty": dirty} for name, dirty in self.untitled.items()]
        return {
            "name": self.name,
            "active": self.active or (self.untitled_in_front if self.untitled_in_front in self.untitled else None),
            "selection": self.selection and self.selection.model_dump(exclude_none=True),
            "documents": documents[:most_documents],
        }


def unsaved_in(editors: Iterable[EditorState]) -> set[str]:
    return {each.path for editor in editors for each in editor.documents if each.dirty}


def situation_of(
    editors: Sequence[EditorState], changed: Iterable[str], *, staged: bool, heed_typing: bool
) -> Situation:
    now = time.time()
    documents = [document for editor in editors for document in editor.documents]
    latest_last = sorted(documents, key=lambda each: each.edited_at or 0)
    idle = {each.path: now - each.edited_at for each in latest_last if each.edited_at}
    active = {editor.active for editor in editors if editor.active}
    editing = active | {each.path for each in documents if each.dirty or idle.get(each.path, now) < EDITING_SECONDS}
    is_typing = heed_typing and any(seconds < TYPING_SECONDS for seconds in idle.values())
    phase: Phase = "typing" if is_typing else "pre_commit" if staged else "paused"
    return Situation(
        editing=frozenset(editing),
        recent=frozenset([*changed, *(document.path for document in documents)]),
        related=frozenset(path for each in documents if each.path in editing for path in each.related),
        phase=phase,
    )


class Editors:
    """The running editors. Each server keeps its editor's state in a file, and holds a lock beside it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.id = secrets.token_hex(6)
        self._lock: BaseFileLock | None = None

    def _folder(self) -> Path:
        return self._layout.cache() / "editors"

    def announce(self, state: EditorState) -> None:
        folder = self._folder()
        make_cache_folder(folder)
        lock_file = folder / f"{self.id}.lock"
        if self._lock is None or not lock_file.exists():
            self._lock = try_lock(lock_file)
        replace_file(self._own_file(), state.model_dump_json(exclude_defaults=True).encode(), mode=PRIVATE)

    def withdraw(self) -> None:
        if self._lock:
            self._remove(self.id, self._lock)
            self._lock = None

    def _remove(self, id: str, lock: "BaseFileLock") -> None:
        with suppress(OSError):
            (self._folder() / f"{id}.json").unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):
            (self._folder() / f"{id}.lock").unlink()

    def note_save(self, path: str) -> None:
        """Records the save at once, because a hook may ask before the state is next written."""
        with suppress(OSError):
            (self._folder() / f"{digest(path)}.saved").touch(PRIVATE)

    def saved_since(self, path: str, moment: float) -> bool:
        stamp = file_stamp(self._folder() / f"{digest(path)}.saved")
        return stamp is not None and stamp[2] / 1e9 >= moment

    def is_announced(self) -> bool:
        return self._lock is not None and self._own_file().exists()

    def _own_file(self) -> Path:
        return self._folder() / f"{self.id}.json"

    def others(self) -> list[Path]:
        """Returns the state files of the other running editors, and removes those of stopped ones."""
        folder, living = self._folder(), []
        for path in [] if folder.is_symlink() else sorted(set(folder.glob("*.json")) - {self._own_file()}):
            if lock := try_lock(path.with_suffix(".lock")):
                self._remove(path.stem, lock)
            else:
                living.append(path)
        return living

    def living(self) -> list[str]:
        return [path.stem for path in self.others()] + ([self.id] if self._lock else [])

    def states(self, files: Iterable[Path] | None = None) -> list[EditorState]:
        states = []
        for path in [self._own_file(), *self.others()] if files is None else files:
            with suppress(OSError, ValidationError):
                states.append(EditorState.model_validate_json(path.read_bytes()))
        return states

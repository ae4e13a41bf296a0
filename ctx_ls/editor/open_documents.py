"""Tracks the files that one editor has open in one project, and which of them is in front."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text, split_lines
from ctx_ls.editor.saved_notebooks import has_same_cells
from ctx_ls.findings.live_context import Editors, Selection
from ctx_ls.findings.model import Finding
from ctx_ls.findings.running.inspector import Inspection
from ctx_ls.syntax.notebooks import is_sketch


@dataclass(eq=False)
class OpenFile:
    text: Callable[[], str]
    opened_with: str
    edited_at: float | None = None
    clean_text: str | None = None
    """The last text known to match the disk. While the buffer holds it, a change on disk is not the person's."""
    on_disk: tuple[object, list[str] | None] = (0, None)
    """The saved file's stamp and lines. The lines are None if it cannot be read."""
    quick: Inspection = field(default_factory=Inspection)
    """What the quick checkers found in the buffer when it was last checked."""
    shown: list[Finding] = field(default_factory=list)
    related: list[str] = field(default_factory=list)


class Tabs(NamedTuple):
    """What a window shows, each with whether it is unsaved."""

    files: Mapping[str, bool] | None = None
    """It is None for an editor that does not report its tabs, whose open files are then taken for them."""
    untitled: Mapping[str, bool] = {}


class OpenDocuments:
    """Only the event loop changes this. `files` is replaced and never changed, so that other threads may read it."""

    def __init__(self, root: Path, editors: Editors) -> None:
        self._root = root
        self._editors = editors
        self.files: dict[str, OpenFile] = {}
        self.active: tuple[str | None, Selection | None, float] = (None, None, 0)
        """The file in front, its selection, and when the person last did something in it."""
        self.tabs = Tabs()
        self.untitled_in_front: str | None = None
        self.on_change: list[Callable[[], None]] = []
        self.on_open_or_save: list[Callable[[], None]] = []

    def opened(self, path: str, text: Callable[[], str]) -> None:
        self.files = self.files | {path: OpenFile(text, text())}
        # An editor with tabs also opens files that it does not show.
        if self.tabs.files is None:
            self.focused(path)
        self._opened_or_saved()

    def take_over(self, path: str, earlier: "OpenDocuments", earlier_path: str) -> None:
        """Adopts an open file whose project was opened anew, as happens when its store appears."""
        if known := earlier.files.get(earlier_path):
            self.files = self.files | {path: OpenFile(known.text, known.opened_with, known.edited_at, known.clean_text)}
            if earlier.active[0] == earlier_path:
                self.active = (path, *earlier.active[1:])
            self._opened_or_saved()

    def edited(self, path: str) -> None:
        if file := self.files.get(path):
            file.edited_at = time.time()
            self.focused(path)

    def saved(self, path: str) -> None:
        if file := self.files.get(path):
            file.clean_text = file.text()
            self._editors.note_save(path)
            self._opened_or_saved()

    def focused(self, path: str, selection: Selection | None = None) -> None:
        self.active, self.untitled_in_front = (path, selection, time.time()), None
        self.changed()

    def left_files(self, untitled: str | None) -> None:
        self.active, self.untitled_in_front = (None, None, time.time()), untitled
        self.changed()

    def show(self, tabs: Tabs) -> None:
        if tabs != self.tabs:
            self.tabs = tabs
            self.changed()

    def has_tab(self, path: str) -> bool:
        """An editor may keep a file open for minutes after its tab was closed."""
        return self.tabs.files is None or path in self.tabs.files

    def closed(self, path: str) -> None:
        self.files = {other: file for other, file in self.files.items() if other != path}
        if self.active[0] == path:
            self.active = (next(reversed(self.files), None) if self.tabs.files is None else None, None, self.active[2])
        self.changed()

    def changed(self) -> None:
        """Says that the documents or their findings have changed. Any thread may call this."""
        for listener in self.on_change:
            listener()

    def _opened_or_saved(self) -> None:
        for listener in self.on_open_or_save:
            listener()
        self.changed()

    def text_of(self, path: str) -> str | None:
        return file.text() if (file := self.files.get(path)) else None

    def is_dirty(self, path: str, file: OpenFile, text: str) -> bool:
        if text == file.clean_text:
            return False
        if is_sketch(text):
            file.clean_text = text if has_same_cells(self._root, path, text) else file.clean_text
            return text != file.clean_text
        stamp = file_stamp(self._root / path)
        if stamp != file.on_disk[0]:
            try:
                file.on_disk = (stamp, split_lines(read_text(self._root / path, path)) if stamp else [])
            except CtxError:
                file.on_disk = (stamp, None)
        lines = file.on_disk[1]
        # An editor may read a legacy encoding that we cannot, so such a file is judged by whether it was edited.
        if lines is None or (file.edited_at is None and any("\ufffd" in line for line in lines)):
            return file.edited_at is not None
        # Editors differ on the last line break.
        if (split_lines(text) or [""]) != (lines or [""]):
            return True
        file.clean_text = text
        return False

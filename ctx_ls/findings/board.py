"""Joins the stored findings with the live context, for whoever asks and for the files that agents read."""

from functools import lru_cache

from ctx_ls.findings.live import Editors, EditorState, situation_of
from ctx_ls.findings.reports import Picture, Reports
from ctx_ls.findings.scoring import Situation, ranked
from ctx_ls.findings.table import FindingsTable
from ctx_ls.git import Git
from ctx_ls.problems import CtxError, Notices
from ctx_ls.settings import Mode
from ctx_ls.store.files import locked
from ctx_ls.store.layout import Layout


class Board:
    def __init__(
        self, layout: Layout, git: Git, table: FindingsTable, editors: Editors, location: str, notice: Notices
    ) -> None:
        self._layout = layout
        self._git = git
        self._table = table
        self._editors = editors
        self._notice = notice
        self._reports = Reports(layout, location)
        self._staged = lru_cache(1)(lambda stamp: sorted(git.status().staged))
        self._ranked = lru_cache(2)(lambda generation, situation: ranked(table.findings(), situation))

    def situation(self, editors: list[EditorState], mode: Mode, *, heed_typing: bool = True) -> Situation:
        staged = bool(self._staged(self._git.stamp()))
        return situation_of(editors, self._table.recently_changed(), staged=staged, mode=mode, heed_typing=heed_typing)

    def picture(self, mode: Mode) -> Picture:
        editors = self._editors.states()
        situation = self.situation(editors, mode)
        buffered = {f.id: f for editor in editors for document in editor.documents for f in document.findings}
        return Picture(
            situation,
            editors,
            self._ranked(self._table.generation(), situation),
            ranked(buffered.values(), situation),
            self._table.recently_changed(),
            self._staged(self._git.stamp()),
        )

    def post(self, mode: Mode) -> None:
        """Writes the files that agents read, where there is a store to write in."""
        if self._layout.writable:
            try:
                with locked(self._layout.cache() / "reports.lock"):
                    self._reports.write(self.picture(mode))
            except CtxError as error:
                self._notice(str(error))

"""Ranks the stored findings for the current situation, and keeps the files that agents read up to date."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.findings.agent_files import AgentFiles, FindingsSnapshot
from ctx_ls.findings.live_context import Editors, EditorState, situation_of
from ctx_ls.findings.model import IN_FULL, Finding
from ctx_ls.findings.ranking.habits import Habits
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.ranking.scoring import Situation, ranked
from ctx_ls.findings.running.table import FindingsTable
from ctx_ls.git import Git
from ctx_ls.settings.personal import PersonalSettings
from ctx_ls.settings.team import FindingsSettings
from ctx_ls.store.files import locked
from ctx_ls.store.layout import Layout


@dataclass(eq=False)
class FindingsPublisher:
    _layout: Layout
    _git: Git
    _table: FindingsTable
    _editors: Editors
    _habits: Habits
    _settings: FindingsSettings
    _preferences: Callable[[], PersonalSettings]
    _notice: Notices

    def __post_init__(self) -> None:
        self._reports = AgentFiles(self._layout, self._settings.location)
        self._staged = lru_cache(1)(lambda stamp: self._git.staged())
        self._ranked = lru_cache(2)(self._rank)

    @property
    def is_on(self) -> bool:
        return self._settings.enabled and self._preferences().enabled

    def situation(self, editors: list[EditorState], *, heed_typing: bool = True) -> Situation:
        """The editor used last decides the mode."""
        staged = bool(self._staged(self._git.stamp()))
        found = situation_of(editors, self._table.recently_changed(), staged=staged, heed_typing=heed_typing)
        mode = max(editors, key=lambda editor: editor.active_at).mode if editors else None
        return replace(found, rules=rules_of(self._preferences(), mode), adjustments=self._habits.adjustments())

    def snapshot(self, requested: Collection[str] = ()) -> FindingsSnapshot:
        """Raises the scores of the `requested` categories for this snapshot only."""
        editors = self._editors.states()
        situation = self.situation(editors)
        adjustments = replace(situation.adjustments, requested=situation.adjustments.requested.union(requested))
        situation = replace(situation, adjustments=adjustments)
        buffered = {f.id: f for editor in editors for document in editor.documents for f in document.findings}
        on_screen = {editor.active for editor in editors}
        levels = {id: IN_FULL for id, each in buffered.items() if each.file in on_screen}
        return FindingsSnapshot(
            situation,
            editors,
            self.ranked(situation),
            ranked(buffered.values(), situation, levels),
            self._table.recently_changed(),
            self._staged(self._git.stamp()),
            self._table.fixes(),
        )

    def ranked(self, situation: Situation) -> list[Finding]:
        self._table.forget_dead_editors()
        return self._ranked(self._table.generation(), situation)

    def _rank(self, generation: bytes, situation: Situation) -> list[Finding]:
        kept = (finding for finding in self._table.findings() if not situation.adjustments.hides(finding))
        return ranked(kept, situation, self._table.levels())

    def write_agent_files(self) -> None:
        """Writes the files that agents read, where there is a store to write in."""
        if self._layout.writable:
            try:
                with locked(self._layout.cache() / "reports.lock"):
                    if self.is_on:
                        self._reports.write(self.snapshot())
                    else:
                        self._reports.remove()
            except CtxError as error:
                self._notice(str(error))

"""The parts of the findings half, built for one version of the team's settings."""

from collections.abc import Callable
from functools import lru_cache

from ctx_ls.findings.added import Added
from ctx_ls.findings.board import Board
from ctx_ls.findings.checkers.base import Surroundings
from ctx_ls.findings.disk import DiskChecks
from ctx_ls.findings.habits import Habits
from ctx_ls.findings.inspector import Inspector
from ctx_ls.findings.live import Editors
from ctx_ls.findings.modes import rules_of
from ctx_ls.findings.related import Relations
from ctx_ls.findings.slow import SlowChecks
from ctx_ls.findings.table import FindingsTable
from ctx_ls.findings.tally import Tally
from ctx_ls.git import Git
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.privacy import Policy
from ctx_ls.problems import Notices
from ctx_ls.settings import PersonalSettings, ProjectSettings
from ctx_ls.store.layout import Layout
from ctx_ls.store.trust import Trust


class Desk:
    def __init__(
        self,
        layout: Layout,
        git: Git,
        editors: Editors,
        settings: ProjectSettings,
        preferences: Callable[[], PersonalSettings],
        knowledge: tuple[Trust, Constraints, Decisions],
        notice: Notices,
        revision: str = "HEAD",
    ) -> None:
        """What `revision` lacks is new."""
        self.revision = revision
        self._git = git
        self._renames = lru_cache(1)(lambda stamp: git.changed_since(revision, staged=False))
        self._show = lru_cache(64)(lambda path, head: git.show(path, revision))
        self.relations = Relations(layout, git)
        self.around = Surroundings(
            layout, settings.findings, *knowledge, revision, self._committed, self._name_then, self.relations.of_saved
        )
        self.table = FindingsTable(layout, editors.living)
        self.habits = Habits(layout, notice)
        self.inspector = Inspector(self.around, git, Policy(settings.privacy, "redacted"), notice)
        tally = Tally(layout, git, self.habits, lambda: rules_of(preferences()), notice)
        self.disk = DiskChecks(layout, git, self.inspector, self.table, tally, notice)
        self.slow = SlowChecks(self.around, git, self.inspector, self.table, tally, notice)
        self.added = Added(self.around, git, self.inspector, self.table)
        self.board = Board(layout, git, self.table, editors, self.habits, settings.findings, preferences, notice)

    def _name_then(self, path: str) -> str:
        is_same = self._show(path, self._git.head()) is not None
        return path if is_same else self._renames(self._git.stamp()).get(path) or path

    def _committed(self, path: str) -> str | None:
        text = self._show(path, head := self._git.head())
        return self._show(self._name_then(path), head) if text is None else text

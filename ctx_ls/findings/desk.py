"""The parts of the findings half, built for one version of the team's settings."""

from collections.abc import Callable

from ctx_ls.findings.added import Added
from ctx_ls.findings.board import Board
from ctx_ls.findings.checkers.base import Surroundings
from ctx_ls.findings.disk import DiskChecks
from ctx_ls.findings.former import Former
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
        former = Former(git, revision)
        self.relations = Relations(layout, git)
        self.around = Surroundings(
            layout, settings.findings, *knowledge, revision, former.text, former.name, self.relations.of_saved
        )
        self.table = FindingsTable(layout, editors.living)
        self.habits = Habits(layout, notice)
        self.inspector = Inspector(self.around, git, Policy(settings.privacy, "redacted"), notice)
        tally = Tally(layout, git, self.habits, lambda: rules_of(preferences()), notice)
        self.disk = DiskChecks(layout, git, self.inspector, self.table, tally, notice)
        self.slow = SlowChecks(self.around, git, self.inspector, self.table, tally, notice)
        self.added = Added(self.around, git, self.inspector, self.table)
        self.board = Board(layout, git, self.table, editors, self.habits, settings.findings, preferences, notice)

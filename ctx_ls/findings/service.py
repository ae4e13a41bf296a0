"""Builds the parts that check, store and publish findings, for one version of the team's settings."""

from collections.abc import Callable, Sequence

from ctx_ls.base.errors import Notices
from ctx_ls.findings.checkers.base import CheckerContext
from ctx_ls.findings.live_context import Editors
from ctx_ls.findings.publisher import FindingsPublisher
from ctx_ls.findings.ranking.habits import Habits
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.running.added import AddedFindings
from ctx_ls.findings.running.disk_checks import DiskChecks
from ctx_ls.findings.running.file_at_revision import FileAtRevision
from ctx_ls.findings.running.fix_all import SafeFixer
from ctx_ls.findings.running.gaps import Gaps
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.running.related_files import Relations
from ctx_ls.findings.running.slow_checks import SlowChecks
from ctx_ls.findings.running.statistics import StatisticsRecorder
from ctx_ls.findings.running.table import FindingsTable
from ctx_ls.git import Git
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.loading import Loaded
from ctx_ls.settings.personal import PersonalSettings
from ctx_ls.settings.team import ProjectSettings
from ctx_ls.store.layout import Layout
from ctx_ls.store.trust import Trust


class FindingsService:
    def __init__(
        self,
        layout: Layout,
        git: Git,
        editors: Editors,
        loaded: Loaded[ProjectSettings],
        preferences: Callable[[], PersonalSettings],
        knowledge: tuple[Trust, Constraints, Decisions],
        notice: Notices,
        revision: str = "HEAD",
        *,
        staged: bool = False,
        forks: Sequence[str] = (),
    ) -> None:
        """A finding is new if `revision` does not have it. See `FileAtRevision` for `staged` and `forks`."""
        self.revision = revision
        self.since: Callable[[str], FindingsService] = lambda other: FindingsService(
            layout, git, editors, loaded, preferences, knowledge, notice, other, staged=staged
        )
        """Builds the same service for another revision."""
        settings, committed = loaded.settings, FileAtRevision(git, revision, staged=staged, forks=forks)
        self.other_starts = committed.other_starts
        self.relations = Relations(layout, git)
        self.context = CheckerContext(
            layout,
            settings.findings,
            *knowledge,
            revision,
            committed.text,
            committed.name,
            committed.is_merged,
            self.relations.of_saved,
        )
        self.table = FindingsTable(layout, editors.living)
        self.habits = Habits(layout, notice)
        self.inspector = Inspector(self.context, git, Policy(settings.privacy, "redacted"), self.habits.anchors, notice)
        statistics = StatisticsRecorder(layout, git, self.habits, lambda: rules_of(preferences()), notice)
        self.gaps = Gaps(self.context, git, self.inspector, loaded, notice)
        self.disk = DiskChecks(layout, git, self.inspector, self.gaps, self.table, statistics)
        self.slow = SlowChecks(self.context, git, self.inspector, self.table, statistics, notice)
        self.fixer = SafeFixer(self.inspector, self.slow, self.habits, notice)
        self.added = AddedFindings(self.context, git, self.inspector, self.table)
        self.publisher = FindingsPublisher(
            layout, git, self.table, editors, self.habits, settings.findings, preferences, notice
        )

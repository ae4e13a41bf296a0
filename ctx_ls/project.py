"""One worktree of one repository. This wires the parts together and holds no logic.

Parts are built, and their modules imported, on first use: a command pays only for what it needs.
"""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctx_ls.base.errors import Notices
from ctx_ls.git import INDEX, Git
from ctx_ls.store.index import Index
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout
from ctx_ls.store.tree import Tree
from ctx_ls.store.trust import Trust

if TYPE_CHECKING:
    from ctx_ls.briefing.memory import ConversationMemory
    from ctx_ls.briefing.revival.revival import Revival
    from ctx_ls.findings.live_context import Editors
    from ctx_ls.findings.service import FindingsService
    from ctx_ls.history.attribution.blame import Blame
    from ctx_ls.history.attribution.guard import Guard
    from ctx_ls.history.attribution.outcomes import Outcomes
    from ctx_ls.history.intake import Intake
    from ctx_ls.history.upkeep import Upkeep
    from ctx_ls.inference.analysis import Analyst
    from ctx_ls.knowledge.constraints import Constraints
    from ctx_ls.knowledge.decisions import Decisions
    from ctx_ls.knowledge.glossary import Glossary
    from ctx_ls.knowledge.scan.recent_commits import RecentCommits
    from ctx_ls.knowledge.scan.scan import Scan
    from ctx_ls.store.configuration import Configuration, Preferences


class Project:
    def __init__(
        self, root: Path, notice: Notices, preferences: "Preferences | None" = None, *, trusted: bool = False
    ) -> None:
        """An editor gives its own `preferences`, and says whether it trusts the workspace."""
        self.root = root
        self.notice = notice
        self.layout = Layout(root, notice)
        self.git = Git(root, self.layout.git_dirs, notice)
        self.tree = Tree(self.git)
        self._preferences = preferences
        self.trust = Trust(self.layout, by_editor=trusted)
        self.index = Index(self.layout, notice)
        self._desk = lru_cache(1)(lambda settings_stamp: self.findings_since("HEAD"))

    @cached_property
    def configuration(self) -> "Configuration":
        from ctx_ls.store.configuration import Configuration

        return Configuration(self.layout, self.notice)

    @cached_property
    def preferences(self) -> "Preferences":
        from ctx_ls.store.configuration import Preferences

        return self._preferences or Preferences(self.notice)

    @cached_property
    def blame(self) -> "Blame":
        from ctx_ls.history.attribution.blame import Blame

        return Blame(self.layout, self.index, self.git, self.notice)

    @cached_property
    def intake(self) -> "Intake":
        from ctx_ls.history.intake import Intake
        from ctx_ls.inference.rules import categorise

        def by_rules(prompt: str) -> str:
            return categorise(prompt, self.configuration.team.category_rules)

        return Intake(self.layout, self.git, self.index, self.blame, self.configuration, by_rules, self.notice)

    @cached_property
    def analyst(self) -> "Analyst":
        from ctx_ls.inference.analysis import Analyst

        return Analyst(self.layout, self.index, self.intake, self.configuration, self.decisions)

    @cached_property
    def upkeep(self) -> "Upkeep":
        from ctx_ls.history.upkeep import Upkeep

        return Upkeep(self.layout, self.git, self.index, self.intake, self.notice)

    @cached_property
    def decisions(self) -> "Decisions":
        from ctx_ls.knowledge.decisions import Decisions

        return Decisions(self.layout, self.git, self.notice, lambda: self.configuration.team.decision_folders)

    @cached_property
    def glossary(self) -> "Glossary":
        from ctx_ls.knowledge.glossary import Glossary

        return Glossary(self.layout, self.notice)

    @cached_property
    def scan(self) -> "Scan":
        from ctx_ls.knowledge.scan.scan import Scan

        return Scan(self.layout, self.tree, lambda: self.configuration.team.privacy)

    @cached_property
    def past(self) -> "RecentCommits":
        from ctx_ls.knowledge.scan.recent_commits import RecentCommits

        return RecentCommits(self.layout, self.git)

    @cached_property
    def constraints(self) -> "Constraints":
        from ctx_ls.knowledge.constraints import Constraints

        return Constraints(self.layout, self.notice)

    @cached_property
    def guard(self) -> "Guard":
        from ctx_ls.history.attribution.guard import Guard

        return Guard(self.layout, self.index, self.decisions)

    @cached_property
    def outcomes(self) -> "Outcomes":
        from ctx_ls.history.attribution.outcomes import Outcomes

        return Outcomes(self.layout, self.index, self.git)

    @cached_property
    def memory(self) -> "ConversationMemory":
        from ctx_ls.briefing.memory import ConversationMemory

        return ConversationMemory(self.layout)

    @cached_property
    def revival(self) -> "Revival":
        from ctx_ls.briefing.revival.revival import Revival

        return Revival(self)

    @cached_property
    def editors(self) -> "Editors":
        from ctx_ls.findings.live_context import Editors

        return Editors(self.layout)

    @property
    def findings(self) -> "FindingsService":
        """For the team's settings as they are now."""
        return self._desk(self.configuration.team_stamp())

    def findings_since(self, revision: str, *, staged: bool = False) -> "FindingsService":
        """With `staged`, under the constraints that are about to be committed."""
        from ctx_ls.findings.service import FindingsService
        from ctx_ls.knowledge.constraints import Constraints

        rules = (
            Constraints(self.layout, self.notice, self.git.show(CONSTRAINTS_FILE, INDEX))
            if staged
            else self.constraints
        )
        knowledge = (self.trust, rules, self.decisions)
        settings, preferences = self.configuration.team, self.preferences.current
        return FindingsService(
            self.layout, self.git, self.editors, settings, preferences, knowledge, self.notice, revision
        )

    def close(self) -> None:
        self.layout.close()

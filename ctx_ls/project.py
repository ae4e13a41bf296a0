"""One worktree of one repository. This wires the parts together and holds no logic.

Parts are built, and their modules imported, on first use: a command pays only for what it needs.
"""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctx_ls.git import Git
from ctx_ls.problems import Notices
from ctx_ls.store.configuration import Configuration
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import Tree

if TYPE_CHECKING:
    from ctx_ls.findings.desk import Desk
    from ctx_ls.findings.live import Editors
    from ctx_ls.history.blame import Blame
    from ctx_ls.history.intake import Intake
    from ctx_ls.history.upkeep import Upkeep
    from ctx_ls.knowledge.decisions import Decisions


class Project:
    def __init__(self, root: Path, notice: Notices) -> None:
        self.root = root
        self.notice = notice
        self.layout = Layout(root, notice)
        self.git = Git(root, self.layout.git_dirs, notice)
        self.tree = Tree(self.git)
        self.configuration = Configuration(self.layout, notice)
        self.index = Index(self.layout, notice)
        self._desk = lru_cache(1)(self._build_desk)

    @cached_property
    def blame(self) -> "Blame":
        from ctx_ls.history.blame import Blame

        return Blame(self.layout, self.index, self.git, self.notice)

    @cached_property
    def intake(self) -> "Intake":
        from ctx_ls.history.intake import Intake
        from ctx_ls.inference.rules import categorise

        return Intake(self.layout, self.git, self.index, self.blame, self.configuration, categorise, self.notice)

    @cached_property
    def upkeep(self) -> "Upkeep":
        from ctx_ls.history.upkeep import Upkeep

        return Upkeep(self.layout, self.git, self.index, self.intake, self.notice)

    @cached_property
    def decisions(self) -> "Decisions":
        from ctx_ls.knowledge.decisions import Decisions

        return Decisions(self.layout, self.notice)

    @cached_property
    def editors(self) -> "Editors":
        from ctx_ls.findings.live import Editors

        return Editors(self.layout)

    @property
    def findings(self) -> "Desk":
        """For the team's settings as they are now."""
        return self._desk(self.configuration.team_stamp())

    def _build_desk(self, settings_stamp: object) -> "Desk":
        from ctx_ls.findings.desk import Desk

        return Desk(self.layout, self.git, self.editors, self.configuration.team, self.notice)

    def close(self) -> None:
        self.layout.close()

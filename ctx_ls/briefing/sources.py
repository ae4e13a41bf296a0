"""The parts of a project that a briefing draws on."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ctx_ls.base.errors import Notices
    from ctx_ls.briefing.memory import ConversationMemory
    from ctx_ls.briefing.revival.revival import Revival
    from ctx_ls.findings.live_context import Editors
    from ctx_ls.findings.service import FindingsService
    from ctx_ls.git import Git
    from ctx_ls.history.attribution.blame import Blame
    from ctx_ls.history.attribution.guard import Guard
    from ctx_ls.history.attribution.outcomes import Outcomes
    from ctx_ls.history.intake import Intake
    from ctx_ls.history.upkeep import Upkeep
    from ctx_ls.knowledge.constraints import Constraints
    from ctx_ls.knowledge.decisions import Decisions
    from ctx_ls.knowledge.glossary import Glossary
    from ctx_ls.knowledge.scan.recent_commits import RecentCommits
    from ctx_ls.knowledge.scan.scan import Scan
    from ctx_ls.store.configuration import Preferences
    from ctx_ls.store.index import Index
    from ctx_ls.store.layout import Layout
    from ctx_ls.store.tree import Tree


class Sources(Protocol):
    root: Path
    notice: "Notices"
    layout: "Layout"
    git: "Git"
    tree: "Tree"
    index: "Index"

    @property
    def preferences(self) -> "Preferences": ...

    @property
    def findings(self) -> "FindingsService": ...
    def findings_since(self, revision: str) -> "FindingsService": ...
    @property
    def editors(self) -> "Editors": ...
    @property
    def decisions(self) -> "Decisions": ...
    @property
    def constraints(self) -> "Constraints": ...
    @property
    def glossary(self) -> "Glossary": ...
    @property
    def scan(self) -> "Scan": ...
    @property
    def past(self) -> "RecentCommits": ...
    @property
    def blame(self) -> "Blame": ...
    @property
    def guard(self) -> "Guard": ...
    @property
    def outcomes(self) -> "Outcomes": ...
    @property
    def intake(self) -> "Intake": ...
    @property
    def upkeep(self) -> "Upkeep": ...
    @property
    def memory(self) -> "ConversationMemory": ...
    @property
    def revival(self) -> "Revival": ...

"""Wires together the parts that serve one worktree of one repository. It holds no logic.

Parts are built, and their modules imported, on first use: a command pays only for what it needs.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctx_ls.base.errors import Notices
from ctx_ls.git import Git
from ctx_ls.store.index import Index
from ctx_ls.store.layout import CONSTRAINTS_FILE, PROJECT_FILE, Layout
from ctx_ls.store.tree import Tree
from ctx_ls.store.trust import Trust

if TYPE_CHECKING:
    from ctx_ls.briefing.handoff import Handoffs
    from ctx_ls.briefing.lock.sections import ContextLock
    from ctx_ls.briefing.lock.shared_knowledge import SharedKnowledge
    from ctx_ls.briefing.memory import ConversationMemory
    from ctx_ls.briefing.overview import Overview
    from ctx_ls.briefing.pack.packing import Packer
    from ctx_ls.briefing.pack.ranking import FileRanker
    from ctx_ls.briefing.revival.revival import Revival
    from ctx_ls.briefing.score import ContextScore
    from ctx_ls.findings.live_context import Editors
    from ctx_ls.findings.service import FindingsService
    from ctx_ls.history.ask.passage_index import PassageIndex
    from ctx_ls.history.attribution.blame import Blame
    from ctx_ls.history.attribution.outcomes import Outcomes
    from ctx_ls.history.capture.consent import CaptureConsent
    from ctx_ls.history.capture.importer import LogImporter
    from ctx_ls.history.capture.progress import CaptureProgress
    from ctx_ls.history.catch_up import CatchUp
    from ctx_ls.history.commits.details import CommitReader
    from ctx_ls.history.commits.origins import OriginFinder
    from ctx_ls.history.guard.past_hunks import PastHunks
    from ctx_ls.history.guard.undone_intents import Guard
    from ctx_ls.history.notes import NoteRecorder
    from ctx_ls.history.sharing.publisher import Publisher
    from ctx_ls.history.sharing.retention import Retention
    from ctx_ls.history.transcripts.importer import TranscriptImporter
    from ctx_ls.inference.analysis import Analyst
    from ctx_ls.knowledge.bootstrap.waiting import WaitingProposals
    from ctx_ls.knowledge.constraints import Constraints
    from ctx_ls.knowledge.decisions import Decisions
    from ctx_ls.knowledge.glossary import Glossary
    from ctx_ls.knowledge.scan.recent_commits import RecentCommits
    from ctx_ls.knowledge.scan.scan import Scan
    from ctx_ls.queries.ask import AskQueries
    from ctx_ls.queries.changes import ChangeQueries
    from ctx_ls.queries.decisions import DecisionQueries
    from ctx_ls.queries.drafts import DraftQueries
    from ctx_ls.queries.findings import FindingQueries
    from ctx_ls.queries.intents import IntentQueries
    from ctx_ls.queries.lines import LineQueries
    from ctx_ls.queries.owners import OwnerQueries
    from ctx_ls.queries.records import RecordQueries
    from ctx_ls.queries.review import ReviewQueries
    from ctx_ls.queries.stories import StoryQueries
    from ctx_ls.queries.undone import UndoneQueries
    from ctx_ls.queries.why import StoryReader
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
        self._findings = lru_cache(1)(lambda settings_stamp: self.findings_since("HEAD"))

    def close(self) -> None:
        self.layout.close()

    # Settings

    @cached_property
    def configuration(self) -> "Configuration":
        return self._configuration(staged=False)

    def _configuration(self, *, staged: bool) -> "Configuration":
        from ctx_ls.store.configuration import Configuration
        from ctx_ls.store.team_files import TeamFile

        return Configuration(TeamFile(self.layout, self.git, PROJECT_FILE, staged), self.notice)

    @cached_property
    def preferences(self) -> "Preferences":
        from ctx_ls.store.configuration import Preferences

        return self._preferences or Preferences(self.notice)

    # Knowledge

    @cached_property
    def decisions(self) -> "Decisions":
        return self.decision_records(at_head=False)

    def decision_records(self, *, at_head: bool) -> "Decisions":
        from ctx_ls.knowledge.decisions import Decisions

        return Decisions(
            self.layout, self.git, self.notice, lambda: self.configuration.team.decision_folders, at_head=at_head
        )

    @cached_property
    def constraints(self) -> "Constraints":
        return self._constraints(staged=False)

    def _constraints(self, *, staged: bool) -> "Constraints":
        from ctx_ls.knowledge.constraints import Constraints
        from ctx_ls.store.team_files import TeamFile

        return Constraints(self.layout, TeamFile(self.layout, self.git, CONSTRAINTS_FILE, staged), self.notice)

    @cached_property
    def glossary(self) -> "Glossary":
        from ctx_ls.knowledge.glossary import Glossary

        return Glossary(self.layout, self.notice)

    @cached_property
    def proposals(self) -> "WaitingProposals":
        from ctx_ls.knowledge.bootstrap.waiting import WaitingProposals

        return WaitingProposals(self.layout, self.decisions, self.constraints, self.glossary)

    @cached_property
    def scan(self) -> "Scan":
        from ctx_ls.knowledge.scan.scan import Scan

        return Scan(self.layout, self.tree, lambda: self.configuration.team.privacy)

    @cached_property
    def recent_commits(self) -> "RecentCommits":
        from ctx_ls.knowledge.scan.recent_commits import RecentCommits

        return RecentCommits(self.layout, self.git)

    # History

    @cached_property
    def blame(self) -> "Blame":
        from ctx_ls.history.attribution.blame import Blame

        return Blame(self.layout, self.index, self.git, self.notice)

    @cached_property
    def origins(self) -> "OriginFinder":
        from ctx_ls.history.commits.origins import OriginFinder

        return OriginFinder(self.git, self.layout.lasting_cache)

    @cached_property
    def commits(self) -> "CommitReader":
        from ctx_ls.history.commits.details import CommitReader

        return CommitReader(self.git)

    @cached_property
    def guard(self) -> "Guard":
        from ctx_ls.history.guard.undone_intents import Guard

        return Guard(self.layout, self.index, self.decisions)

    @cached_property
    def past_hunks(self) -> "PastHunks":
        from ctx_ls.history.guard.past_hunks import PastHunks

        return PastHunks(self.git, self.layout.lasting_cache)

    @cached_property
    def outcomes(self) -> "Outcomes":
        from ctx_ls.history.attribution.outcomes import Outcomes

        return Outcomes(self.layout, self.index, self.git)

    @cached_property
    def passages(self) -> "PassageIndex":
        from ctx_ls.history.ask.passage_index import PassageIndex

        return PassageIndex(self.layout, self.git, self.index, self.decisions, lambda: self.consent.policy())

    @cached_property
    def capture_progress(self) -> "CaptureProgress":
        from ctx_ls.history.capture.progress import CaptureProgress

        return CaptureProgress(self.layout)

    @cached_property
    def consent(self) -> "CaptureConsent":
        from ctx_ls.history.capture.consent import CaptureConsent
        from ctx_ls.inference.rules import categorise

        def by_rules(prompt: str) -> str:
            return categorise(prompt, self.configuration.team.category_rules)

        return CaptureConsent(self.layout, self.git, self.configuration, self.capture_progress, by_rules)

    @cached_property
    def importer(self) -> "LogImporter":
        from ctx_ls.history.capture.importer import LogImporter

        return LogImporter(self.layout, self.git, self.index, self.consent, self.capture_progress, self.notice)

    @cached_property
    def transcripts(self) -> "TranscriptImporter":
        from ctx_ls.history.transcripts.importer import TranscriptImporter

        return TranscriptImporter(
            self.layout, self.git, self.tree, self.index, self.consent, self.configuration, self.notice
        )

    @cached_property
    def publisher(self) -> "Publisher":
        from ctx_ls.history.sharing.publisher import Publisher

        return Publisher(
            self.layout, self.index, self.capture_progress, self.git, self.blame, self.consent, self.notice
        )

    @cached_property
    def retention(self) -> "Retention":
        from ctx_ls.history.sharing.retention import Retention

        return Retention(self.layout, self.git, self.index, self.consent, self.notice)

    @cached_property
    def notes(self) -> "NoteRecorder":
        from ctx_ls.history.notes import NoteRecorder

        return NoteRecorder(
            self.layout, self.git, self.index, self.consent, self.capture_progress, self.publisher, self.notice
        )

    @cached_property
    def catch_up(self) -> "CatchUp":
        from ctx_ls.history.catch_up import CatchUp

        return CatchUp(self.layout, self.index, self.importer, self.retention, self.notice)

    # Findings and inference

    @cached_property
    def editors(self) -> "Editors":
        from ctx_ls.findings.live_context import Editors

        return Editors(self.layout)

    @property
    def findings(self) -> "FindingsService":
        """This is rebuilt whenever the team's settings change."""
        return self._findings(self.configuration.team_stamp())

    def findings_since(self, revision: str, *, staged: bool = False, forks: Sequence[str] = ()) -> "FindingsService":
        """With `staged`, the settings and constraints are read from git's index, as they will be committed."""
        from ctx_ls.findings.service import FindingsService

        team = self._configuration(staged=True) if staged else self.configuration
        knowledge = (self.trust, self._constraints(staged=True) if staged else self.constraints, self.decisions)
        parts = (self.layout, self.git, self.editors, team.loaded, self.preferences.current, knowledge, self.notice)
        return FindingsService(*parts, revision, staged=staged, forks=forks)

    @cached_property
    def analyst(self) -> "Analyst":
        from ctx_ls.inference.analysis import Analyst

        return Analyst(self.layout, self.index, self.consent, self.publisher, self.configuration, self.decisions)

    # Queries

    @cached_property
    def lines(self) -> "LineQueries":
        from ctx_ls.queries.lines import LineQueries

        return LineQueries(self.layout, self.tree, self.index, self.blame, self.decisions)

    @cached_property
    def owners(self) -> "OwnerQueries":
        from ctx_ls.queries.owners import OwnerQueries

        return OwnerQueries(self.layout, self.git, self.index, self.blame, self.origins)

    @cached_property
    def story_reader(self) -> "StoryReader":
        from ctx_ls.queries.why import StoryReader

        return StoryReader(self.index, self.blame, self.commits)

    @cached_property
    def stories(self) -> "StoryQueries":
        from ctx_ls.queries.stories import StoryQueries

        return StoryQueries(self.git, self.lines, self.origins, self.story_reader, self.decisions)

    @cached_property
    def records(self) -> "RecordQueries":
        from ctx_ls.queries.records import RecordQueries

        queries = (self.decision_queries, self.intents, self.lines)
        return RecordQueries(self.git, self.index, self.commits, self.origins, self.decisions, *queries)

    @cached_property
    def changes(self) -> "ChangeQueries":
        from ctx_ls.queries.changes import ChangeQueries

        return ChangeQueries(self.git, self.tree)

    @cached_property
    def undone(self) -> "UndoneQueries":
        from ctx_ls.queries.undone import UndoneQueries

        return UndoneQueries(self.layout, self.git, self.past_hunks, self.guard, self.blame, self.commits)

    @cached_property
    def review(self) -> "ReviewQueries":
        from ctx_ls.queries.review import ReviewQueries

        history, queries = (self.publisher, self.commits, self.origins), (self.lines, self.story_reader, self.undone)
        return ReviewQueries(self.layout, self.git, *history, self.decisions, *queries)

    @cached_property
    def intents(self) -> "IntentQueries":
        from ctx_ls.queries.intents import IntentQueries

        return IntentQueries(self.index, self.git, self.blame, self.outcomes)

    @cached_property
    def questions(self) -> "AskQueries":
        from ctx_ls.queries.ask import AskQueries

        return AskQueries(self.git, self.index, self.passages, self.decisions, self.intents)

    @cached_property
    def decision_queries(self) -> "DecisionQueries":
        from ctx_ls.queries.decisions import DecisionQueries

        return DecisionQueries(self.decisions, self.git, self.tree, self.scan)

    @cached_property
    def drafts(self) -> "DraftQueries":
        from ctx_ls.queries.drafts import DraftQueries

        return DraftQueries(self.tree, self.consent, self.publisher, self.decisions, self.stories)

    @property
    def finding_queries(self) -> "FindingQueries":
        from ctx_ls.queries.findings import FindingQueries

        return FindingQueries(self.findings, self.editors, self.git, self.tree, self.notice)

    # Briefing

    @cached_property
    def memory(self) -> "ConversationMemory":
        from ctx_ls.briefing.memory import ConversationMemory

        return ConversationMemory(self.layout.cache)

    @cached_property
    def revival(self) -> "Revival":
        from ctx_ls.briefing.revival.revival import Revival

        return Revival(self.layout, self.git, self.index, self.passages, self.outcomes, self.memory, self.preferences)

    @cached_property
    def overview(self) -> "Overview":
        from ctx_ls.briefing.overview import Overview

        return Overview(
            self.layout, self.git, self.constraints, self.decisions, self.intents, self.editors, self.memory
        )

    @property
    def handoffs(self) -> "Handoffs":
        from ctx_ls.briefing.handoff import Handoffs

        return Handoffs(self.findings, self.finding_queries, self.lines, self.intents, self.overview, self.memory)

    @cached_property
    def shared_knowledge(self) -> "SharedKnowledge":
        from ctx_ls.briefing.lock.shared_knowledge import SharedKnowledge

        return SharedKnowledge(
            self.layout, self.git, self.scan, self.decisions, self.constraints, self.glossary, self.notice
        )

    @cached_property
    def context_lock(self) -> "ContextLock":
        from ctx_ls.briefing.lock.sections import ContextLock

        return ContextLock(self.layout, self.git, self.shared_knowledge, self.notice)

    @cached_property
    def score(self) -> "ContextScore":
        from ctx_ls.briefing.score import ContextScore

        return ContextScore(
            self.layout,
            self.git,
            self.index,
            self.decisions,
            self.constraints,
            self.shared_knowledge,
            self.context_lock,
            self.proposals,
            self.notice,
        )

    @cached_property
    def file_ranker(self) -> "FileRanker":
        from ctx_ls.briefing.pack.ranking import FileRanker

        return FileRanker(
            self.scan, self.recent_commits, self.index, self.git, self.decisions, self.editors, self.memory, self.notice
        )

    @cached_property
    def packer(self) -> "Packer":
        from ctx_ls.briefing.pack.packing import Packer

        return Packer(
            self.scan,
            self.file_ranker,
            self.context_lock,
            self.constraints,
            self.decision_queries,
            self.revival,
            self.editors,
            self.memory,
            self.notice,
        )

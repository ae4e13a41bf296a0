"""Builds the overviews of the project and of the open editors, for MCP tools and hand-offs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ctx_ls.briefing.json_forms import Answer, constraint_json, intent_json
from ctx_ls.briefing.lock.file import stored_facts
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.briefing.wording import summary_lines
from ctx_ls.findings.live_context import Editors
from ctx_ls.findings.model import TIERS, Finding
from ctx_ls.findings.publisher import FindingsPublisher
from ctx_ls.git import Git
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.queries.intents import IntentQueries
from ctx_ls.store.layout import Layout


@dataclass(eq=False)
class Overview:
    _layout: Layout
    _git: Git
    _constraints: Constraints
    _decisions: Decisions
    _intents: IntentQueries
    _editors: Editors
    _memory: ConversationMemory

    def of_project(self, findings: Iterable[Finding]) -> Answer:
        tiers = Counter(each.tier for each in findings)
        binding = [each for each in self._decisions.all() if each.binds]
        return {
            "name": self._layout.root.name,
            "branch": self._git.branch(),
            "overview": [line.removeprefix("- ") for line in summary_lines(stored_facts(self._layout)) if line],
            "finding_counts": {tier: tiers[tier] for tier in TIERS},
            "constraints": list(map(constraint_json, self._constraints.active())),
            "decisions": [{"id": each.id, "title": each.title} for each in reversed(binding)],
            "recent_work": [intent_json(each) | {"files": each.files[:5]} for each in self._intents.recent_work()],
        }

    def of_editors(self, publisher: FindingsPublisher) -> Answer:
        states = sorted(self._editors.states(), key=lambda each: -each.active_at)
        editors = [each.for_agents(most_documents=30) for each in states]
        return {"editors": editors, "phase": publisher.situation(states).phase, **self._memory.last_hour()}

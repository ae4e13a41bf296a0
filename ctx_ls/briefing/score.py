"""Scores how well the project's context is recorded, for `ctx score`, and suggests how to improve it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.agents.common.installer import has_hooks, installers
from ctx_ls.agents.registry import all_agents
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import count
from ctx_ls.briefing.lock import sync
from ctx_ls.briefing.lock.sections import ContextLock
from ctx_ls.briefing.lock.shared_knowledge import SharedKnowledge
from ctx_ls.git import Git
from ctx_ls.knowledge.bootstrap.waiting import WaitingProposals
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.knowledge.decisions.health import gone_files
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Filters

_ENOUGH = {"decisions": 3, "constraints": 2, "terms": 5, "intents": 20}


class Criterion(NamedTuple):
    name: str
    points: int
    max_points: int
    step: str
    """The action that would earn the remaining points."""


@dataclass(eq=False)
class ContextScore:
    _layout: Layout
    _git: Git
    _index: Index
    _decisions: Decisions
    _constraints: Constraints
    _shared: SharedKnowledge
    _lock: ContextLock
    _proposals: WaitingProposals
    _notice: Notices

    def criteria(self) -> list[Criterion]:
        return [
            Criterion(name, points := int(most * min(1, share)), most, "" if points == most else step)
            for name, most, share, step in self._shares()
        ]

    def _review(self, kind: str) -> str:
        """A proposal earns nothing, so the nearest step is to rule on it."""
        waiting = sum(each.kind == kind for each in self._proposals.all())
        return f"Review {count(waiting, f'proposed {kind}')} with `ctx proposals accept`." if waiting else ""

    def _shares(self) -> Iterator[tuple[str, int, float, str]]:
        """Yields each criterion's name, its maximum points, the share that is earned, and the next step."""
        profile = self._shared.profile()
        try:
            lock = self._lock.build(profile)
            about, is_current = lock.facts["project"], not lock.is_changed
            is_synced = not sync.changes(self._layout, sync.block(self._shared, lock.facts))
        except CtxError as error:
            self._notice(str(error))
            about, is_current, is_synced = self._lock.current_facts(profile)["project"], False, False
        is_described = isinstance(about, dict) and bool(about.get("description"))
        step = "Say what the project is, as `project.description` in .context/context.lock."
        yield "Description", 10, is_described, step
        yield "Lock", 10, is_current, "Run `ctx lock`." if self._layout.initialised else "Run `ctx init`."

        known = self._decisions.all()
        binding = [each for each in known if each.binds]
        drafts = [each for each in known if each.status == "proposed" and not each.awaits_review]
        step = f"Accept or delete {drafts[0].path}." if drafts else "Record one with `ctx add decision TITLE`."
        step = self._review("decision") or step
        yield "Decisions", 15, len(binding) / _ENOUGH["decisions"], step
        paths = sorted(profile.paths)
        untied = [
            each
            for each in binding
            if gone_files(each, paths, self._git) or not (each.triggers or each.symbols or any(map(each.covers, paths)))
        ]
        step = "Give each decision `files` or `triggers`."
        if untied:
            step = f"Give {untied[0].id} `files` that exist, or `triggers`."
        yield "Decisions tied to code", 10, 1 - len(untied) / len(binding) if binding else 0, step

        rules = self._constraints.active()
        step = self._review("constraint") or "Add one with `ctx add constraint`."
        yield "Constraints", 10, len(rules) / _ENOUGH["constraints"], step
        yield "Enforcement", 5, any(each.is_enforced for each in rules), "Give a constraint a `forbid` pattern."

        step = self._review("term") or "Define terms in .context/glossary.yaml."
        yield "Glossary", 10, len(self._shared.terms()) / _ENOUGH["terms"], step
        intents = self._index.log(Filters(), _ENOUGH["intents"])
        step = 'Run `ctx import`, or record reasons with `ctx log "why" --file PATH`.'
        yield "Recorded prompts", 15, len(intents) / _ENOUGH["intents"], step
        yield "Agents' instructions", 10, is_synced, "Run `ctx sync`."
        is_hooked = any(map(has_hooks, installers(self._layout, self._git, all_agents())))
        yield "Hooks", 5, is_hooked, "Run `ctx install AGENT`."

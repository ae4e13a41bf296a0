"""Builds the sections of `context.lock`, and shortens them until they fit its token limit."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.yaml_writing import dumped, without_blanks
from ctx_ls.briefing.budget import tokens_in
from ctx_ls.briefing.lock.file import LOCK_FILE, StoredLock, UnreadableLock
from ctx_ls.briefing.lock.shared_knowledge import SharedKnowledge
from ctx_ls.briefing.wording import LONGEST_RULE
from ctx_ls.git import Git
from ctx_ls.knowledge.constraints import Constraint
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.knowledge.glossary import GLOSSARY_FILE
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.store.files import rewrite_text
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout

MAX_TOKENS = 4000
# When the lock is too large, the list that is furthest over its allowance loses its end.
_ALLOWANCES = {
    "constraints": 2000,
    "decisions": 900,
    "modules": 350,
    "dependencies": 120,
    "glossary": 250,
}
_MAX_ITEMS = 120
_FULL_LISTS = {"constraints": CONSTRAINTS_FILE, "decisions": "ctx decisions", "glossary": GLOSSARY_FILE}


class Lock(NamedTuple):
    facts: dict[str, Any]
    text: str
    is_changed: bool
    omitted: dict[str, int]


@dataclass(eq=False)
class ContextLock:
    _layout: Layout
    _git: Git
    _shared: SharedKnowledge
    _notice: Notices

    def write(self, lock: Lock) -> list[str]:
        """Returns the files that changed. A file that is right already is not touched."""
        if lock.is_changed:
            rewrite_text(self._layout.inside(LOCK_FILE), LOCK_FILE, lock.text)
        return [LOCK_FILE] * lock.is_changed + self._shared.write_decision_index()

    def current_facts(self, profile: Profile) -> dict[str, Any]:
        """Returns what the scan finds now, with the corrections that people made in the lock."""
        try:
            stored = StoredLock(self._layout)
        except CtxError as error:
            self._notice(str(error))
            stored = StoredLock(self._layout, ignore=True)
        fresh = {
            "project": self._identity(profile, stored),
            "stack": profile.stack(),
            "architecture": {"modules": profile.modules()} | profile.top_folders(),
        }
        return {name: stored.with_edits(name, section) for name, section in fresh.items()}

    def build(self, profile: Profile, *, force: bool = False) -> Lock:
        self._shared.require_readable()
        try:
            stored = StoredLock(self._layout)
        except UnreadableLock:
            if not force:
                raise
            stored = StoredLock(self._layout, ignore=True)
        stack, rules = profile.stack(), self._shared.rules()
        decisions = [each for each in reversed(self._shared.decisions()) if not each.is_retired]
        lists: dict[str, list[Any]] = {
            "constraints": [(kind, _constraint(each, profile)) for kind, each in rules],
            "decisions": [_decision(each, profile) for each in sorted(decisions, key=lambda each: not each.binds)],
            "modules": profile.modules(),
            "dependencies": stack.pop("key_dependencies", []),
            "glossary": [
                {"term": profile.shareable(each.term, 60), "definition": profile.shareable(each.definition, 160)}
                for each in self._shared.terms()
            ],
        }
        identity = self._identity(profile, stored)
        costs = {name: [tokens_in(dumped([item])) for item in items[:_MAX_ITEMS]] for name, items in lists.items()}
        places, max_ids = profile.top_folders(), 60

        def sections(omitted: dict[str, int]) -> dict[str, Any]:
            kept = {name: items[: len(costs[name])] for name, items in lists.items()}
            left = {name: {"count": omitted[name], "see": where} for name, where in _FULL_LISTS.items()}
            dropped = lists["constraints"][len(kept["constraints"]) :]
            left["constraints"]["ids"] = [entry["id"] for _, entry in dropped[:max_ids]]
            rest = {name: {"omitted": without_blanks(each)} if each["count"] else {} for name, each in left.items()}
            kinds = dict.fromkeys(kind for kind, _ in kept["constraints"])
            return {
                "project": identity,
                "stack": stack | without_blanks({"key_dependencies": kept["dependencies"]}),
                "architecture": {"modules": kept["modules"]} | places | without_blanks({"omitted": omitted["modules"]}),
                "decisions": [*kept["decisions"], *filter(None, [rest["decisions"]])],
                "constraints": {kind: [entry for own, entry in kept["constraints"] if own == kind] for kind in kinds}
                | rest["constraints"],
                "glossary": [*kept["glossary"], *filter(None, [rest["glossary"]])],
                # Readers expect the section. Its entries would make any two branches conflict.
                "recent": [],
                "agent": _AGENT,
            }

        while True:
            omitted = {name: len(items) - len(costs[name]) for name, items in lists.items()}
            facts = stored.merged(sections(omitted), force=force)
            text = stored.text_of(facts)
            excess = tokens_in(text) - MAX_TOKENS + 1
            if excess <= 0 or not (max_ids or any(costs.values())):
                return Lock(facts, text, text != stored.on_disk, without_blanks(omitted))
            max_ids = max_ids if any(costs.values()) else max_ids // 2
            while excess > 0 and any(costs.values()):
                excess -= costs[max(costs, key=lambda name: sum(costs[name]) / _ALLOWANCES[name])].pop()

    def _identity(self, profile: Profile, stored: StoredLock) -> dict[str, Any]:
        """Keeps the stored name, because the folder's name differs between clones."""
        known = stored.data.get("project")
        return {"name": (isinstance(known, dict) and known.get("name")) or self._default_name()} | profile.identity()

    def _default_name(self) -> str:
        origin = "" if self._git.prefix else self._git.config("remote.origin.url") or ""
        found = re.search(r"[/:\\](\w[\w.-]*?)(?:/?\.git)?/?$", origin)
        return found[1] if found else self._layout.root.name


_AGENT = {
    "bootstrap": {"always_read": [LOCK_FILE], "max_bootstrap_tokens": MAX_TOKENS},
    "retrieval": "Read a decision when your task has one of its triggers. `ctx pack TASK` finds the code.",
    "history": "`ctx log` lists recent work.",
    "proposed": "What is marked as proposed binds no one.",
}


def _constraint(rule: Constraint, profile: Profile) -> dict[str, Any]:
    scope = [profile.shareable(glob, 100) for glob in rule.scope[:8]] + (["…"] if len(rule.scope) > 8 else [])
    fields = {
        "id": profile.shareable(rule.id, 60),
        "scope": [] if rule.scope == ["*"] else scope,
        "rule": profile.shareable(rule.rule, LONGEST_RULE),
        "enforced": rule.is_enforced,
        "expires": rule.expires and rule.expires.isoformat(),
    }
    return without_blanks(fields)


def _decision(decision: Decision, profile: Profile) -> dict[str, Any]:
    fields = {
        "id": profile.shareable(decision.id, 80),
        "title": profile.shareable(decision.title, 100),
        "status": decision.status,
        "date": decision.date,
        "path": decision.path,
        "triggers": [profile.shareable(each, 40) for each in decision.triggers[:8]],
    }
    return without_blanks(fields)

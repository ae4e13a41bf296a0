"""Asks a model to summarise intents and to draft decisions from them, for `ctx analyze`."""

import json
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, one_line
from ctx_ls.history.capture.consent import CaptureConsent
from ctx_ls.history.sharing.publisher import Publisher
from ctx_ls.inference import questions
from ctx_ls.inference.models import Models
from ctx_ls.inference.providers import Provider, providers
from ctx_ls.inference.rules import CATEGORIES
from ctx_ls.knowledge.add_decision import Draft, add_decision
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.scan.manifests import is_manifest
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.loading import load
from ctx_ls.settings.personal import InferenceSettings, PersonalSettings, personal_file
from ctx_ls.store.configuration import Configuration
from ctx_ls.store.files import PRIVATE, locked, read_json, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import FactRecord
from ctx_ls.store.rows import Filters, Intent

_CHOICE = re.compile(r"(?i)\b(?:instead of|migrat\w+|switch\w*|replac\w+|adopt\w*|architect\w+|from now on|decided?)\b")
_MANY_FILES = 8
_MAX_DRAFTS = 3
_MAX_SCANNED = 2000


def own_settings() -> InferenceSettings:
    """Reads only the personal file, because a repository can supply an editor's settings. Raises if in doubt."""
    loaded = load(PersonalSettings, path := personal_file(), str(path))
    if "inference" in loaded.doubtful:
        raise CtxError(f"No model is used until the inference settings in {path} can be read.")
    return loaded.settings.inference


def is_significant(intent: Intent) -> bool:
    """Requires two of three signs: many files, a changed manifest, and words that suggest a choice."""
    is_large, has_manifest = len(intent.files) >= _MANY_FILES, any(map(is_manifest, intent.files))
    return sum([is_large, has_manifest, bool(_CHOICE.search(intent.request))]) >= 2


@dataclass
class AnalysisResult:
    intents: list[Intent] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    calls: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Analyst:
    _layout: Layout
    _index: Index
    _consent: CaptureConsent
    _publisher: Publisher
    _configuration: Configuration
    _decisions: Decisions

    def __post_init__(self) -> None:
        self._state_file = self._layout.private / "inference.json"

    @property
    def state(self) -> dict[str, Any]:
        """Holds the last run's time and the intents already considered, so that a deleted draft is not redrafted."""
        return {"version": 1, "ran_at": 0, "weighed": []} | (read_json(self._state_file) or {})

    def waiting(self, since: float | None = None) -> list[Intent]:
        """Returns the user's own turns that changed files and have no summary, the latest first."""
        latest = self._index.log(Filters(since=since), _MAX_SCANNED)
        found = [each for each in latest if each.files and each.request and not each.summary]
        own = self._index.older_than(math.inf, shared=False) if found else set()
        return [each for each in found if each.id in own]

    def analyse(self, intents: Sequence[Intent], *, drafting: bool = True, insist: bool = False) -> AnalysisResult:
        """With `insist`, even a small or already considered intent may get a draft decision."""
        personal, team = own_settings(), self._configuration.team_privacy()
        if self._consent.policy().mode == "minimal":
            raise CtxError("In minimal privacy mode no text is kept, so none is sent to a model.")
        policy = Policy(team, "redacted")
        models = Models(self._layout, providers(personal), policy.redact)
        with locked(self._layout.private / "locks" / "inference.lock"):
            state, done = self.state, AnalysisResult()
            current = [each for each in self._index.intents([each.id for each in intents]).values() if each.request]
            current.sort(key=lambda each: each.timestamp, reverse=True)
            ids = [each.id for each in current]
            shareable = set() if self._consent.policy().mode == "local_only" else self._publisher.shareable(ids)
            for is_private in (False, True):
                group = [each for each in current if not each.summary and (each.id not in shareable) == is_private]
                self._summarise(group, models, policy, personal.batch.max_batch_size, is_private)
            # A draft is a shared file, so it may only be made from a shared intent.
            significant = [
                each
                for each in current
                if drafting and (insist or (is_significant(each) and each.id not in state["weighed"]))
            ]
            for intent in [each for each in significant if each.id in shareable][:_MAX_DRAFTS]:
                if (drafted := self._draft_decision(intent, models, policy)) is not None:
                    state["weighed"].append(intent.id)
                    done.decisions += drafted
            replace_file(self._state_file, json.dumps(state | {"ran_at": time.time()}).encode(), mode=PRIVATE)
        if models.calls:
            self._consent.audit("analyze", intents=ids, calls=dict(models.calls))
        found = self._index.intents(ids)
        done.intents = [found[id] for id in ids if id in found and found[id].summary]
        done.calls, done.problems = dict(models.calls), models.problems
        if insist and any(id not in shareable for id in ids):
            done.problems.append("No decision is drafted from a local-only prompt, because a record is a shared file.")
        return done

    def _summarise(self, waiting: list[Intent], models: Models, policy: Policy, limit: int, is_private: bool) -> None:
        while waiting:
            batch, waiting = waiting[:limit], waiting[limit:]
            for provider in models.usable(is_private=is_private):
                size = provider.batch_size
                for part in [batch[at : at + size] for at in range(0, len(batch), size)]:
                    if provider not in models.usable(is_private=is_private):
                        break
                    summaries = _ask_for_summaries(models, provider, part, policy)
                    self._index.add([self._fact(each, summaries[each.id]) for each in part if each.id in summaries])
                    batch = [each for each in batch if each.id not in summaries]
                if not batch:
                    break

    def _fact(self, intent: Intent, answer: questions.ChangeSummary) -> FactRecord:
        """The summary is as private as its intent. The model's category is used only if the rules found none."""
        return FactRecord(
            id=digest("summary", intent.id),
            intent=intent.id,
            timestamp=to_iso(time.time()),
            privacy=self._index.record(intent.id).get("privacy", "redacted"),
            summary=one_line(answer.summary, 300),
            category=answer.category if intent.category in (None, "other") and answer.category in CATEGORIES else None,
        )

    def _draft_decision(self, intent: Intent, models: Models, policy: Policy) -> list[Decision] | None:
        """Returns the draft in a list, which is empty if there is no new decision, or None if no model answered."""
        for provider in models.usable(is_private=False):
            text = questions.described([intent], policy)
            if answer := models.ask(provider, questions.DRAFT, text, questions.Drafted, questions.DRAFT_SCHEMA, 900):
                title = one_line(answer.title, 120)
                is_known = any(each.title.lower() == title.lower() for each in self._decisions.all())
                if is_known or not (answer.is_decision and title and answer.decision):
                    return []
                draft = Draft(
                    title,
                    *(answer.context, answer.decision, answer.consequences),
                    files=[path for path in intent.files if not policy.is_sensitive(path)][:12],
                    triggers=[one_line(word, 40) for word in answer.triggers[:5] if word],
                    date=intent.timestamp[:10],
                    evidence=[f"intent {intent.id}", f"drafted by {provider.model}"],
                )
                return [add_decision(self._layout, self._decisions, draft)]
        return None


def _ask_for_summaries(
    models: Models, provider: Provider, intents: list[Intent], policy: Policy
) -> dict[str, questions.ChangeSummary]:
    text, schema = questions.described(intents, policy), questions.summaries_schema(len(intents))
    answer = models.ask(provider, questions.SUMMARISE, text, questions.Summaries, schema, 100 + 150 * len(intents))
    summaries = answer.changes if answer else []
    return {intents[each.number - 1].id: each for each in summaries if 0 < each.number <= len(intents)}

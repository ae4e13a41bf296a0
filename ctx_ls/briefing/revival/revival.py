"""Decides whether a prompt needs history, and which."""

import json
import sqlite3
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ctx_ls.briefing.revival.analyser import analyse, files_in
from ctx_ls.briefing.revival.block import Recalled, block
from ctx_ls.briefing.revival.branch import branch_work, joined
from ctx_ls.briefing.revival.breaker import CircuitBreaker
from ctx_ls.briefing.revival.gate import is_enough, is_known_topic
from ctx_ls.briefing.revival.retrieval import TRUNKS, Match, Retrieval
from ctx_ls.briefing.sources import Sources
from ctx_ls.clock import DAY, from_iso, parse_age
from ctx_ls.problems import CtxError
from ctx_ls.settings import RevivalSettings
from ctx_ls.store.records import context_in
from ctx_ls.store.rows import Intent

_KNOWN_TOPIC = 0.3
_NEAR_THE_BEST = 0.3
_HALF_LIFE = 3 * DAY
_OUTCOMES = {"success": 1, "partial": 0.6, "unknown": 0.5, "failure": 0.2}
_CANDIDATES = 15
_SEQUEL_SECONDS = DAY
_COUNTERS = ("queries", "injections", "contexts_retrieved", "total_retrieval_time", "cache_hits", "failures")


class Revived(NamedTuple):
    confidence: float
    reasons: list[str]
    recalled: list[Recalled]
    text: str = ""
    omitted: int = 0
    """How many more were found than fit."""


class Moment(NamedTuple):
    """When and where a prompt was typed."""

    time: float
    branch: str | None


class Revival:
    def __init__(self, project: Sources) -> None:
        self._project = project
        self._retrieval = Retrieval(project.index)
        self._breaker = CircuitBreaker(lambda: project.layout.cache() / "revival-breaker.json")
        self._branch = lru_cache(1)(lambda stamp: project.git.branch())
        self.cache: dict[object, tuple[float, list[Match]]] = {}

    @property
    def settings(self) -> RevivalSettings:
        return self._project.preferences.current().revival

    def revive(
        self,
        prompt: str,
        *,
        session: str | None = None,
        told: Collection[str] = (),
        max_tokens: int | None = None,
        max_bytes: int = 1_000_000,
        as_of: Moment | None = None,
    ) -> Revived:
        """Nothing of the `session` itself is recalled, nor the intents that it was `told`."""
        settings = self.settings
        analysis = analyse(prompt, settings)
        matches = self._matches(prompt, session, as_of) if settings.enabled else []
        confidence, reasons = analysis.confidence, analysis.reasons
        work = self._branch_work(session, as_of) if analysis.means_branch and settings.enabled else []
        turns = self._turns_answered(session, as_of) if matches else 0
        if work or is_known_topic(matches, analysis, turns):
            confidence = min(1, round(confidence + _KNOWN_TOPIC, 2))
            reasons = [*reasons, "this branch's work" if work else "a known topic"]
            matches = joined(matches, work)
        elif not is_enough(matches, analysis, turns):
            matches = self._last_work(session, as_of) if analysis.is_sequel and settings.enabled else []
        if not matches or confidence < settings.confidence_threshold:
            return Revived(confidence, reasons, [])
        best = self._ranked(matches, analysis.files, settings.max_results, as_of)
        recalled = [
            each if settings.include_file_context else each._replace(files=[])
            for each in best
            if each.intent.id not in told
        ]
        tokens = settings.max_context_tokens if max_tokens is None else min(max_tokens, settings.max_context_tokens)
        text, size = block(recalled, confidence, reasons, as_of.time if as_of else time.time(), tokens, max_bytes)
        self._count(injections=bool(size), contexts_retrieved=size)
        return Revived(confidence, reasons, recalled[:size], text, len(recalled) - size)

    def retrieve(self, query: str, files: Sequence[str] = (), most: int = 5) -> list[Recalled]:
        """For someone who asks outright, so the prompt needs no trigger."""
        matches = self._matches(" ".join([query, *files]), None, None)
        recalled = self._ranked(matches, [*files, *files_in(query, self.settings)], most, None) if matches else []
        self._count(contexts_retrieved=len(recalled))
        return recalled

    def health(self) -> dict[str, Any]:
        try:
            self._project.index.refresh()
            counters, contexts = self._project.memory.counters(), self._project.index.totals()["intents"]
        except CtxError:
            counters, contexts = {}, None
        stats = {
            name: (round(counters.get(name, 0), 4) if name.endswith("time") else int(counters.get(name, 0)))
            for name in _COUNTERS
        }
        return {
            "enabled": self.settings.enabled,
            "healthy": contexts is not None and self._breaker.state == "closed",
            "circuit_breaker": self._breaker.state,
            "contexts": contexts,
            "cache_entries": len(self.cache),
            "stats": stats,
        }

    def _count(self, **amounts: float) -> None:
        with suppress(CtxError):
            self._project.memory.count(**amounts)

    def _matches(self, text: str, session: str | None, as_of: Moment | None) -> list[Match]:
        if self._breaker.state == "open":
            return []
        settings, started = self.settings, time.monotonic()
        try:
            branch = as_of.branch if as_of else self._branch(self._project.git.stamp())
            key = (text, session, as_of, branch, settings.max_context_age, self._project.index.generation())
            kept_at, matches = self.cache.pop(key, (None, []))
            is_hit = kept_at is not None and started - kept_at < parse_age(settings.cache_ttl)
            if kept_at is None or not is_hit:
                since = (as_of.time if as_of else time.time()) - parse_age(settings.max_context_age)
                until, deadline = as_of.time if as_of else 1e12, started + settings.max_query_time_ms / 1000
                kept_at, matches = started, self._retrieval.matches(text, session, branch, (since, until), deadline)
        except (CtxError, sqlite3.Error) as error:
            self._breaker.failed()
            self._count(failures=1)
            raise CtxError(f"Cannot search the history ({error}); `ctx rebuild-index` may mend it.") from error
        self._breaker.succeeded()
        self.cache[key] = (kept_at, matches)
        for oldest in list(self.cache)[: max(0, len(self.cache) - settings.cache_size)]:
            self.cache.pop(oldest, None)
        self._count(queries=1, cache_hits=is_hit, total_retrieval_time=time.monotonic() - started)
        return matches

    def _branch_work(self, session: str | None, as_of: Moment | None) -> list[Match]:
        """What "review this branch" is about, until the conversation has work of its own."""
        settings, (now, branch) = self.settings, self._moment(as_of)
        if branch is None or branch in TRUNKS or self._breaker.state == "open":
            return []
        if any(each.files for each in self._turns_before(session, now)):
            return []
        period = (now - parse_age(settings.max_context_age), now)
        deadline = time.monotonic() + settings.max_query_time_ms / 1000
        return branch_work(self._project.index, self._retrieval, branch, session, period, deadline)

    def _last_work(self, session: str | None, as_of: Moment | None) -> list[Match]:
        """What a conversation that opens with "it is still wrong" is about: one's latest edits on this branch."""
        now, branch = self._moment(as_of)
        if self._breaker.state == "open" or self._turns_answered(session, as_of):
            return []
        edits = self._project.index.own_last_edit(branch, now - _SEQUEL_SECONDS, now)
        return [Match(row, moment, 1, 0) for row, moment in edits]

    def _moment(self, as_of: Moment | None) -> Moment:
        return as_of or Moment(time.time(), self._branch(self._project.git.stamp()))

    def _turns_before(self, session: str | None, now: float) -> list[Intent]:
        turns = self._project.index.session(session) if session else []
        return [each for each in turns if from_iso(each.timestamp) < now]

    def _turns_answered(self, session: str | None, as_of: Moment | None) -> int:
        """The log may already hold the present prompt, which does not count."""
        turns = self._turns_before(session, as_of.time if as_of else time.time())
        return sum(bool(each.files or each.reason) for each in turns)

    def _ranked(self, matches: list[Match], files: Sequence[str], most: int, as_of: Moment | None) -> list[Recalled]:
        project, settings = self._project, self.settings
        now = as_of.time if as_of else time.time()
        matches = matches[: max(most, _CANDIDATES)]
        views = project.index.views([row for match in matches for row in (match.row, *match.equals)])
        intents = {row: Intent.from_view(view) for row, view in views.items()}
        # "Yes, do it" and "is that tested?" both repeat their request. The turn with the edits says most.
        edited = {row for row, intent in intents.items() if intent.files}
        strengths = {
            next((row for row in match.equals if row in edited), match.row): match.strength
            for match in matches
            if match.row in intents
        }
        best = max(strengths.values(), default=1)

        def scored(row: int, intent: Intent) -> Recalled:
            view, weights = json.loads(views[row]), settings.weights
            own = [*intent.files, *view.get("about", [])]
            shared = sum(any(f"/{path}".endswith(f"/{name}") for path in own) for name in files)
            score = (
                weights.relevance * (strengths[row] / best) ** 2
                + weights.recency * 0.5 ** (max(0, now - from_iso(intent.timestamp)) / _HALF_LIFE)
                + weights.outcome_success * _OUTCOMES.get(intent.outcome, 0.5)
                + weights.file_overlap * shared / max(1, len(files))
            )
            return Recalled(intent, round(score, 3), context_in(view) or intent.reason or "", own, "packed" in view)

        near = [row for row in strengths if strengths[row] >= _NEAR_THE_BEST * best and intents[row].request]
        chosen = sorted(near, key=lambda row: -scored(row, intents[row]).score)[:most]
        # Asking git is too slow for more than those that are shown.
        settled = (
            [intents[row] for row in chosen] if as_of else project.outcomes.settled(intents[row] for row in chosen)
        )
        recalled = sorted(map(scored, chosen, settled), key=lambda each: -each.score)
        return [each for each in recalled if each.score >= settings.relevance_threshold]

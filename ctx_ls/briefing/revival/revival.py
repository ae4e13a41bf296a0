"""Runs revival for a prompt: finds candidates, decides whether they are needed, and renders the best."""

import math
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.base.clock import DAY, from_iso, parse_age
from ctx_ls.base.errors import CtxError
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.briefing.revival.block import Recalled, block
from ctx_ls.briefing.revival.branch import TRUNKS, branch_in
from ctx_ls.briefing.revival.breaker import CircuitBreaker
from ctx_ls.briefing.revival.candidates import Candidate, RevivalQuery, candidates
from ctx_ls.briefing.revival.gate import needed
from ctx_ls.briefing.revival.ordering import ordered
from ctx_ls.briefing.revival.past_fixes import PastFix, past_fix
from ctx_ls.briefing.revival.prompt_analysis import analyse, files_in
from ctx_ls.briefing.revival.retrieval import MatchedTurn, Retrieval
from ctx_ls.git import Git
from ctx_ls.history.ask.passage_index import PassageIndex
from ctx_ls.history.attribution.outcomes import Outcomes
from ctx_ls.settings.personal import RevivalSettings
from ctx_ls.store.configuration import Preferences
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout

_KNOWN_TOPIC = 0.3
_NEAR_THE_BEST = 0.3
_FOLLOW_UP_SECONDS = DAY
# Another machine's clock may run ahead.
_FAR_FUTURE = 1e12
_COUNTERS = ("queries", "injections", "contexts_retrieved", "total_retrieval_time", "cache_hits", "failures")

_Found = TypeVar("_Found")


class Revived(NamedTuple):
    confidence: float
    reasons: list[str]
    recalled: list[Recalled]
    text: str = ""
    omitted: int = 0
    """The number of recalled conversations that did not fit."""
    fix: PastFix | None = None


class Moment(NamedTuple):
    """The time and branch at which a prompt was typed."""

    time: float
    branch: str | None


@dataclass(eq=False)
class Revival:
    _layout: Layout
    _git: Git
    _index: Index
    _passages: PassageIndex
    _outcomes: Outcomes
    _memory: ConversationMemory
    _preferences: Preferences

    def __post_init__(self) -> None:
        self._retrieval = Retrieval(self._index)
        self._breaker = CircuitBreaker(lambda: self._layout.cache() / "revival-breaker.json")
        self.cache: dict[object, tuple[float, list[Any]]] = {}

    @property
    def settings(self) -> RevivalSettings:
        return self._preferences.current().revival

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
        """Skips the `session` itself, and the conversations and commits of the ids in `told`, which the agent has."""
        settings, index, prompt = self.settings, self._index, without_preamble(prompt)
        if not settings.enabled or self._breaker.state == "open":
            analysis = analyse(prompt, settings)
            return Revived(analysis.confidence, analysis.reasons, [])
        query = self.query_for(prompt, session, as_of)
        confidence, reasons = query.analysis.confidence, query.analysis.reasons
        raised = min(1, round(confidence + _KNOWN_TOPIC, 2))
        if relevances := needed(query, self.candidates(query), settings.confidence_threshold):
            confidence = raised
            reasons = [*reasons, "this branch's work" if query.means_branch else "a known topic"]
        elif query.analysis.is_follow_up and not query.earlier:
            # A first prompt such as "it is still wrong" is about the user's latest edits on this branch.
            names, since = (query.branch.name, *query.branch.former_names), query.now - _FOLLOW_UP_SECONDS
            edits = [edit for name in names for edit in index.own_last_edit(name, since, query.now)]
            latest = sorted(edits, key=lambda each: each.time)[-1:]
            relevances = {MatchedTurn(each.row, each.session): 1 for each in latest}
        known = {each.session for each in index.intents(told).values()} if relevances else set()
        recalled = []
        # An agent that knows the likeliest has no use for the runners-up.
        if relevances and next(iter(relevances)).session not in known and confidence >= settings.confidence_threshold:
            outcomes, files = None if as_of else self._outcomes, query.analysis.files
            recalled = [
                each if settings.include_file_context else each._replace(files=[])
                for each in ordered(index, outcomes, settings, relevances, files, settings.max_results, query.now)
                if each.intent.session not in known
            ]
        with self._counting_failures():
            fix = past_fix(self._passages, prompt, told, query.period)
        if fix and raised >= settings.confidence_threshold:
            confidence, reasons = raised, [*reasons, "an earlier fix"]
        else:
            fix = None
        if not (recalled or fix):
            return Revived(confidence, reasons, [])
        tokens = settings.max_context_tokens if max_tokens is None else min(max_tokens, settings.max_context_tokens)
        entries: list[Recalled | PastFix] = [*recalled, fix] if fix else [*recalled]
        text, size = block(entries, confidence, reasons, query.now, tokens, max_bytes)
        self._count(injections=bool(size), contexts_retrieved=size)
        return Revived(
            confidence, reasons, recalled[:size], text, len(entries) - size, fix if size == len(entries) else None
        )

    def retrieve(self, query: str, files: Sequence[str] = (), most: int = 5) -> list[Recalled]:
        """Answers an explicit search, which needs no trigger and goes by its words alone."""
        query = without_preamble(query)
        settings, text, now = self.settings, " ".join([query, *files]), time.time()
        period = (now - parse_age(settings.max_context_age), _FAR_FUTURE)
        matches = self._search(text, lambda deadline: self._retrieval.matches(text, None, period, deadline))
        shares = {each: each.strength / matches[0].strength for each in matches}
        relevances = {each: share**2 for each, share in shares.items() if share >= _NEAR_THE_BEST}
        named = [*files, *files_in(query, settings)]
        recalled = ordered(self._index, self._outcomes, settings, relevances, named, most, now) if matches else []
        self._count(contexts_retrieved=len(recalled))
        return recalled

    def query_for(self, prompt: str, session: str | None, as_of: Moment | None) -> RevivalQuery:
        settings, index = self.settings, self._index
        now, branch = as_of or Moment(time.time(), self._git.branch())
        period = (now - parse_age(settings.max_context_age), now if as_of else _FAR_FUTURE)
        former = {} if as_of or branch in TRUNKS else self._git.former_names()
        with self._counting_failures():
            turns, its_branch = index.session(session) if session else [], branch_in(index, branch, former, period)
        # The log may already hold the present prompt, which has no answer yet.
        earlier = [each for each in turns if from_iso(each.timestamp) < now and (each.files or each.reason)]
        return RevivalQuery(prompt, analyse(prompt, settings), session, earlier, its_branch, now, period)

    def candidates(self, query: RevivalQuery) -> list[Candidate]:
        key = (query.prompt, query.session, query.branch.name, query.period[1], *query.analysis.files)
        return self._search(key, lambda deadline: candidates(self._retrieval, query, deadline))

    def health(self) -> dict[str, Any]:
        try:
            self._index.refresh()
            counters, contexts = self._memory.counters(), self._index.totals()["intents"]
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
            self._memory.count(**amounts)

    def _search(self, what: object, find: Callable[[float], list[_Found]]) -> list[_Found]:
        """Calls `find` with a deadline, unless the result is cached or the circuit breaker is open."""
        if self._breaker.state == "open":
            return []
        settings, started = self.settings, time.monotonic()
        with self._counting_failures():
            key = (what, settings.max_context_age, self._index.generation())
            kept_at, found = self.cache.pop(key, (-math.inf, []))
            is_hit = started - kept_at < parse_age(settings.cache_ttl)
            if not is_hit:
                kept_at, found = started, find(started + settings.max_query_time_ms / 1000)
        self._breaker.succeeded()
        self.cache[key] = (kept_at, found)
        for oldest in list(self.cache)[: max(0, len(self.cache) - settings.cache_size)]:
            self.cache.pop(oldest, None)
        self._count(queries=1, cache_hits=is_hit, total_retrieval_time=time.monotonic() - started)
        return found

    @contextmanager
    def _counting_failures(self) -> Iterator[None]:
        try:
            yield
        except (CtxError, sqlite3.Error) as error:
            self._breaker.failed()
            self._count(failures=1)
            raise CtxError(f"Cannot search the history ({error}); `ctx rebuild-index` may fix it.") from error

"""Lists, searches and looks up intents, and says what became of them."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ctx_ls.base.clock import DAY
from ctx_ls.base.errors import CtxError
from ctx_ls.git import Git
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.history.attribution.outcomes import Outcomes
from ctx_ls.history.commits.links import Linker, Links
from ctx_ls.store.index import Index
from ctx_ls.store.rows import Filters, Intent

_RECENT_WORK = 3
_MAX_SETTLED = 1000
_ID = re.compile(r"[0-9a-fA-F]{4,64}")


@dataclass(eq=False)
class IntentQueries:
    _index: Index
    _git: Git
    _blame: Blame
    _outcomes: Outcomes

    def latest(self, filters: Filters, limit: int) -> list[Intent]:
        """Returns the newest first. A `limit` of -1 returns all."""
        return self._index.log(filters, limit)

    def search(self, words: str, filters: Filters, limit: int, outcome: str | None = None) -> list[Intent]:
        """An intent whose id begins with the one word comes first."""
        named = self._index.with_prefix(words.strip(), filters) if _ID.fullmatch(words.strip()) else []
        matching = self._index.search(words, filters, max(limit, _MAX_SETTLED) if outcome else limit)
        found: Iterable[Intent] = {each.id: each for each in (*named, *matching)}.values()
        if outcome:
            # Git decides an outcome, so only as many are settled as are needed.
            found = (each for one in found for each in self.with_outcomes([one]) if each.outcome == outcome)
        return list(islice(found, limit))

    def named(self, id: str) -> Intent:
        """Looks up an intent by its id, or by the first characters of that."""
        self._index.refresh()
        found = self._blame.intents([id]) or self._blame.intents([self._index.resolve(id)])
        if not found:
            raise CtxError(f"The intent {id} was redacted.")
        return next(iter(found.values()))

    def with_outcomes(self, intents: Iterable[Intent]) -> list[Intent]:
        """Adds whether each was committed, stashed or reverted. This asks git, so use it only for what is shown."""
        return self._outcomes.settled(intents)

    def commits_of(self, intents: Sequence[Intent]) -> dict[str, Links]:
        return Linker(self._git, self._index).links(intents)

    def recent_work(self) -> list[Intent]:
        """Returns the last few requests of this week that changed files."""
        intents = self.latest(Filters(since=time.time() - 7 * DAY), 50)
        distinct = {intent.headline: intent for intent in reversed(intents) if intent.files and intent.request}
        return sorted(distinct.values(), key=lambda intent: intent.timestamp, reverse=True)[:_RECENT_WORK]

    def work_in(self, paths: list[str]) -> dict[str, Intent]:
        """Returns this branch's changes and notes in these files or folders, without the turns that were only talk."""
        logged = self.latest(Filters(paths=[] if "." in paths else paths), -1)
        work = {each.id: each for each in logged if each.files or each.agent == "manual"}
        here, branch = self._index.sources_of(work), self._git.branch()
        return {id: each for id, each in work.items() if id in here or each.branch == branch}

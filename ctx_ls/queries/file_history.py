"""Works out, on demand, the intents and commits behind the lines of one text of a file, saved or not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from ctx_ls.base.clock import from_iso
from ctx_ls.base.text import split_lines
from ctx_ls.git import Commit
from ctx_ls.history.attribution.blame import Blame, Origin
from ctx_ls.store.hunks import Evidence
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.languages import language_of

_SOURCES = {
    "git-ai": "from a git-ai note",
    "agent-trace": "from an Agent Trace record",
    "entire": "from an Entire checkpoint",
    "specstory": "from SpecStory",
}
# Several requests about the same text come after each edit.
_lines = lru_cache(2)(split_lines)
_Value = TypeVar("_Value")


def runs_of(values: Iterable[tuple[int, _Value]]) -> list[tuple[int, int, _Value]]:
    """Joins consecutive lines that have equal values. The lines count from 0, but a run's first and last from 1."""
    runs: list[tuple[int, int, _Value]] = []
    for line, value in values:
        if runs and runs[-1][1:] == (line, value):
            runs[-1] = (runs[-1][0], line + 1, value)
        else:
            runs.append((line + 1, line + 1, value))
    return runs


class LineRange(NamedTuple):
    """Consecutive lines that have the same explanation. They count from 1, and include both ends."""

    start: int
    end: int
    intent: Intent | None
    evidence: Evidence | None
    earlier: tuple[Intent, ...]
    """The intents that wrote earlier versions of these lines."""
    commit: Commit | None

    @property
    def size(self) -> int:
        return self.end - self.start + 1

    @property
    def caveat(self) -> str | None:
        return caveat_of(self.intent, self.evidence)


def caveat_of(intent: Intent | None, evidence: Evidence | None) -> str | None:
    """Says how lines came to be tied to an intent, unless it was by the agent's own edit."""
    if intent is None:
        return None
    if source := intent.source:
        return _SOURCES.get(source, f"from {source}")
    if evidence == "inferred":
        return "inferred from a paste" if intent.agent == "clipboard" else "inferred"
    return "noted by hand" if evidence == "manual" else None


class Contribution(NamedTuple):
    intent: Intent
    lines: int
    """How many of its lines are left, which is 0 once all were rewritten."""


class FileHistory:
    """Lines are given to its methods as indexes from 0, as editors count them."""

    def __init__(self, path: str, text: str, blame: Blame, *, all_commits: bool = False) -> None:
        """Without `all_commits`, a file that no agent touched is spared `git blame`."""
        self.path = path
        self.text = text
        self.lines = _lines(text)
        self.language = language_of(path, text)
        self.first_line = 0
        """Where the text begins, if it is one cell of a notebook."""
        self._blame = blame
        self._all_commits = all_commits

    @cached_property
    def _origins(self) -> list[Origin]:
        return self._blame.origins(self.path, self.text, all_commits=self._all_commits)

    def with_origins(self, origins: list[Origin]) -> "FileHistory":
        """Takes origins that were worked out earlier for this very text."""
        self._origins = origins
        return self

    def ranges(self, lines: Sequence[int] | None = None) -> list[LineRange]:
        """Explains these lines, which may have gaps, or else the whole file."""
        return self._grouped([(line, self._origins[line]) for line in lines or range(len(self._origins))])

    def ranges_near(self, first: int, last: int) -> list[LineRange]:
        return self._grouped(list(enumerate(self.origins_near(first, last), first)))

    def origins_near(self, first: int, last: int) -> list[Origin]:
        """Attributes a few lines. While a person types elsewhere, this need not wait for the whole file."""
        if "_origins" in vars(self) or self._all_commits:
            return self._origins[first : last + 1]
        return self._blame.origins_in(self.path, self.text, range(first, last + 1))

    def _grouped(self, origins: list[tuple[int, Origin]]) -> list[LineRange]:
        ids = {id for _, origin in origins for id in (origin.intent, *origin.earlier) if id}
        intents, ranges = self._blame.intents(ids) if ids else {}, []
        for start, end, origin in runs_of((line, each._replace(edit=None)) for line, each in origins):
            intent, earlier = intents.get(origin.intent or ""), tuple(filter(None, map(intents.get, origin.earlier)))
            evidence = origin.evidence if intent else None
            ranges.append(LineRange(start, end, intent, evidence, earlier, origin.commit))
        return ranges

    @cached_property
    def has_prompts(self) -> bool:
        return any(origin.intent for origin in self._origins)

    def written_lines(self, span: LineRange) -> int:
        """Counts the lines of a range that are not blank."""
        return sum(bool(line.strip()) for line in self.lines[span.start - 1 : span.end])

    def contributions(self, first: int, last: int) -> list[Contribution]:
        """Returns every intent behind these lines, the latest first."""
        intents, sizes = dict[str, Intent](), Counter[str]()
        for span in self.ranges_near(first, last):
            if span.intent and (size := self.written_lines(span)):
                sizes[span.intent.id] += size
                intents |= {each.id: each for each in (span.intent, *span.earlier)}
        latest = sorted(intents.values(), key=lambda intent: -from_iso(intent.timestamp))
        return [Contribution(intent, sizes[intent.id]) for intent in latest]

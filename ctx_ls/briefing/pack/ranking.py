"""Ranks the project's files by how likely a task is to need them."""

import json
import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctx_ls.base.environment import is_switched_on
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.briefing.memory import RECENT_SECONDS, ConversationMemory
from ctx_ls.briefing.pack.chunks import Chunk
from ctx_ls.briefing.pack.query import TaskQuery
from ctx_ls.briefing.pack.signals import gather_evidence
from ctx_ls.briefing.revival.retrieval import Retrieval
from ctx_ls.findings.live_context import Editors
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.knowledge.scan.recent_commits import RecentCommits
from ctx_ls.knowledge.scan.scan import Scan, Scanned
from ctx_ls.store.index import Index

# The ranking benchmark fits these. One point multiplies the odds by e.
WEIGHTS = {
    "body": 0.3,
    "body, first line": 1.0,
    "changes with the best": 0.3,
    "chunk": 1.2,
    "chunk, first line": 0.5,
    "churn": 0.6,
    "commits": 0.9,
    "commits, first line": 1.5,
    "commits, first line, squared": 0.5,
    "commits, squared": 0.2,
    "extension": 0.1,
    "has logic": 0.3,
    "its tests match": 0.6,
    "just changed": 0.8,
    "named": 0.4,
    "named last": 1.6,
    "named symbol": 0.8,
    "named symbol, first line": 0.0,
    "not source": -3.1,
    "path": 1.1,
    "path, first line": 0.4,
    "phrases": 0.6,
    "quoted code": 0.8,
    "symbols": 0.1,
    "symbols, first line": 0.4,
    "todos": -0.3,
    "topic": 1.0,
    "topic, squared": 0.7,
}
# No public data has these, so they are set by hand: enough to settle a close call, or to decide a vague task.
_PROMPTS, _ACTIVE, _OPEN, _ACCESSED, _UNCOMMITTED = 3.0, 1.5, 0.5, 1.0, 0.5
_CONVERSATIONS = 5
_FAILURE = re.compile(r"(?i)\b(?:errors?|fail\w*|exception|traceback|crash\w*|fix (?:it|that))\b")
LISTED = 10


class RankedFile(NamedTuple):
    path: str
    score: float
    """The file's probability. The scores of all files add up to 1."""
    chunks: list[tuple[float, Chunk]]


@dataclass(eq=False)
class FileRanker:
    _scan: Scan
    _recent_commits: RecentCommits
    _index: Index
    _git: Git
    _decisions: Decisions
    _editors: Editors
    _memory: ConversationMemory
    _notice: Notices

    def rank(self, task: str, files: Sequence[Scanned]) -> list[RankedFile]:
        """Returns the files that may be relevant to a task, the likeliest first."""
        if not task.strip():
            raise CtxError('Describe the task, as in: ctx pack "refunds ignore the discount".')
        if not is_switched_on("RELEVANCE_RANKING_ENABLED"):
            return []
        # "Fix that error" names no code, but the error does.
        is_about_failure = len(task) < 200 and _FAILURE.search(task) and is_switched_on("SESSION_CONTEXT_ENABLED")
        failures = self._memory.open_failures(None)[:1] if is_about_failure else []
        query = TaskQuery("\n".join([task, *(each.detail for each in failures)]))
        bonuses = self._bonuses(query)
        favoured = sorted(bonuses, key=lambda path: -bonuses[path])
        evidence = gather_evidence(query, files, self._scan, self._recent_commits.commits(), favoured)
        if not any(any(evidence.signals[name].values()) for name in ("body", "path", "symbols", "commits")):
            self._notice("No file holds a word of the task, so only history and recent work rank them.")
        points = {
            path: bonuses.get(path, 0)
            + sum(WEIGHTS.get(name, 0) * signal.get(path, 0) for name, signal in evidence.signals.items())
            for path in evidence.candidates
        }
        total = sum(map(math.exp, points.values()))
        best_first = sorted(points, key=lambda path: (-points[path], path))
        # A retired record is not quoted: its own text may still say that it is accepted.
        retired = {each.path for each in self._decisions.all() if each.is_retired}
        return [
            RankedFile(path, math.exp(points[path]) / total, [] if path in retired else evidence.chunks[path])
            for path in best_first
        ]

    def _bonuses(self, query: TaskQuery) -> Mapping[str, float]:
        """Returns extra points for files that similar prompts changed, or that are being worked on now."""
        bonuses: dict[str, float] = defaultdict(float)
        matches = Retrieval(self._index).matches(query.text, None, (0, math.inf), time.monotonic() + 1)[:_CONVERSATIONS]
        views = self._index.views([match.row for match in matches])
        for match in (match for match in matches if match.row in views):
            written = json.loads(views[match.row])["files"]
            for path in written:
                bonuses[path] = max(bonuses[path], _PROMPTS * min(1, match.strength) / math.sqrt(len(written)))
        if not is_switched_on("SESSION_CONTEXT_ENABLED"):
            return bonuses
        editors, changed = self._editors.states(), self._git.status().changed
        for weight, paths in (
            (_ACTIVE, {editor.active for editor in editors if editor.active}),
            (_OPEN, {document.path for editor in editors for document in editor.documents}),
            (_ACCESSED, {each.name for each in self._memory.recent("file", None, time.time() - RECENT_SECONDS)[:10]}),
            (_UNCOMMITTED, changed if len(changed) <= LISTED else ()),
        ):
            for path in paths:
                bonuses[path] += weight
        return bonuses

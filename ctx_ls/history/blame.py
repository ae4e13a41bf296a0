"""Why each line of a file is there: its intent by content, and its commit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ctx_ls.git import Blamed, Commit, Git
from ctx_ls.history.attribution import Attribution, Edit, Lineage, Moved
from ctx_ls.history.git_ai import GitAiNotes
from ctx_ls.history.tokens import Stream
from ctx_ls.problems import CtxError, Notices
from ctx_ls.store.index import Index, Intent
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import Evidence
from ctx_ls.text import file_stamp, read_text, same_lines, split_lines

_MAX_PATHS_PER_LINE = 12
_MAX_SOURCES = 12
_LEAST_MOVED_TOKENS = 12
_RENAME_SHARE = 0.25


@dataclass(frozen=True)
class Origin:
    intent: str | None = None
    evidence: Evidence | None = None
    earlier: tuple[str, ...] = ()
    commit: Commit | None = None


class Blame:
    def __init__(self, layout: Layout, index: Index, git: Git, notice: Notices) -> None:
        self._layout = layout
        self._index = index
        self._git = git
        self._notes = GitAiNotes(git, index, notice)
        # Each takes, as an argument, whatever makes its answer stale.
        self._origins = lru_cache(16)(self._attribute)
        self._edits = lru_cache(64)(self._load_edits)
        self._history = lru_cache(32)(self._load_history)
        self._line_hashes = lru_cache(64)(self._load_line_hashes)

    def origins(self, path: str, text: str, *, all_commits: bool = False) -> list[Origin]:
        """One for each line. Without `all_commits`, a file that no agent touched is spared `git blame`."""
        versions = (self._index.generation(), self._git.head(), self._notes.stamp())
        return self._origins(path, text, versions, all_commits or self._notes.exist())

    def intents(self, ids: Collection[str]) -> dict[str, Intent]:
        """Those that origins name."""
        noted = self._notes.intents
        return self._index.intents(ids) | {id: noted[id] for id in ids if id in noted}

    def _attribute(
        self, path: str, text: str, versions: tuple[bytes, str | None, object], all_commits: bool
    ) -> list[Origin]:
        generation, head, _ = versions
        lines = split_lines(text)
        stream = Stream(lines)
        former_names, moved = self._route(path, stream, generation)
        own = [edit for name in (*former_names, path) for edit in self._edits(name, generation)]
        own.sort(key=lambda edit: edit.time)
        if not (own or moved or all_commits):
            return [Origin()] * len(lines)
        blamed = self._commits(lines, [path, *former_names], head)
        commits = [line.commit if line else None for line in blamed]
        times = [commit.time if commit else None for commit in commits]
        owners = Attribution(stream, times).owners(own, moved)
        # An agent that moves code owns it now, but the prompt that first wrote it still tells why.
        before_move = Attribution(stream, times).owners([], moved) if own and moved else owners
        lineage = Lineage([*own, *(edit for source in moved for edit in source.edits)])
        noted = self._notes.explain(
            (None if owner else line, text) for owner, line, text in zip(owners, blamed, lines, strict=True)
        )
        return [
            Origin(owner.edit.intent, owner.edit.evidence, lineage.earlier(owner, first), commit)
            if owner
            else Origin(intent, "inferred" if intent else None, commit=commit)
            for owner, first, intent, commit in zip(owners, before_move, noted, commits, strict=True)
        ]

    def _route(self, path: str, stream: Stream, generation: bytes) -> tuple[list[str], list[Moved]]:
        """The names this file had before, and other files from which code came here."""
        sizes = {hashed: stream.size(line) for line, hashed in enumerate(stream.line_hashes) if stream.size(line)}
        holders: dict[int, list[str]] = defaultdict(list)
        for hashed, holder in self._index.paths_holding(sizes):
            holders[hashed].append(holder)
        votes: Counter[str] = Counter()
        for hashed, paths in holders.items():
            if len(paths) <= _MAX_PATHS_PER_LINE:
                votes.update({other: sizes[hashed] for other in paths if other != path})
        former_names, moved = [], []
        for other, weight in votes.most_common(_MAX_SOURCES):
            stamp = file_stamp(self._layout.root / other)
            remaining = self._line_hashes(other, stamp) if stamp else frozenset()
            left = sum(sizes[h] for h, paths in holders.items() if other in paths and h not in remaining)
            if stamp is None and _was_renamed(self._edits(other, generation), stream, weight):
                former_names.append(other)
            elif left >= _LEAST_MOVED_TOKENS:
                moved.append(Moved(self._edits(other, generation), remaining))
        return former_names, moved

    def _commits(self, lines: list[str], names: list[str], head: str | None) -> list[Blamed | None]:
        """HEAD is blamed once, and the text lined up with it: blaming each version of a buffer is too slow."""
        for name in names if head else []:
            committed_lines, commits = self._history(name, head)
            if commits:
                same = same_lines(committed_lines, lines)
                return [commits[same[line]] if line in same else None for line in range(len(lines))]
        return [None] * len(lines)

    def _load_history(self, path: str, head: str) -> tuple[list[str], list[Blamed]]:
        lines = split_lines(self._git.show(path, head) or "")
        commits = self._git.blame(path, head) if lines else []
        return lines, commits if len(commits) == len(lines) else []

    def _load_edits(self, path: str, generation: bytes) -> list[Edit]:
        return [Edit.of(record) for record in self._index.edits(path) if record.hunks]

    def _load_line_hashes(self, path: str, stamp: object) -> frozenset[int]:
        try:
            return frozenset(Stream(split_lines(read_text(self._layout.inside(path), path))).line_hashes)
        except CtxError:
            return frozenset()


def _was_renamed(edits: Sequence[Edit], stream: Stream, shared_tokens: int) -> bool:
    """Whether this file is the heir of one that is gone, or a large part of it."""
    if shared_tokens >= 0.5 * stream.starts[-1]:
        return True
    segments = {segment for edit in edits for segment in edit.segments() if segment.size >= 3}
    found = [segment for segment in segments if stream.find(segment)]
    return sum(s.size for s in found) >= _LEAST_MOVED_TOKENS and len(found) >= _RENAME_SHARE * len(segments)

"""Answers "why is this line here?", for a buffer, a file or a whole folder."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import read_text
from ctx_ls.base.threads import parallel_map, prefetching
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.queries.file_history import FileHistory, LineRange
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent
from ctx_ls.store.tree import Tree


class Target(NamedTuple):
    path: str
    lines: Sequence[int] | None = None
    """The lines that were asked about, from 0. None means all."""
    is_named: bool = True
    """False for a file that was only found in a folder, which is skipped if it is not text."""


class FileExplanation(NamedTuple):
    target: Target
    history: FileHistory
    ranges: list[LineRange]
    decisions: list[Decision]

    @property
    def path(self) -> str:
        return self.target.path

    def intents(self) -> dict[str, Intent]:
        """Returns every intent that the ranges name, earlier ones included, by id."""
        return {each.id: each for span in self.ranges for each in (span.intent, *span.earlier) if each}


@dataclass(eq=False)
class LineQueries:
    _layout: Layout
    _tree: Tree
    _index: Index
    _blame: Blame
    _decisions: Decisions

    def in_buffer(self, path: str, text: str, *, all_commits: bool = False) -> FileHistory:
        """Answers for an editor's text. It does not wait for a large batch of new records to be indexed."""
        self._index.refresh_if_quick()
        return FileHistory(path, text, self._blame, all_commits=all_commits)

    def targets(self, path: str, lines: Sequence[int] | None = None) -> list[Target]:
        """Expands a folder to its files."""
        if lines is None and (self._layout.root / path).is_dir():
            return [Target(file, is_named=False) for file in self._tree.files(path)]
        return [Target(path, lines)]

    def explain(self, target: Target, *, all_commits: bool = True) -> FileExplanation:
        """Explains a file as it is on disk."""
        return self._explained(target, self.saved(target.path, all_commits=all_commits))

    def explain_all(self, targets: Sequence[Target], report: Advance) -> list[FileExplanation]:
        def explain(target: Target) -> FileExplanation | None:
            try:
                history = self.saved(target.path, all_commits=True)
            except CtxError:
                if target.is_named:
                    raise
                return None
            return self._explained(target, history)

        return [each for each in parallel_map(explain, targets, report) if each]

    def warming_up(self, targets: Sequence[Target]) -> AbstractContextManager[None]:
        """Asks git about the first file in the background, while the caller reads the agents' logs."""
        return prefetching(self._decisions.all, *(partial(self._blame.prefetch, each.path) for each in targets[:1]))

    def current_name(self, path: str) -> str | None:
        return self._blame.current_name(path)

    def saved(self, path: str, *, all_commits: bool = False) -> FileHistory:
        return FileHistory(path, read_text(self._layout.inside(path), path), self._blame, all_commits=all_commits)

    def _explained(self, target: Target, history: FileHistory) -> FileExplanation:
        lines = existing_lines(target.path, target.lines, len(history.lines))
        decisions = self._decisions.governing(target.path, history.text)
        return FileExplanation(target, history, history.ranges(lines), decisions)

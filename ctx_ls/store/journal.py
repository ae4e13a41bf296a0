"""Keeps this clone's own records in the git folder, where they are safe from clean, stash and checkout."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from ctx_ls.store.files import append_lines, locked, make_private
from ctx_ls.store.layout import Layout


class Journal:
    def __init__(self, layout: Layout) -> None:
        self.path = layout.private / "journal.jsonl"

    def lock(self) -> AbstractContextManager[None]:
        return locked(make_private(self.path.parent) / "locks" / "journal.lock")

    def append(self, lines: Iterable[str]) -> None:
        """The lines are on disk when this returns. The caller holds the lock."""
        append_lines(self.path, lines)

"""Holds a file's recorded edits in the form that attribution searches."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ctx_ls.store.hunks import Evidence, Hunk, HunkLine, Segment, unpack
from ctx_ls.store.rows import StoredEdit

_TELLING = 3
"""A line needs this many tokens to say more than `}` does."""
_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class Edit:
    id: str
    intent: str
    time: float
    evidence: Evidence
    blind: bool
    hunks: list[Hunk]
    stated: bool
    """True if it names lines that were already there, so that their age does not matter."""

    @staticmethod
    def of(record: StoredEdit) -> "Edit":
        hunks = list(map(unpack, record.hunks))
        stated = record.stated or record.evidence == "manual"
        return Edit(record.id, record.intent, record.time, record.evidence, record.blind, hunks, stated)

    def segments(self) -> set[Segment]:
        return {line.segment for hunk in self.hunks for line in hunk.lines if line.segment}

    @cached_property
    def written(self) -> dict[int, HunkLine]:
        """The lines that it added, by their hash."""
        return {line.segment.hash: line for hunk in self.hunks for line in hunk.lines if line.segment and line.added}


class FileEdits:
    """One file's edits, oldest first. Many other files ask what they share with it, so it is indexed once."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.all = list(edits)

    @cached_property
    def places(self) -> dict[int, list[tuple[int, int, int]]]:
        """For each telling line's hash: the numbers of an edit, of its hunk, and of the line in that."""
        places = defaultdict(list)
        for edit_number, edit in enumerate(self.all):
            for hunk_number, hunk in enumerate(edit.hunks):
                for number, (_, segment, _) in enumerate(hunk.lines):
                    if segment and segment.size >= _TELLING:
                        places[segment.hash].append((edit_number, hunk_number, number))
        return places

    @cached_property
    def sample(self) -> list[Segment]:
        """Some of the telling lines. Sorted by hash, the first few are a fair sample."""
        places = (self.places[hashed][0] for hashed in sorted(self.places)[:_SAMPLE])
        return [each for edit, hunk, line in places if (each := self.all[edit].hunks[hunk].lines[line].segment)]

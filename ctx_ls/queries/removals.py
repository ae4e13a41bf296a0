"""Finds the code that a change removes for good, rather than moves or rewords."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ctx_ls.base.text import differences, is_notebook, split_lines
from ctx_ls.history.attribution.notebooks import cells_in
from ctx_ls.history.guard.token_runs import has_tokens
from ctx_ls.history.guard.undone_commits import ChangedPlace, holds_code
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.queries.undone import FileEditText

_LEAST_LINE, _ALIKE = 6, 70
_MAX_COMPARED = 200


class Removal(NamedTuple):
    path: str
    line: int
    """Where the code stood, as a line of the new text, counted from 1."""
    old_lines: list[int]
    """The lines of the old text that are gone, counted from 0."""


def largest_removals(edits: Sequence[FileEditText], told: Sequence[ChangedPlace], most: int) -> list[Removal]:
    """Code comes before tests and settings. The places that are `told` already are left out."""
    texts = {each.path: [*map(str.strip, split_lines(each.text))] for each in edits if holds_code(each.path)}
    olds = {each.path: [*map(str.strip, each.before.lines)] for each in edits if each.path in texts}
    diffs = {path: differences(olds[path], lines) for path, lines in texts.items()}
    arrived = {texts[path][number] for path, spans in diffs.items() for _, now in spans for number in now}
    skipped = {(place.path, number) for place in told for number in place.was}
    for path in filter(is_notebook, olds):
        source = {*cells_in("\n".join(olds[path])).file_lines}
        skipped |= {(path, number) for number in range(len(olds[path])) if number not in source}

    def removals(path: str) -> Iterator[Removal]:
        old, new = olds[path], texts[path]
        for was, now in diffs[path]:
            successors = new[now.start : now.stop][:_MAX_COMPARED]
            gone = [
                number
                for number in was
                if len(line := old[number]) >= _LEAST_LINE and line not in arrived and (path, number) not in skipped
                if has_tokens(path, line) and not line.startswith(("import ", "from ", "use ", "#include"))
                if not process.extractOne(line, successors, scorer=fuzz.ratio, score_cutoff=_ALIKE)
            ]
            # One line in place of another is an edit.
            if len(gone) > bool(now):
                yield Removal(path, max(1, min(now.start + 1, len(new))), gone)

    found = (each for path in diffs for each in removals(path))
    return sorted(found, key=lambda each: (kind_of(each.path) != "source", -len(each.old_lines)))[:most]

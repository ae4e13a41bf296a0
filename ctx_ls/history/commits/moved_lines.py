"""Finds the other files from which a commit moved lines into a file, a rename included. Copies are not followed."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from rapidfuzz.distance import Indel

from ctx_ls.git import FileChange
from ctx_ls.history.commits.line_matching import Matching, Text

_MAX_READ, _MAX_READ_FOR_RENAME, _MAX_COMPARED = 30, 200, 6
_RENAME_SHARE, _SURE_RENAME_SHARE = 0.3, 0.8


def moves_into(
    path: str, new: Text, added: set[int], changes: Sequence[FileChange], text_of: Callable[[str], Text | None]
) -> Iterator[tuple[str, Matching]]:
    """Yields each file that lost some of the `added` lines, with their matching. `text_of` reads a blob."""
    is_new_file = len(added) == len(new.keys)
    wanted = {new.keys[number] for number in added if len(new.keys[number]) > 3}
    weight, sources = sum(map(len, wanted)), []
    for change in _likely_sources(path, changes)[: _MAX_READ_FOR_RENAME if is_new_file else _MAX_READ]:
        if not (old := text_of(change.former_blob or "")) or not (shared := wanted.intersection(old.keys)):
            continue
        if rest := text_of(change.blob) if change.blob else None:
            before, after = Counter(old.keys), Counter(rest.keys)
            shared = {key for key in shared if after[key] < before[key]}
        if share := sum(map(len, shared)) / weight:
            sources.append((share, change.path, old, rest))
        if share > _SURE_RENAME_SHARE and change.status == "D":
            break
    for share, source, old, rest in sorted(sources, key=lambda each: -each[0])[:_MAX_COMPARED]:
        if is_new_file and rest is None and share > _RENAME_SHARE:
            matching, is_new_file = Matching.of_versions(old, new), False
        else:
            lost = Matching.of_versions(old, rest).lost() if rest else range(len(old.keys))
            matching = Matching.of_moved(old, lost, new, added)
        if found := {number for number in added if matching.older[number] is not None}:
            added = added - (found - matching.guesses)
            yield source, matching


def _likely_sources(path: str, changes: Sequence[FileChange]) -> list[FileChange]:
    """Returns the files that were deleted, or are of the same kind and were changed, the likeliest first."""
    name, suffix = posixpath.basename(path), posixpath.splitext(path)[1]

    def likelihood(change: FileChange) -> float:
        alike = Indel.normalized_similarity(posixpath.basename(change.path), name)
        return alike + 0.2 * Indel.normalized_similarity(change.path, path) + 0.3 * (change.status == "D")

    others = (each for each in changes if each.path != path and each.former_blob)
    kin = (each for each in others if each.status == "D" or posixpath.splitext(each.path)[1] == suffix)
    return sorted(kin, key=likelihood, reverse=True)

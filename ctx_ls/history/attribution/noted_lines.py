"""Keeps a note with its lines when their values are edited, and off other lines that only look like them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ctx_ls.base.text import split_lines
from ctx_ls.git import Git
from ctx_ls.history.attribution.edits import Edit
from ctx_ls.history.attribution.outline import LineOutline, NamedLine, name_of
from ctx_ls.history.attribution.tokens import segment_of
from ctx_ls.store.hunks import Hunk, HunkLine, LineName, names_from

_CONTEXT = 3
_SAME_SCOPE = 16
"""This outweighs all the context, which can score 14."""
_MAX_NAMESAKES = 200


class Followed(NamedTuple):
    kept: set[int]
    lookalikes: set[int]
    """These have the text of a noted line, but are other lines."""


class NotedLines:
    def __init__(self, git: Git) -> None:
        self._git = git
        # The commit makes an entry expire.
        self._committed_names = lru_cache(256)(self._find_committed_names)

    def find(
        self, notes: Sequence[Edit], lines: Sequence[str], paths: tuple[str, ...]
    ) -> Iterator[tuple[Edit, Followed]]:
        outline = LineOutline(lines if notes else [])
        for note in notes:
            hunk, *named = note.hunks
            if named:
                names = names_from(named[0])
            else:
                names = names_in(hunk, outline) or self._committed_names(hunk, note.time, paths, self._git.head())
            yield note, _follow(hunk, names, outline)

    def _find_committed_names(self, hunk: Hunk, time: float, paths: Sequence[str], head: str | None) -> list[LineName]:
        """Names the lines of a note that was stored without names, from the commits just before and after it."""
        with self._git.unless_partial():
            before = self._git.commit_ids("--max-count=2", f"--min-age={int(time)}", "HEAD", paths=paths)
            after = self._git.commit_ids(f"--max-age={int(time)}", "HEAD", paths=paths)[-2:]
            for commit, path in product(dict.fromkeys(before + after), paths):
                if names := names_in(hunk, LineOutline(split_lines(self._git.show(path, commit) or ""))):
                    return names
        return []


def names_in(hunk: Hunk, outline: LineOutline, first_line: int = 0) -> list[LineName]:
    """Names the lines of a note's hunk. Returns nothing unless the text holds the hunk, at or after `first_line`."""
    lines = _with_tokens(hunk)
    wanted = [line.segment.hash for line in lines if line.segment]
    known = set(wanted)
    for start, entry in enumerate(outline.entries if wanted else ()):
        if entry.hash == wanted[0] and entry.number >= first_line:
            # The hunk has a gap where a line holds a secret.
            span = [each for each in outline.entries[start : start + len(hunk.lines)] if each.hash in known]
            if [each.hash for each in span[: len(wanted)]] == wanted:
                return list(_names(lines, span[: len(wanted)], outline))
    return []


def _names(lines: list[HunkLine], entries: list[NamedLine], outline: LineOutline) -> Iterator[LineName]:
    for index, (line, entry) in enumerate(zip(lines, entries, strict=True)):
        namesakes = outline.by_name[entry.name]
        is_followed = line.added and len(namesakes) <= _MAX_NAMESAKES
        others = [at for at in namesakes if outline.entries[at] != entry] if is_followed else []
        rival = max((_Fit.of(entries, index, outline, at).score for at in others), default=0)
        yield LineName(entry.name, entry.scope, len(namesakes), rival)


def _follow(hunk: Hunk, names: Sequence[LineName], outline: LineOutline) -> Followed:
    """Finds the lines of a note in the text as it is now."""
    lines, found = _with_tokens(hunk), Followed(set(), set())
    if len(names) != len(lines):
        return Followed(set(_by_first_token(lines, outline)), set())
    noted = [
        NamedLine(0, line.segment.hash, name.hash, name.scope)
        for line, name in zip(lines, names, strict=True)
        if line.segment
    ]
    hashes = {entry.hash for entry in noted}
    for index, (line, name) in enumerate(zip(lines, names, strict=True)):
        namesakes = outline.by_name.get(name.hash, [])
        if not line.added or max(len(namesakes), name.namesakes) > _MAX_NAMESAKES:
            continue
        same = [at for at in namesakes if outline.entries[at].hash == noted[index].hash]
        edited = [at for at in namesakes if outline.entries[at].hash not in hashes]
        # If the line is still there and has gained a namesake, that one is new.
        if len(namesakes) > name.namesakes and any(outline.entries[at].scope == name.scope for at in same):
            edited = []
        has_lost_one = len(namesakes) < name.namesakes
        fits = sorted((_Fit.of(noted, index, outline, at) for at in same + edited), reverse=True)[:2]
        is_best = bool(fits) and fits[0].score > max([name.rival, *(each.score for each in fits[1:])])
        if is_found := is_best and _is_convincing(fits[0], outline, has_lost_one and name.rival >= _SAME_SCOPE):
            found.kept.add(fits[0].number)
        if is_found or has_lost_one:
            found.lookalikes.update(outline.entries[at].number for at in same)
    return Followed(found.kept, found.lookalikes - found.kept)


class _Fit(NamedTuple):
    """How well a line's surroundings match those of a noted line."""

    score: int
    neighbours: tuple[int, ...]
    """For the line above and the line below: 2 if it is the same, 1 if it has the same name, or else 0."""
    number: int

    @staticmethod
    def of(noted: Sequence[NamedLine], index: int, outline: LineOutline, at: int) -> "_Fit":
        score, neighbours = _SAME_SCOPE * (noted[index].scope == outline.entries[at].scope), []
        for then, now in zip(_sides(noted, index, _CONTEXT), _sides(outline.entries, at, _CONTEXT + 1), strict=True):
            neighbours.append(_likeness(then[0], now[:1]) if then else int(not now))
            score += bool(neighbours[-1]) + sum(_likeness(entry, now) for entry in then)
        return _Fit(score, tuple(neighbours), outline.entries[at].number)


def _sides(entries: Sequence[NamedLine], at: int, reach: int) -> tuple[Sequence[NamedLine], Sequence[NamedLine]]:
    return entries[max(0, at - reach) : at][::-1], entries[at + 1 : at + 1 + reach]


def _likeness(entry: NamedLine, others: Sequence[NamedLine]) -> int:
    return max((2 if other.hash == entry.hash else other.name == entry.name for other in others), default=0)


def _is_convincing(fit: _Fit, outline: LineOutline, may_be_sibling: bool) -> bool:
    """The less a line's name says, the more its neighbours must."""
    name = name_of(outline.lines[fit.number])
    if may_be_sibling or fit.score < _SAME_SCOPE or not any(map(str.isidentifier, name.tokens)):
        return min(fit.neighbours) == 2
    return name.is_assigned or any(fit.neighbours)


def _by_first_token(lines: list[HunkLine], outline: LineOutline) -> Iterator[int]:
    """Without stored names, one byte of the first token must do, for a one-word name between the same two lines."""
    hashes = [None, *(line.segment and line.segment.hash for line in lines), None]
    now = [None, *(entry.hash for entry in outline.entries), None]
    between: dict[object, list[NamedLine]] = {}
    for entry, above, below in zip(outline.entries, now, now[2:], strict=False):
        between.setdefault((above, below), []).append(entry)
    for line, above, below in zip(lines, hashes, hashes[2:], strict=False):
        if line.added and line.segment and len(entries := between.get((above, below), [])) == 1:
            name = name_of(outline.lines[entries[0].number])
            first = segment_of(" ".join(name.tokens))
            if name.is_assigned and first and (first.size, first.first) == (1, line.segment.first):
                yield entries[0].number


def _with_tokens(hunk: Hunk) -> list[HunkLine]:
    return [line for line in hunk.lines if line.segment]

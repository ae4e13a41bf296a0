"""Detects a change that takes back what an earlier commit did on purpose."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from ctx_ls.base.text import differences, is_notebook
from ctx_ls.git import Git
from ctx_ls.history.guard.past_hunks import PastHunk
from ctx_ls.history.guard.token_runs import RUN_LENGTH, RunChange, run_change, words_in
from ctx_ls.history.guard.undone_intents import without_block_comments
from ctx_ls.knowledge.scan.kinds import kind_of

_CONTEXT, _MAX_GAP, _NEARBY = 4, 3, 30
_MAX_COMMIT_LINES = 60
_FEW_TOKENS, _MANY_TOKENS = 4, 20


class ChangedPlace(NamedTuple):
    """Lines of a file's old text, and those of the new one that took their place. They count from 0."""

    path: str
    was: range
    now: range
    change: RunChange


class UndoneCommit(NamedTuple):
    commit: str
    places: list[ChangedPlace]


def holds_code(path: str) -> bool:
    return kind_of(path) not in ("docs", "generated") or "requirements" in path


def is_guarded(path: str) -> bool:
    """A notebook is left out, because its outputs often return to what they once were."""
    return holds_code(path) and not is_notebook(path)


def changed_places(path: str, old: Sequence[str], new: Sequence[str]) -> list[ChangedPlace]:
    """Changes that are only a few lines apart are one place. Comments and formatting are no change."""
    old, new = without_block_comments(old), without_block_comments(new)
    spans: list[tuple[range, range]] = []
    for was, now in differences(old, new):
        if spans and was.start - spans[-1][0].stop <= _MAX_GAP:
            last_was, last_now = spans.pop()
            was, now = range(last_was.start, was.stop), range(last_now.start, now.stop)
        spans.append((was, now))
    places = []
    for was, now in spans:
        above, below = old[max(0, was.start - _CONTEXT) : was.start], old[was.stop : was.stop + _CONTEXT]
        change = run_change(
            path, [*above, *old[was.start : was.stop], *below], [*above, *new[now.start : now.stop], *below]
        )
        places += [ChangedPlace(path, was, now, change)] if change.gained or change.lost else []
    return places


def changed_words(old: Sequence[str], new: Sequence[str]) -> set[str]:
    """Includes those of the neighbouring lines, so that a change of only brackets or operators has some."""
    lines: list[str] = []
    for was, now in differences(old, new):
        lines += [*old[max(0, was.start - _CONTEXT) : was.stop + _CONTEXT], *new[now.start : now.stop]]
    return words_in(lines)


@dataclass(eq=False)
class CommitGuard:
    _git: Git

    def __post_init__(self) -> None:
        self._size = lru_cache(256)(self._read_size)

    def undone(
        self,
        places: Sequence[ChangedPlace],
        hunks: Mapping[str, Sequence[PastHunk]],
        elsewhere: Iterable[ChangedPlace] = (),
    ) -> list[UndoneCommit]:
        """`hunks` are each file's, the newest first. Code that only moved, also `elsewhere`, is not undone."""
        found: dict[str, list[ChangedPlace]] = defaultdict(list)
        # Finding the other changes takes time, so it is put off until there is a question.
        arrived = cache(lambda: {run for place in (*places, *elsewhere) for run in place.change.gained})
        for path, own in groupby(places, key=lambda place: place.path):
            for hunk, hit in _taken_back([*own], hunks.get(path, ()), arrived):
                if self._size(hunk.commit) <= _MAX_COMMIT_LINES:
                    found[hunk.commit] += [place for place in hit if place not in found[hunk.commit]]
        # The code matters more than the test that came with it.
        return [
            UndoneCommit(sha, sorted(hit, key=lambda each: kind_of(each.path) == "test")) for sha, hit in found.items()
        ]

    def _read_size(self, commit: str) -> int:
        """Counts the lines of code that a commit changed, without its tests and documentation."""
        files = (file for each in self._git.patches("--no-walk", commit) for file in each.files)
        return sum(file.size for file in files if kind_of(file.path) == "source")


def _taken_back(
    places: list[ChangedPlace], hunks: Iterable[PastHunk], arrived: Callable[[], Collection[int]]
) -> Iterator[tuple[PastHunk, list[ChangedPlace]]]:
    """Yields each hunk of one file that the places take back. Of two hunks that fit, only the newer one counts."""
    lost_at = {run: number for number, place in enumerate(places) for run in place.change.lost}
    gained_at = {run: number for number, place in enumerate(places) for run in place.change.gained}
    for hunk in hunks:
        gone, back = lost_at.keys() & hunk.change.gained, gained_at.keys() & hunk.change.lost
        if len(gone) < len(hunk.change.gained) / 2 and len(back) < len(hunk.change.lost) / 2:
            continue
        votes = Counter([*map(lost_at.__getitem__, gone), *map(gained_at.__getitem__, back)])
        nearest = [places[number] for number, _ in votes.most_common()]
        hit = [each for each in nearest if abs(each.was.start - nearest[0].was.start) <= len(each.was) + _NEARBY]
        if hit and _takes_back(hit, hunk, arrived):
            yield hunk, sorted(hit, key=lambda each: each.was.start)
            for runs, places_by_run in ((gone, lost_at), (back, gained_at)):
                for run in runs:
                    del places_by_run[run]


def _takes_back(places: Sequence[ChangedPlace], hunk: PastHunk, arrived: Callable[[], Collection[int]]) -> bool:
    """The shares were chosen on real fixes and on ordinary commits; `tests/bench/undone_fixes.py` measures them."""
    then = hunk.change
    now = RunChange(*([*chain(*parts)] for parts in zip(*(each.change for each in places), strict=True)))
    # How much of what the commit made goes, and how much of what it replaced returns.
    goes, returns = _share(then.gained, now.lost), _share(then.lost, now.gained)
    # How much of the present change is only that, rather than a larger rewrite.
    only_goes, only_returns = _share(now.lost, then.gained), _share(now.gained, then.lost)
    tokens_go = _share(then.added_tokens, now.removed_tokens)
    size, kind = len(then.added_tokens), kind_of(places[0].path)
    if kind == "test":
        is_undone = hunk.is_fix and min(goes, returns) >= 0.9 and size + len(then.removed_tokens) >= _FEW_TOKENS
    else:
        is_code = kind != "other"
        is_reversed = min(goes, returns) >= 0.5 and only_goes + only_returns >= 0.9
        old_text_is_back = (
            is_code and returns >= 0.75 and only_returns >= 0.6 and bool(then.removed_tokens or goes >= 0.2)
        )
        is_gone = goes >= 0.6 and tokens_go >= 0.6 and size >= _FEW_TOKENS
        is_deleted = only_goes >= 0.55 and (hunk.is_fix or (is_code and (not only_returns or size >= _MANY_TOKENS)))
        is_lost_in_rewrite = hunk.is_fix and is_code and only_goes >= 0.2
        is_undone = is_reversed or old_text_is_back or (is_gone and (is_deleted or is_lost_in_rewrite))
    # Code that is moved keeps all its runs but those at its two ends.
    gone = {*then.gained}.intersection(now.lost)
    return is_undone and len(gone.intersection(arrived())) < max(2, len(gone) - 2 * (RUN_LENGTH - 1)) / 2


def _share(part: Collection[int], whole: Iterable[int]) -> float:
    """Returns how much of `part` is in `whole`."""
    return (Counter(part) & Counter(whole)).total() / len(part) if part else 0

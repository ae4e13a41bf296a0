"""The intent guard: did a change remove what an earlier conversation wrote to fix a bug or carry out a decision?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ctx_ls.base.text import differences, file_stamp, split_lines
from ctx_ls.history.attribution.owners import Edit
from ctx_ls.history.attribution.tokens import Stream, line_hash, normalised
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.store.hunks import Hunk, HunkLine
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent

_MARK = 0xFFFF
_TELLING_TOKENS, _TELLING_ALONE = 2, 6
_REVISED_LIKENESS = 70
_LOST_SHARE, _LOST_TOKENS = 0.5, 4
_SMALL_EDIT_LINES = 30
_ASIDE = re.compile(r"\s*(?:#(?!\w)|//|/?\*|--\s|import |from \S+ import |use [\w:]+.*;)")
_BLOCK_COMMENT = re.compile(r"\s*(/\*|<!--)")
_CLOSERS = {"/*": "*/", "<!--": "-->"}
_COMMENT = re.compile(r"^\s*(?:#|//|/\*|--|<!--).*|\s(?:#\s|//\s|/\*).*")
_LOGIC = re.compile(r"(->|=>|<<|>>)|[!=]==?|[<>]=?|!|&&|\|\||\b(?:not|and|or|true|false|min|max|any|all)\b", re.I)
# A bound that moves by one, or a stricter equality, is a revision.
_SENSE = {"<=": "<", ">=": ">", "===": "==", "!=": "not ==", "!==": "not ==", "!": "not", "&&": "and", "||": "or"}
_BUG = re.compile(
    r"\b(?:bugs?|crash\w*|regression|exploit\w*|vulnerab\w+|race condition|deadlock\w*|incident|outage)\b", re.I
)


def marks_of(lines: Sequence[str]) -> list[int]:
    """Enough to line up two versions, and too little to give a line away. A line without tokens has 0."""
    return [line_hash(line) & _MARK for line in lines]


class FormerText(NamedTuple):
    lines: list[str]
    """Where a line's text is no longer known, its mark still is."""
    marks: list[int]

    @staticmethod
    def of(text: str) -> "FormerText":
        lines = split_lines(text)
        return FormerText(lines, marks_of(lines))

    def has_lost(self, text: str) -> bool:
        return bool(Counter(filter(None, self.live_marks())) - Counter(FormerText.of(text).live_marks()))

    def gained(self, text: str) -> Iterator[int]:
        return (Counter(FormerText.of(text).live_marks()) - Counter(self.live_marks())).elements()

    def live_marks(self) -> list[int]:
        """With 0 for the lines inside a block comment."""
        marks, closer = list(self.marks), ""
        for number, line in enumerate(self.lines):
            if closer:
                marks[number], closer = (marks[number], "") if closer in line else (0, closer)
            elif (opener := _BLOCK_COMMENT.match(line)) and _CLOSERS[opener[1]] not in line:
                closer = _CLOSERS[opener[1]]
        return list(self.marks) if closer else marks


class Undone(NamedTuple):
    intent: Intent
    purpose: str
    line: int
    """Where the lines were, in the new text, counted from 1."""


class _Owner(NamedTuple):
    edit: Edit
    hunk: Hunk
    line: HunkLine


class Guard:
    def __init__(self, layout: Layout, index: Index, decisions: Decisions) -> None:
        self._layout = layout
        self._index = index
        self._decisions = decisions
        self._edits = lru_cache(32)(lambda path, version: [Edit.of(each) for each in index.edits(path) if each.hunks])

    def undone(
        self,
        path: str,
        before: FormerText,
        text: str,
        session: str | None,
        until: float = 1e12,
        moved: Iterable[int] = (),
    ) -> list[Undone]:
        """`session` made the change, and may undo its own work. Records later than `until` do not count.

        `moved` has the marks of the lines that other files gained in the same change.
        """
        changed = FormerText.of(text)
        before, marks = FormerText(before.lines, before.live_marks()), changed.live_marks()
        after = [line if mark else "" for line, mark in zip(changed.lines, marks, strict=True)]
        lost = Counter(before.marks) - Counter(marks) - Counter(moved)
        removed = {
            number: now
            for was, now in differences(before.marks, marks)
            for number in was
            if before.marks[number] and lost[before.marks[number]] and not _ASIDE.match(before.lines[number])
        }
        owners = self._owners(path, before, removed, until) if removed else {}
        intents = self._index.intents({owners[number].edit.intent for number in removed if number in owners})
        by_hunk: dict[tuple[str, Hunk], list[int]] = defaultdict(list)
        for number, owner in owners.items():
            intent = intents.get(owner.edit.intent)
            if intent is None or intent.session == session or intent.outcome == "failure":
                continue
            if not _ASIDE.match(before.lines[number]):
                by_hunk[intent.id, owner.hunk].append(number)
        found: dict[str, Undone] = {}
        for (id, hunk), numbers in by_hunk.items():
            hit = sorted(number for number in numbers if number in removed)
            if hit and id not in found and (purpose := self._purpose(intents[id], path, hunk)):
                gone = _gone({number: owners[number].line for number in hit}, removed, before, after)
                lost_size, size = (sum(owners[each].line.size for each in some) for some in (gone, numbers))
                is_reversed = any(_is_reversed(before.lines[each], _now(after, removed[each])) for each in hit)
                if is_reversed or lost_size >= min(_LOST_TOKENS, _LOST_SHARE * size):
                    found[id] = Undone(intents[id], purpose, max(1, min(removed[hit[0]].start + 1, len(after))))
        return list(found.values())

    def _owners(self, path: str, before: FormerText, removed: dict[int, range], until: float) -> dict[int, _Owner]:
        """By line of the old text, for the edits that may have written a removed one. The newest wins."""
        holders = self._index.paths_holding({line_hash(before.lines[number]) for number in removed})
        former = {other for _, other in holders if other != path and not file_stamp(self._layout.root / other)}
        generation, wanted = self._index.generation(), {before.marks[number] for number in removed}
        edits = [edit for name in (*sorted(former)[:3], path) for edit in self._edits(name, generation)]
        owners: dict[int, _Owner] = {}
        file = _File(before.marks)
        for edit in sorted(edits, key=lambda edit: edit.time):
            for hunk in edit.hunks if edit.time < until and not edit.blind else []:
                if any(line.added and line.segment and line.segment.hash & _MARK in wanted for line in hunk.lines):
                    owners |= {number: _Owner(edit, hunk, line) for number, line in _placed(hunk, file)}
        return owners

    def _purpose(self, intent: Intent, path: str, hunk: Hunk) -> str | None:
        said = f"{intent.request}\n{intent.prompt}"
        for decision in self._decisions.triggered_by(said, []):
            if decision.is_in_force and (decision.names(path) or not decision.files or decision.is_cited_in(said)):
                return f"carry out {decision.id}"
        # A bug that a long plan mentions in passing does not make all its code a fix.
        is_small = sum(line.added for line in hunk.lines) <= _SMALL_EDIT_LINES
        is_fix = intent.category == "bugfix" or (is_small and not intent.plan and _BUG.search(said[:600]))
        return "fix a bug" if is_fix else None


class _File:
    """The lines that have tokens, with a -1 before the first and after the last."""

    def __init__(self, marks: list[int]) -> None:
        self.numbers = [-1, *(number for number, mark in enumerate(marks) if mark)]
        self.marks = [-1, *filter(None, marks), -1]
        self.places: dict[int, list[int]] = defaultdict(list)
        for at, mark in enumerate(self.marks):
            self.places[mark].append(at)


def _placed(hunk: Hunk, file: _File) -> Iterator[tuple[int, HunkLine]]:
    """The hunk's added lines, where the lines beside them confirm it."""
    lines = [line for line in hunk.lines if line.segment]
    own = [-1, *(line.segment.hash & _MARK for line in lines if line.segment), -1]
    for index, line in enumerate(lines, 1):
        if line.added and line.size >= _TELLING_TOKENS:
            candidates = file.places.get(own[index], [])
            needed = 2 if len(candidates) > 1 else int(line.size < _TELLING_ALONE)
            for at in candidates:
                if (file.marks[at - 1] == own[index - 1]) + (file.marks[at + 1] == own[index + 1]) >= needed:
                    yield file.numbers[at], line


def _now(after: list[str], place: range) -> list[str]:
    return after[place.start : place.stop][:200]


def _gone(lines: dict[int, HunkLine], removed: dict[int, range], before: FormerText, after: list[str]) -> Iterator[int]:
    """Those that were put back as they had been, or that no code like them has replaced."""
    for number, line in lines.items():
        was, now = before.lines[number], _now(after, removed[number])
        if line.earlier is not None and line.earlier in map(line_hash, now):
            yield number
            continue
        # What looks like a comment in the line itself, such as `#if` or `a // b`, is code in its successor too.
        marker = found[0].split()[0][:2] if (found := _COMMENT.search(was)) else None
        code = [
            normalised(each if marker and each.count(marker) <= was.count(marker) else _COMMENT.sub("", each))
            for each in now
        ]
        if line.segment and Stream(code).find(line.segment):
            continue
        if not process.extractOne(normalised(was), code, scorer=fuzz.ratio, score_cutoff=_REVISED_LIKENESS):
            yield number


def _is_reversed(was: str, now: list[str]) -> bool:
    """Whether it is there again, but with other comparisons, negations or truth values."""
    rest, sense = _logic_of(was)
    senses = [other for words, other in map(_logic_of, now) if words == rest]
    return bool(rest and senses) and sense not in senses


def _logic_of(line: str) -> tuple[str, tuple[list[str], int]]:
    """Its other tokens; and its operators, with whether it is negated."""
    code = re.sub(r"(\"|').*?\1", lambda text: _LOGIC.sub(" ", text[0]), _COMMENT.sub("", line)[:1000])
    words = " ".join(_SENSE.get(each[0], each[0].lower()) for each in _LOGIC.finditer(code) if not each[1]).split()
    rest = normalised(_LOGIC.sub(lambda each: each[1] or " ", code))
    return rest, ([word for word in words if word != "not"], words.count("not") % 2)

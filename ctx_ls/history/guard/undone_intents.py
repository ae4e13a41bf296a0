"""Detects a change that removes what an earlier conversation wrote to fix a bug or carry out a decision."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ctx_ls.base.text import differences, file_stamp, split_lines
from ctx_ls.history.attribution.edits import Edit
from ctx_ls.history.attribution.tokens import Stream, line_hash, normalised
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.store.hunks import Hunk, HunkLine
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.rows import Intent

_SHORT_HASH = 0xFFFF
_MIN_TOKENS, _MIN_TOKENS_ALONE = 2, 6
_MIN_SIMILARITY = 70
_LOST_SHARE, _LOST_TOKENS = 0.5, 4
_SMALL_EDIT_LINES = 30
_NOT_LOGIC = re.compile(r"\s*(?:#(?!\w)|//|/?\*|--\s|import |from \S+ import |use [\w:]+.*;)")
_BLOCK_COMMENT = re.compile(r"\s*(/\*|<!--)")
_CLOSERS = {"/*": "*/", "<!--": "-->"}
_COMMENT = re.compile(r"^\s*(?:#|//|/\*|--|<!--).*|\s(?:#\s|//\s|/\*).*")
_LOGIC = re.compile(r"(->|=>|<<|>>)|[!=]==?|[<>]=?|!|&&|\|\||\b(?:not|and|or|true|false|min|max|any|all)\b", re.I)
# A bound that moves by one, or a stricter equality, is a revision.
_CANONICAL = {"<=": "<", ">=": ">", "===": "==", "!=": "not ==", "!==": "not ==", "!": "not", "&&": "and", "||": "or"}
_BUG = re.compile(
    r"\b(?:bugs?|crash\w*|regression|exploit\w*|vulnerab\w+|race condition|deadlock\w*|incident|outage)\b", re.I
)


def short_hashes(lines: Sequence[str]) -> list[int]:
    """Returns hashes long enough to align two versions, but too short to reveal a line. A line without tokens has 0."""
    return [line_hash(line) & _SHORT_HASH for line in lines]


def _may_open_comment(text: str) -> bool:
    return "/*" in text or "<!--" in text


def without_block_comments(lines: Sequence[str]) -> list[str]:
    """Blanks the lines of each comment that spans several. One that is never closed is left alone."""
    code, closer = list(lines), ""
    for number, line in enumerate(lines if _may_open_comment("\n".join(lines)) else ()):
        if closer:
            code[number], closer = (line.partition(closer)[2], "") if closer in line else ("", closer)
        elif _may_open_comment(line) and (opener := _BLOCK_COMMENT.match(line)):
            code[number], closer = (line, "") if _CLOSERS[opener[1]] in line else ("", _CLOSERS[opener[1]])
    return list(lines) if closer else code


class FormerText(NamedTuple):
    lines: list[str]
    """The text of a line may be unknown, but its hash never is."""
    hashes: list[int]

    @staticmethod
    @lru_cache(4)
    def of(text: str) -> "FormerText":
        lines = split_lines(text)
        return FormerText(lines, short_hashes(lines))

    def has_lost(self, text: str) -> bool:
        # Most edits only add lines, which shows without hashing any.
        if not (_may_open_comment(text) or any(was for was, _ in differences(self.lines, split_lines(text)))):
            return False
        was, now = (Counter(each.code_hashes()) for each in (self, FormerText.of(text)))
        return any(hashed and times > now[hashed] for hashed, times in was.items() - now.items())

    def gained(self, text: str) -> Iterator[int]:
        return (Counter(FormerText.of(text).code_hashes()) - Counter(self.code_hashes())).elements()

    def code_hashes(self) -> list[int]:
        """Returns the hashes, with 0 for each line inside a block comment."""
        if (code_lines := without_block_comments(self.lines)) == self.lines:
            return self.hashes
        kept = zip(self.hashes, self.lines, code_lines, strict=True)
        return [hashed if code == line else 0 for hashed, line, code in kept]


class Undone(NamedTuple):
    intent: Intent
    purpose: str
    line: int
    """The position of the removed lines in the new text, counted from 1."""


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
        """Returns the intents that a change by `session` undid, except its own and those later than `until`.

        `moved` holds the short hashes of the lines that other files gained in the same change.
        """
        changed = FormerText.of(text)
        before, hashes = FormerText(before.lines, before.code_hashes()), changed.code_hashes()
        after = [line if hashed else "" for line, hashed in zip(changed.lines, hashes, strict=True)]
        lost = Counter(before.hashes) - Counter(hashes) - Counter(moved)
        removed = {
            number: now
            for was, now in differences(before.hashes, hashes)
            for number in was
            if before.hashes[number] and lost[before.hashes[number]] and not _NOT_LOGIC.match(before.lines[number])
        }
        owners = self._owners(path, before, removed, until) if removed else {}
        intents = self._index.intents({owners[number].edit.intent for number in removed if number in owners})
        by_hunk: dict[tuple[str, Hunk], list[int]] = defaultdict(list)
        for number, owner in owners.items():
            intent = intents.get(owner.edit.intent)
            if intent is None or intent.session == session or intent.outcome == "failure":
                continue
            if not _NOT_LOGIC.match(before.lines[number]):
                by_hunk[intent.id, owner.hunk].append(number)
        found: dict[str, Undone] = {}
        for (id, hunk), numbers in by_hunk.items():
            hit = sorted(number for number in numbers if number in removed)
            if hit and id not in found and (purpose := self._purpose(intents[id], path, hunk)):
                gone = _gone({number: owners[number].line for number in hit}, removed, before, after)
                lost_size, size = (sum(owners[each].line.size for each in some) for some in (gone, numbers))
                is_reversed = any(_is_reversed(before.lines[each], _replacement(after, removed[each])) for each in hit)
                if is_reversed or lost_size >= min(_LOST_TOKENS, _LOST_SHARE * size):
                    found[id] = Undone(intents[id], purpose, max(1, min(removed[hit[0]].start + 1, len(after))))
        return list(found.values())

    def _owners(self, path: str, before: FormerText, removed: dict[int, range], until: float) -> dict[int, _Owner]:
        """Maps lines of the old text to the newest of the edits that may have written a removed line."""
        holders = self._index.paths_holding({line_hash(before.lines[number]) for number in removed})
        former = {other for _, other in holders if other != path and not file_stamp(self._layout.root / other)}
        generation, wanted = self._index.generation(), {before.hashes[number] for number in removed}
        edits = [edit for name in (*sorted(former)[:3], path) for edit in self._edits(name, generation)]
        owners: dict[int, _Owner] = {}
        file = _File(before.hashes)
        for edit in sorted(edits, key=lambda edit: edit.time):
            for hunk in edit.hunks if edit.time < until and not edit.blind else []:
                if any(segment.hash & _SHORT_HASH in wanted for segment in hunk.added_segments(0)):
                    owners |= {number: _Owner(edit, hunk, line) for number, line in _placed(hunk, file)}
        return owners

    def _purpose(self, intent: Intent, path: str, hunk: Hunk) -> str | None:
        asked = f"{intent.request}\n{intent.prompt}"
        for decision in self._decisions.triggered_by(asked, []):
            if decision.is_in_force and (decision.covers(path) or not decision.files or decision.is_cited_in(asked)):
                return f"carry out {decision.id}"
        # A bug that a long plan mentions in passing does not make all its code a fix.
        is_small = sum(line.added for line in hunk.lines) <= _SMALL_EDIT_LINES
        is_fix = intent.category == "bugfix" or (is_small and not intent.plan and _BUG.search(asked[:600]))
        return "fix a bug" if is_fix else None


class _File:
    """Indexes the lines that have tokens, with a -1 before the first and after the last."""

    def __init__(self, hashes: list[int]) -> None:
        self.numbers = [-1, *(number for number, hashed in enumerate(hashes) if hashed)]
        self.hashes = [-1, *filter(None, hashes), -1]
        self.positions: dict[int, list[int]] = defaultdict(list)
        for at, hashed in enumerate(self.hashes):
            self.positions[hashed].append(at)


def _placed(hunk: Hunk, file: _File) -> Iterator[tuple[int, HunkLine]]:
    """Locates the hunk's added lines, where the lines beside them confirm the match."""
    lines = [line for line in hunk.lines if line.segment]
    own = [-1, *(line.segment.hash & _SHORT_HASH for line in lines if line.segment), -1]
    for index, line in enumerate(lines, 1):
        if line.added and line.size >= _MIN_TOKENS:
            candidates = file.positions.get(own[index], [])
            needed = 2 if len(candidates) > 1 else int(line.size < _MIN_TOKENS_ALONE)
            for at in candidates:
                if (file.hashes[at - 1] == own[index - 1]) + (file.hashes[at + 1] == own[index + 1]) >= needed:
                    yield file.numbers[at], line


def _replacement(after: list[str], span: range) -> list[str]:
    return after[span.start : span.stop][:200]


def _gone(lines: dict[int, HunkLine], removed: dict[int, range], before: FormerText, after: list[str]) -> Iterator[int]:
    """Yields the lines that were reverted, or that no similar code has replaced."""
    for number, line in lines.items():
        was, now = before.lines[number], _replacement(after, removed[number])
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
        if not process.extractOne(normalised(was), code, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY):
            yield number


def _is_reversed(was: str, now: list[str]) -> bool:
    """Tells whether the line is still there, but with other comparisons, negations or truth values."""
    rest, logic = _logic_of(was)
    variants = [other for words, other in map(_logic_of, now) if words == rest]
    return bool(rest and variants) and logic not in variants


def _logic_of(line: str) -> tuple[str, tuple[list[str], int]]:
    """Splits a line into its other tokens and its logic: the operators, and whether it is negated."""
    code = re.sub(r"(\"|').*?\1", lambda text: _LOGIC.sub(" ", text[0]), _COMMENT.sub("", line)[:1000])
    words = " ".join(_CANONICAL.get(each[0], each[0].lower()) for each in _LOGIC.finditer(code) if not each[1]).split()
    rest = normalised(_LOGIC.sub(lambda each: each[1] or " ", code))
    return rest, ([word for word in words if word != "not"], words.count("not") % 2)

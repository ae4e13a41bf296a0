"""Turns an edit's old and new text into hunks of hashes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, count
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Postfix, Prefix

from ctx_ls.base.text import MAX_FILE_BYTES, differences, is_notebook, split_lines
from ctx_ls.history.attribution.notebooks import cells_in, respelt_lines
from ctx_ls.history.attribution.tokens import normalised, segment_of
from ctx_ls.store.hunks import ADDED, BLANK, SECRET, Hunk, HunkLine

FindSecrets = Callable[[str], Sequence[tuple[int, int, str]]]
_IMPORT = re.compile(r"(?:from \S+ )?import |use [\w:]+.*;|#include ")
_RESPELLABLE = re.compile(r"\b(0[xX][0-9a-fA-F]+)\b|(?<=[\s(\[,])(?:[0-9]+\.[0-9]*|\.[0-9]+)(?![\w.\"'])")
_CONFLICT_MARKERS = ("<<<<<<< ", "||||||| ", ">>>>>>> ")
CONTEXT_LINES = 3
_MARGIN = 10
_MAX_PAIRS_COMPARED = 10_000


class _Block(NamedTuple):
    """The `old` lines were replaced by the `new` lines."""

    old: range
    new: range


class _Side:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.tokens = list(map(normalised, lines))
        self.keys = [tokens or line.strip() for tokens, line in zip(self.tokens, lines, strict=True)]

    def text(self, numbers: range) -> str:
        return "".join(f"{self.keys[number]} " for number in numbers if self.tokens[number])

    def secret_lines(self, numbers: Sequence[int], find_secrets: FindSecrets) -> set[int]:
        text = "\n".join([self.lines[number] for number in numbers])
        return {
            numbers[index]
            for start, end, _ in (find_secrets(text) if text else ())
            for index in range(text.count("\n", 0, start), text.count("\n", 0, end) + 1)
        }


def fingerprint_change(path: str, parts: Sequence[tuple[str, str]], find_secrets: FindSecrets) -> list[Hunk]:
    """Returns the hunks of one change to a file, given as pairs of old and new text."""
    is_resolution = any(_has_conflict(old) for old, _ in parts)

    def hunks_of(pairs: Iterable[tuple[str, str]], not_new: Iterable[str] = ()) -> list[Hunk]:
        pairs, taken = [pair for pair in pairs if max(map(len, pair)) <= MAX_FILE_BYTES], Counter(not_new)
        # Resolving a conflict reorders lines that others wrote, also from one part to another.
        if is_resolution:
            taken.update(key for pair in pairs for key in _removed(*pair))
        return [hunk for pair in pairs for hunk in fingerprint(*pair, find_secrets, taken)]

    if not is_notebook(path):
        return hunks_of(parts)
    respelt = (normalised(line) for part in parts for line in respelt_lines(*part))
    return hunks_of(parts, respelt) + hunks_of((cells_in(old).text, cells_in(new).text) for old, new in parts)


def _has_conflict(text: str) -> bool:
    return any(text.startswith(marker) or f"\n{marker}" in text for marker in _CONFLICT_MARKERS)


def _removed(old_text: str, new_text: str) -> list[str]:
    old, new = map(_Side, changed_region(old_text, new_text))
    return [old.keys[number] for block in _changed_blocks(old, new) for number in block.old]


def _not_taken(added: set[int], new: _Side, taken: Counter[str]) -> set[int]:
    """Returns the added lines that are not among the `taken` ones, and uses those up."""
    left = set(added)

    def take(number: int) -> bool:
        if is_taken := number in left and taken[new.keys[number]] > 0:
            taken[new.keys[number]] -= 1
            left.remove(number)
        return is_taken

    # Long lines go first and take their neighbours along, so that each `}` stays with its own block.
    for seed in sorted(added, key=lambda number: (-len(new.keys[number]), number)):
        for step in (1, -1) if take(seed) else ():
            number = seed + step
            while take(number):
                number += step
    return left


def fingerprint(
    old_text: str, new_text: str, find_secrets: FindSecrets, taken: Counter[str] | None = None
) -> list[Hunk]:
    """`taken` counts the lines that are not new, even where a diff adds them."""
    old, new = map(_Side, changed_region(old_text, new_text))
    blocks = _changed_blocks(old, new)
    added = {number for block in blocks for number in _really_added(old, new, block)}
    tidied = {_formatting_key(old.lines[number]) for block in blocks for number in block.old} - {None}
    added = {number for number in added if _formatting_key(new.lines[number]) not in tidied} if tidied else added
    added = _not_taken(added, new, taken) if taken else added
    if not any(new.keys[number] for number in added) and (tidied or not added):
        return []
    earlier = {number: was for block in blocks for number, was in _revisions(old, new, block)}
    # The old lines that remain are scanned as new ones.
    old_secrets = old.secret_lines([number for block in blocks for number in block.old], find_secrets)
    kept = [block for block in _with_context(blocks, new) if not added.isdisjoint(block.new)]
    new_secrets = new.secret_lines([number for block in kept for number in block.new], find_secrets)

    def line(number: int) -> HunkLine:
        flags = ADDED if number in added else 0
        segment = segment_of(new.tokens[number])
        # A short line's hash can be guessed, so a line with a secret is stored as a gap.
        if number in new_secrets or (new.tokens[number] and not segment):
            return HunkLine(flags | SECRET)
        if not segment:
            return HunkLine(flags | (0 if new.keys[number] else BLANK))
        was = earlier.get(number)
        revised = None if was is None or was in old_secrets or not flags else segment_of(old.tokens[was])
        return HunkLine(flags, segment, revised.hash if revised else None)

    hunks = []
    for block in kept:
        before = old.text(block.old)
        is_safe = old_secrets.isdisjoint(block.old) and new_secrets.isdisjoint(block.new)
        is_distinct = is_safe and f" {before}" not in f" {new.text(block.new)}"
        hunks.append(Hunk(tuple(map(line, block.new)), segment_of(before.rstrip()) if is_distinct else None))
    return hunks


def _formatting_key(line: str) -> object:
    """Returns a key that ignores the order of imported names and the spelling of numbers, or None for other lines."""
    if _IMPORT.match(line):
        head, _, names = line.partition("import ")
        return normalised(head), *sorted(map(normalised, re.split("[,{}]", names)))
    if _RESPELLABLE.search(line):
        respelt = _RESPELLABLE.sub(lambda number: number[0].lower() if number[1] else repr(float(number[0])), line)
        return normalised(respelt)
    return None


def fingerprint_lines(text: str, wanted: range, find_secrets: FindSecrets) -> list[Hunk]:
    """Returns a hunk that treats the `wanted` lines of an existing file, counted from 0, as added."""
    lines = split_lines(text)
    first = max(0, wanted.start - CONTEXT_LINES)
    whole = fingerprint("", "\n".join(lines[first : wanted.stop + CONTEXT_LINES]) + "\n", find_secrets)

    def narrowed(line: HunkLine, number: int) -> HunkLine:
        return line if number in wanted else line._replace(flags=line.flags & ~ADDED)

    return [Hunk(tuple(map(narrowed, hunk.lines, count(first)))) for hunk in whole]


def changed_region(old: str, new: str) -> tuple[list[str], list[str]]:
    """Returns the lines of both texts, less all but a margin of their common start and end."""
    head = Prefix.similarity(old, new)
    tail = len(new) - min(Postfix.similarity(old, new), min(len(old), len(new)) - head)
    for _ in range(_MARGIN + 1):
        head = max(0, new.rfind("\n", 0, head))
        tail = new.find("\n", tail) + 1 or len(new)
    head, kept = head and head + 1, len(new) - tail
    return split_lines(old[head : len(old) - kept]), split_lines(new[head:tail])


def _changed_blocks(old: _Side, new: _Side) -> list[_Block]:
    blocks = [_Block(*pair) for pair in differences(old.keys, new.keys)]
    for index, block in enumerate(blocks):
        if not block.old:
            floor = blocks[index - 1].new.stop if index else 0
            ceiling = blocks[index + 1].new.start if index + 1 < len(blocks) else len(new.keys)
            blocks[index] = _slide(block, new, floor, ceiling)
    return blocks


def _slide(block: _Block, new: _Side, floor: int, ceiling: int) -> _Block:
    """Moves an insertion that fits in several places to the one that a person would pick."""
    start, stop = block.new.start, block.new.stop
    up = down = 0
    while start + up > floor and new.keys[start + up - 1] == new.keys[stop + up - 1]:
        up -= 1
    while stop + down < ceiling and new.keys[start + down] == new.keys[stop + down]:
        down += 1

    def penalty(shift: int) -> tuple[bool, int, bool, int]:
        first = next((n for n in range(start + shift, stop + shift) if new.keys[n]), start)
        body = new.lines[first].lstrip()
        follows_code = first > 0 and bool(new.keys[first - 1])
        return body[:1] in ")]}", len(new.lines[first]) - len(body), follows_code, -shift

    shift = min(range(up, down + 1), key=penalty)
    return _Block(range(block.old.start + shift, block.old.stop + shift), range(start + shift, stop + shift))


def _really_added(old: _Side, new: _Side, block: _Block) -> Iterator[int]:
    """Yields the block's new lines, except those that only wrap old ones differently."""
    before = old.text(block.old)
    if before and before == new.text(block.new):
        return
    edges = {0, *accumulate(len(old.keys[n]) + 1 for n in block.old if old.tokens[n])}
    comparable = before and len(block.old) * len(block.new) <= _MAX_PAIRS_COMPARED
    number = block.new.start
    while number < block.new.stop:
        end = _rewrapped_until(new, number, block.new.stop, before, edges) if comparable else None
        if end is None:
            yield number
        number = end or number + 1


def _rewrapped_until(new: _Side, first: int, stop: int, before: str, edges: set[int]) -> int | None:
    if not new.tokens[first]:
        return None
    for offset in edges:
        for number in range(first, stop):
            if new.tokens[number]:
                if not before.startswith(f"{new.keys[number]} ", offset):
                    break
                offset += len(new.keys[number]) + 1
                if offset in edges:
                    return next((n for n in range(number + 1, stop) if new.tokens[n] or not new.keys[n]), stop)
    return None


def _revisions(old: _Side, new: _Side, block: _Block) -> Iterator[tuple[int, int]]:
    """Pairs each new line with the old line that it most resembles."""
    if 0 < len(block.old) * len(block.new) <= _MAX_PAIRS_COMPARED:
        choices = [old.keys[number][:300] for number in block.old]
        cutoff = 0 if len(block.old) == len(block.new) == 1 else 55
        for number in block.new:
            if match := process.extractOne(new.keys[number][:300], choices, scorer=fuzz.ratio, score_cutoff=cutoff):
                yield number, block.old[match[2]]


def _with_context(blocks: list[_Block], new: _Side) -> list[_Block]:
    """Widens the blocks by their context, and joins those that overlap."""

    def context_size(numbers: range) -> int:
        with_tokens = [distance for distance, number in enumerate(numbers, 1) if new.tokens[number]]
        return with_tokens[CONTEXT_LINES - 1] if len(with_tokens) >= CONTEXT_LINES else len(numbers)

    widened: list[_Block] = []
    for block in blocks:
        back = context_size(range(block.new.start - 1, max(-1, block.new.start - 1 - _MARGIN), -1))
        forward = context_size(range(block.new.stop, min(len(new.keys), block.new.stop + _MARGIN)))
        old_start, new_start = block.old.start - back, block.new.start - back
        if widened and new_start < widened[-1].new.stop:
            previous = widened.pop()
            old_start, new_start = previous.old.start, previous.new.start
        widened.append(_Block(range(old_start, block.old.stop + forward), range(new_start, block.new.stop + forward)))
    return widened

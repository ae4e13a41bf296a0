"""Decides which of a file's problems are new, and gives them ids that survive moving lines."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

from ctx_ls.base.text import differences, same_lines, split_lines
from ctx_ls.findings.identity import kind_of, source_of
from ctx_ls.findings.model import Problem

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub(?:\(\w+\))?|async|abstract|declare) )*"
    r"(?:def|class|func(?: \([^)]*\))?|fn|function|type|struct|enum|trait|interface|mod) (\w+)|"
    r"(?:(?:export|pub|const|static|let|var) )*(\w+)(?::[^=]+)? ="
)


def on_changed_lines(problems: Sequence[Problem], lines: Sequence[str], committed: str | None) -> list[bool]:
    if committed is None:
        return [True] * len(problems)
    changed = _changed_lines(committed, tuple(lines))
    # An error may span a whole function; a formatter's finding is about every line that it spans.
    spans = (range(each.line, (each.end_line if each.category == "formatting" else each.line) + 1) for each in problems)
    return [not changed.isdisjoint(span) for span in spans]


@lru_cache(8)
def _changed_lines(committed: str, lines: tuple[str, ...]) -> frozenset[int]:
    return frozenset(number + 1 for _, now in differences(split_lines(committed), lines) for number in now)


def redefined(committed: str, now: str) -> set[str]:
    """Returns the names whose definitions begin on a changed line."""
    old, new = split_lines(committed), split_lines(now)
    lines = []
    for removed, added in differences(old, new):
        lines += [old[number] for number in removed] + [new[number] for number in added]
    return {found[1] or found[2] for line in lines if (found := _DEFINITION.match(line))}


def is_about(problem: Problem, lines: Sequence[str], names: set[str]) -> bool:
    """Says whether the problem is an error about one of these names, by its line and its message."""
    on_line = names.intersection(re.findall(r"\w+", "".join(lines[problem.line - 1 : problem.line])))
    if problem.severity != "error" or not on_line:
        return False
    return not on_line.isdisjoint(re.findall(r"\w+", problem.message)) or "argument" in problem.message.lower()


def are_new(
    problems: Sequence[Problem], lines: Sequence[str], committed: Sequence[Problem], committed_lines: Sequence[str]
) -> list[bool]:
    """Matches each committed problem with at most one current one: in place, moved, or on an edited line."""
    if {*map(kind_of, committed)}.isdisjoint(map(kind_of, problems)):
        return [True] * len(problems)
    same = same_lines(committed_lines, lines)
    kept = set(same.values())
    # Changed lines that lie between the same two unchanged ones have the same count of unchanged lines above.
    hunk = list(accumulate(line in same for line in range(len(lines) + 1)))
    old_hunk = list(accumulate(line in kept for line in range(len(committed_lines) + 1)))
    Key = Callable[[Problem], object]
    passes: list[tuple[Key, Key]] = [
        (lambda now: same.get(now.line - 1), lambda old: old.line - 1),
        (lambda now: source_of(now, lines), lambda old: source_of(old, committed_lines)),
        # Another secret in the place of an old one is a new one.
        (lambda now: None if now.code == "secret" else hunk[now.line - 1], lambda old: old_hunk[old.line - 1]),
    ]
    new = [True] * len(problems)
    unmatched = list(committed)
    for key_now, key_then in passes:
        pool: dict[object, list[Problem]] = defaultdict(list)
        for old in unmatched:
            pool[kind_of(old), key_then(old)].append(old)
        for index, problem in enumerate(problems):
            if new[index] and (matches := pool.get((kind_of(problem), key_now(problem)))):
                matches.pop()
                new[index] = False
        unmatched = [old for matches in pool.values() for old in matches]
    return new

"""Says which of the team's constraints bind a path, and which of them a proposed text would break."""

from collections.abc import Collection

from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.notebooks import Checkable
from ctx_ls.findings.running.novelty import are_new
from ctx_ls.knowledge.constraints import Constraint, Constraints


def rules_for(
    constraints: Constraints, paths: Collection[str], *, inactive_too: bool = False
) -> list[tuple[str, Constraint]]:
    """Returns the constraints that bind one of the paths, each with its kind. Without paths, all are returned."""
    return [
        (kind, each)
        for kind, each in constraints.rulebook.entries
        if (inactive_too or each.current_status == "active") and (not paths or any(map(each.binds, paths)))
    ]


def violations(
    checker: ConstraintChecker, path: str, old: str, new: str, always_new: Collection[str] = ()
) -> list[tuple[Reported, bool]]:
    """Returns each violation in the `new` text, and whether the `old` text lacks it.

    `always_new` holds the ids of constraints, such as a freeze, that every further change breaks anew.
    """
    before, after = Checkable(path, old), Checkable(path, new)
    found = after.check(checker)
    known = [each.problem for each in before.check(checker) if each.problem.code not in always_new] if found else []
    flags = are_new([each.problem for each in found], after.lines, known, before.lines)
    return [(Reported(*after.placed(*each)), is_new) for each, is_new in zip(found, flags, strict=True)]

"""Reports violations of the team's constraints."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate

from ctx_ls.base.text import differences, one_line, split_lines
from ctx_ls.base.user_regexes import find_all
from ctx_ls.findings.checkers.base import Checker, CheckerFailed, Reported, limited
from ctx_ls.findings.checkers.waivers import unless_waived, waiver_in, with_hint
from ctx_ls.findings.model import Fix, Point, Problem, Replacement
from ctx_ls.findings.spans import Start, character_at, problem_at
from ctx_ls.knowledge.constraints import Constraint, Forbidden
from ctx_ls.knowledge.decisions.record import Decision
from ctx_ls.store.layout import CONTEXT
from ctx_ls.syntax.imports import ImportedModule, imported_modules, module_path
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.magics import program_of
from ctx_ls.syntax.notebooks import Notebook, is_sketch, notebook_in
from ctx_ls.syntax.patterns import LANGUAGES, Match, Searchable, canonical, pattern_language, reads

_WAIVER = re.compile(r"\bctx[-:].*", re.I)


class _Source:
    def __init__(self, path: str, text: str, notebook: Notebook | None = None) -> None:
        self.path = path
        self.notebook = notebook
        self.lines = split_lines(program_of(notebook).as_typed if notebook else text)
        self.text = "".join(f"{line}\n" for line in self.lines)
        self._parsed = program_of(notebook).text if notebook else self.text
        self._grammar = notebook.language if notebook else language_of(path, self.text)
        language = canonical(notebook.language) if notebook else pattern_language(path, self.text)
        self._language = language if language in LANGUAGES else None

    @cached_property
    def _searchable(self) -> Searchable:
        return Searchable(self._parsed, self._language or "")

    def matches(self, forbidden: Forbidden) -> Iterator[Match]:
        if forbidden.language and not reads(forbidden.language, self._language or ""):
            return
        if forbidden.pattern and self._language:
            yield from self._searchable.matches(forbidden.pattern, forbidden.fix)
        elif forbidden.module:
            yield from self._imports(module_path(forbidden.module.strip()))
        elif forbidden.regex:
            for found in find_all(forbidden.regex, self.text, re.M):
                if found[0]:
                    fix = None if forbidden.fix is None else found.expand(forbidden.fix)
                    yield Match(self._point(found.start()), self._point(found.end()), fix)

    @cached_property
    def _imported(self) -> list[ImportedModule]:
        return list(imported_modules(self._grammar or "", self.path, self._parsed))

    def _imports(self, module: str) -> Iterator[Match]:
        # A relative import takes some parts of its name from the file's path.
        if not all(part in self._parsed or part in self.path for part in module.split("/")):
            return
        for names, *ends in self._imported:
            if any(f"{name}/".startswith(f"{module}/") for name in names):
                start, end = ((row, character_at(self.lines[row], byte, "utf-8")) for row, byte in ends)
                yield Match(start, end, None)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _point(self, offset: int) -> Point:
        row = bisect_right(self._starts, offset) - 1
        return row, offset - self._starts[row]


class ConstraintChecker(Checker):
    name = "constraints"

    def handles(self, path: str, language: str | None) -> bool:
        return bool(self.context.constraints.stamp()) and not path.startswith(f"{CONTEXT}/")

    @cached_property
    def _decision_named(self) -> Callable[[str], Decision | None]:
        return self.context.decisions.finder()

    def _governing(self, path: str) -> list[Constraint]:
        self.degraded = next(iter(self.context.constraints.rulebook.messages(warnings=False)), None)
        return self.context.constraints.governing(path)

    def check(self, path: str, text: str) -> list[Reported]:
        return self._check(_Source(path, text))

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        return self._check(_Source(path, notebook.text, notebook))

    def _check(self, source: _Source) -> list[Reported]:
        found = []
        for constraint in self._governing(source.path):
            try:
                matches = {match[:2]: match for each in constraint.forbid for match in source.matches(each)}
            except TimeoutError:
                raise CheckerFailed(f"The regular expression of {constraint.id} is too slow; simplify it.") from None
            if matches:
                reports = [self._violation(constraint, source.lines, match) for match in matches.values()]
                found += unless_waived(reports, source.lines)
            found += self._check_freeze(constraint, source) if constraint.freeze else []
        return limited(self.name, found)

    def check_unreadable(self, path: str) -> list[Reported]:
        frozen = [self._frozen(each, [], 0) for each in self._governing(path) if each.freeze]
        return [] if frozen and self.context.is_merged(path, None) else frozen

    def _check_freeze(self, constraint: Constraint, source: _Source) -> list[Reported]:
        has_moved = self.context.committed_name(source.path) != source.path
        committed = None if has_moved else self.context.committed(source.path)
        old, lines = split_lines(committed or ""), source.lines
        is_same, in_file = committed is not None, split_lines(source.notebook.text) if source.notebook else lines
        if notebook := source.notebook:
            # Outputs are frozen too, but an editor's cells come without them.
            is_same &= is_sketch(notebook.text) or old == in_file
            former = notebook_in(source.path, committed or "")
            old, lines = former.source_lines if former else [], notebook.source_lines
        changes = differences(old, lines)
        if (is_same and not changes) or self.context.is_merged(source.path, in_file):
            return []
        # A waiver covers the change that it comes with, and no later one.
        changed_lines = (lines[number] for _, now in changes for number in now)
        written = (waiver[0] for line in changed_lines if (waiver := _WAIVER.search(line)))
        before = "".join(f"{line}\n" for line in old)
        waived = waiver_in((each for each in written if f"{each}\n" not in before), constraint.id)
        report = self._frozen(constraint, lines, changes[0][1].start if changes else 0)
        return [] if waived else [report if waived is None else with_hint(report)]

    def _frozen(self, constraint: Constraint, lines: list[str], number: int) -> Reported:
        until = f" until {constraint.expires}" if constraint.expires else ""
        message = f"This file is frozen{until}. {constraint.rule}".strip()
        return Reported(self._problem(constraint, message, lines, (number, None), None))

    def _violation(self, constraint: Constraint, lines: list[str], match: Match) -> Reported:
        message = constraint.rule or f"Forbidden by {constraint.id}"
        problem = self._problem(constraint, message, lines, match.start, match.end)
        if match.replacement is None:
            return Reported(problem)
        title = f"Replace with `{one_line(match.replacement, 60)}`" if match.replacement else "Remove it"
        # The fix is unsafe, as the replacement may need an import.
        return Reported(problem, Fix(title, [Replacement(match.start, match.end, match.replacement)], safe=False))

    def _problem(
        self, constraint: Constraint, message: str, lines: list[str], start: Start, end: Point | None
    ) -> Problem:
        decision = self._decision_named(constraint.decision) if constraint.decision else None
        examples = "; ".join(constraint.violation_examples)
        return problem_at(
            lines,
            start,
            end,
            code=constraint.id,
            message=one_line(message, 400) + (f" ({constraint.decision})" if constraint.decision else ""),
            detail=one_line(f"For example: {examples}", 400) if examples else None,
            severity=constraint.severity,
            category="constraint",
            blocking=constraint.severity == "error",
            documentation_url=(self.root / decision.path).as_uri() if decision else None,
        )

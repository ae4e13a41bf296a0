"""Turns the diagnostics that other language servers show in an editor into problems."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ctx_ls.base.text import one_line, split_lines
from ctx_ls.findings.checkers import clippy, eslint, ruff, tsc
from ctx_ls.findings.model import Point, Problem
from ctx_ls.findings.running.line_tracking import line_hashes
from ctx_ls.findings.spans import BLOCKING_CATEGORIES, problem_at

_MAX_PER_FILE = 200
_UNDEFINED = {
    *clippy.UNDEFINED,
    *eslint.UNDEFINED,
    *tsc.UNDEFINED,
    *("reportUndefinedVariable", "unresolved-reference", "name-defined", "UndeclaredName"),
}
_UNUSED_IMPORT = ("reportUnusedImport", "unused_imports", "UnusedImport")
_SYNTAX = re.compile(r"(?:invalid-syntax|syntax-error|TS1[01]\d\d)")
_TYPESCRIPT = ("ts", "typescript", "tsserver")
_PYRIGHT = ("pyright", "basedpyright", "pylance")
_LINTERS = ("eslint", "pylint", "flake8", "pycodestyle", "clippy", "shellcheck", "biome", "oxc", "rubocop", "stylelint")


class Diagnostic(NamedTuple):
    """The end is excluded. The severity is LSP's: 1 is an error, 4 a hint."""

    source: str
    code: str
    message: str
    start: Point
    end: Point
    severity: int
    is_unnecessary: bool
    url: str | None
    given_line: int
    """The line as it was sent, even past the end of the text."""


@dataclass(eq=False)
class ServerDiagnostics:
    """One server's diagnostics for one file, with the text that their positions refer to."""

    source: str
    diagnostics: list[Diagnostic]
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def line_hashes(self) -> bytes:
        return line_hashes(self.text)

    @cached_property
    def shown(self) -> list[Problem]:
        return [_problem(self.source, each, self.lines) for each in self.diagnostics]

    @property
    def problems(self) -> list[Problem]:
        """Leaves out hints, which mostly annotate an error or grey out code."""
        return [problem for problem, each in zip(self.shown, self.diagnostics, strict=True) if each.severity < 4]

    def is_repeated_by(self, other: "ServerDiagnostics") -> bool:
        """An editor repeats a server's last diagnostics until new ones come, even if the lines have moved."""
        before, after = ([(each.given_line, each.message) for each in one.diagnostics] for one in (self, other))
        return (
            before == after
            and len(self.lines) != len(other.lines)
            and any(self.lines[line : line + 1] != other.lines[line : line + 1] for line, _ in before)
        )


def by_server(
    diagnostics: Iterable[Diagnostic], text: str, earlier: Iterable[ServerDiagnostics]
) -> list[ServerDiagnostics]:
    by_source: dict[str, list[Diagnostic]] = {}
    worst_first = sorted(diagnostics, key=lambda each: (each.severity, each.given_line, each.message))
    for diagnostic in worst_first[:_MAX_PER_FILE]:
        source = re.sub(r"[^\w.-]+", "-", one_line(diagnostic.source, 40).lower()).strip("-") or "editor"
        by_source.setdefault("tsserver" if source in _TYPESCRIPT else source, []).append(diagnostic)
    before = {each.source: each for each in earlier}
    fresh = (ServerDiagnostics(source, listed, text) for source, listed in by_source.items())
    return [old if (old := before.get(new.source)) and old.is_repeated_by(new) else new for new in fresh]


def _problem(source: str, given: Diagnostic, lines: list[str]) -> Problem:
    message, _, detail = given.message.strip().partition("\n")
    code = one_line(f"TS{given.code}" if source == "tsserver" and given.code.isdigit() else given.code, 80)
    category = _category(source, code, given)
    is_error = category in (*BLOCKING_CATEGORIES, "type_error")
    severity = "error" if is_error else "warning" if given.severity < 3 else "info"
    return problem_at(
        lines,
        given.start,
        given.end,
        code=code or "error",
        message=message.strip(),
        detail=" ".join(detail.split()) or None,
        severity=ruff.SEVERITIES.get(category, severity),
        category=category,
        documentation_url=given.url if given.url and given.url.startswith("https://") else None,
    )


def _category(source: str, code: str, given: Diagnostic) -> str:
    if source == "ruff":
        return ruff.category_of(code or "invalid-syntax")
    if code in _UNDEFINED:
        return "undefined_name"
    if code in _UNUSED_IMPORT:
        return "unused_import"
    if given.is_unnecessary or code in tsc.UNUSED:
        return "unused_variable"
    if given.severity > 1:
        return "lint"
    # Pyright names a rule for all but its parser's errors, and gopls calls its parser "syntax".
    if _SYNTAX.fullmatch(code) or source == "syntax" or (source in _PYRIGHT and not code):
        return "syntax_error"
    return "lint" if source in _LINTERS else "type_error"

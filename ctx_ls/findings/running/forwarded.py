"""What other language servers show in an editor, as findings."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from ctx_ls.base.text import one_line, split_lines
from ctx_ls.findings.checkers import clippy, eslint, ruff, tsc
from ctx_ls.findings.model import Problem, Severity
from ctx_ls.findings.running.line_tracking import line_hashes
from ctx_ls.findings.spans import span

MAX_FORWARDED = 200
"""For each file."""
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
    """Lines and characters count from 0, and the end is excluded. Severity is LSP's: 1 is an error, 4 a hint."""

    source: str
    code: str
    message: str
    start: tuple[int, int]
    end: tuple[int, int]
    severity: int
    is_unnecessary: bool
    url: str | None
    given_line: int
    """As it was sent, even past the end of the text."""


class ServerDiagnostics:
    """One server's list for one file, with the text that its positions refer to."""

    def __init__(self, source: str, diagnostics: list[Diagnostic], text: str) -> None:
        self.source = source
        self.diagnostics = diagnostics
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def marks(self) -> bytes:
        return line_hashes(self.text)

    @cached_property
    def shown(self) -> list[Problem]:
        return [_problem(self.source, each, self.lines) for each in self.diagnostics]

    @property
    def problems(self) -> list[Problem]:
        """Without hints: most are footnotes to an error, or greyed-out code."""
        return [problem for problem, told in zip(self.shown, self.diagnostics, strict=True) if told.severity < 4]

    def is_repeated_by(self, other: "ServerDiagnostics") -> bool:
        """An editor lists a server's last word until the next one, however far the lines have moved since."""
        said, again = ([(each.given_line, each.message) for each in told.diagnostics] for told in (self, other))
        return (
            said == again
            and len(self.lines) != len(other.lines)
            and any(self.lines[line : line + 1] != other.lines[line : line + 1] for line, _ in said)
        )


def by_server(
    diagnostics: Iterable[Diagnostic], text: str, earlier: Iterable[ServerDiagnostics]
) -> list[ServerDiagnostics]:
    by_source: dict[str, list[Diagnostic]] = {}
    gravest_first = sorted(diagnostics, key=lambda each: (each.severity, each.given_line, each.message))
    for diagnostic in gravest_first[:MAX_FORWARDED]:
        source = re.sub(r"[^\w.-]+", "-", one_line(diagnostic.source, 40).lower()).strip("-") or "editor"
        by_source.setdefault("tsserver" if source in _TYPESCRIPT else source, []).append(diagnostic)
    before = {each.source: each for each in earlier}
    fresh = (ServerDiagnostics(source, listed, text) for source, listed in by_source.items())
    return [old if (old := before.get(new.source)) and old.is_repeated_by(new) else new for new in fresh]


def _problem(source: str, told: Diagnostic, lines: list[str]) -> Problem:
    message, _, detail = told.message.strip().partition("\n")
    code = one_line(f"TS{told.code}" if source == "tsserver" and told.code.isdigit() else told.code, 80)
    category = _category(source, code, told)
    blocking = category in ("syntax_error", "undefined_name")
    severity: Severity = "error" if blocking or category == "type_error" else "warning" if told.severity < 3 else "info"
    where: dict[str, Any] = span(lines, told.start, told.end, "characters")
    return Problem(
        **where,
        code=code or "error",
        message=message.strip(),
        detail=" ".join(detail.split()) or None,
        severity=ruff.SEVERITIES.get(category, severity),
        category=category,
        blocking=blocking,
        documentation_url=told.url if told.url and told.url.startswith("https://") else None,
    )


def _category(source: str, code: str, told: Diagnostic) -> str:
    if source == "ruff":
        return ruff.category_of(code or "invalid-syntax")
    if code in _UNDEFINED:
        return "undefined_name"
    if code in _UNUSED_IMPORT:
        return "unused_import"
    if told.is_unnecessary or code in tsc.UNUSED:
        return "unused_variable"
    if told.severity > 1:
        return "lint"
    # Pyright names a rule for all but its parser's errors, and gopls calls its parser "syntax".
    if _SYNTAX.fullmatch(code) or source == "syntax" or (source in _PYRIGHT and not code):
        return "syntax_error"
    return "lint" if source in _LINTERS else "type_error"

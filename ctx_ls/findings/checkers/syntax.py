"""Reports the syntax errors that tree-sitter finds."""

from ctx_ls.findings.checkers.base import Checker, Reported
from ctx_ls.findings.model import Problem
from ctx_ls.syntax.errors import syntax_faults
from ctx_ls.syntax.languages import language_of


class Syntax(Checker):
    name = "syntax"

    def handles(self, path: str, language: str | None) -> bool:
        # ruff has a complete parser for Python.
        return language not in (None, "python")

    def check(self, path: str, text: str) -> list[Reported]:
        language = language_of(path, text)
        return [
            Reported(
                Problem(
                    code="syntax-error",
                    message=fault.message,
                    line=fault.line,
                    column=fault.column,
                    end_line=fault.line,
                    end_column=fault.end_column,
                    severity="error",
                    category="syntax_error",
                    blocking=True,
                )
            )
            for fault in (syntax_faults(language, text) if language else [])
        ]

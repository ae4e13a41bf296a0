"""The checkers: one file for each tool, and one line here."""

from ctx_ls.findings.checkers.base import Checker
from ctx_ls.findings.checkers.ruff import Ruff
from ctx_ls.findings.checkers.syntax import Syntax

CHECKERS: tuple[type[Checker], ...] = (Ruff, Syntax)

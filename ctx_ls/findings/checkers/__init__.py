"""Lists the built-in checkers.

To add one, subclass `Checker` or `SlowChecker` (see `base.py`) in a new file, run its tool with `programs.py`,
and list it below. `shellcheck.py` and `pyright.py` are short examples.
"""

from ctx_ls.findings.checkers.base import Checker, SlowChecker
from ctx_ls.findings.checkers.clippy import Clippy
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.checkers.decisions import DecisionChecker
from ctx_ls.findings.checkers.eslint import ESLint
from ctx_ls.findings.checkers.go import Gofmt, GoVet
from ctx_ls.findings.checkers.mypy import Mypy
from ctx_ls.findings.checkers.own_files import OwnFiles
from ctx_ls.findings.checkers.prettier import Prettier
from ctx_ls.findings.checkers.pyright import Pyright
from ctx_ls.findings.checkers.pytest import Pytest
from ctx_ls.findings.checkers.ruff import Ruff, RuffFormat
from ctx_ls.findings.checkers.secrets import Secrets
from ctx_ls.findings.checkers.shellcheck import ShellCheck
from ctx_ls.findings.checkers.syntax import Syntax
from ctx_ls.findings.checkers.tsc import Tsc

# Formatters come after linters, whose fixes they may tidy.
CHECKERS: tuple[type[Checker], ...] = (
    Ruff,
    Syntax,
    ShellCheck,
    Secrets,
    ConstraintChecker,
    DecisionChecker,
    OwnFiles,
    RuffFormat,
    Gofmt,
)
SLOW_CHECKERS: tuple[type[SlowChecker], ...] = (Mypy, Pyright, ESLint, Tsc, Prettier, GoVet, Clippy, Pytest)

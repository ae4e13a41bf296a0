"""ruff's formatter, for projects whose configuration says that they use it."""

import re

from ctx_ls.base.text import decode
from ctx_ls.findings.checkers.base import Checker, Marks, Reported
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.ruff import Misconfigured, Ruff, run_ruff

# TOML spells a table in three ways, and pyproject-fmt chooses the dotted one.
_AS_KEY = r"^format *(?:\.|= *\{)"
_MARKS: Marks = {
    "pyproject.toml": re.compile(rf"(?m)\[tool\.ruff\.format\]|\[tool\.ruff\].*\n(?:(?!\[).*\n)*?{_AS_KEY}"),
    **dict.fromkeys(("ruff.toml", ".ruff.toml"), re.compile(rf"(?m)\[format\]|{_AS_KEY}")),
    ".pre-commit-config.yaml": "ruff-format",
}


class RuffFormat(Checker):
    name = "ruff-format"
    is_formatter = True
    configuration_files = (*Ruff.configuration_files, ".pre-commit-config.yaml")

    def handles(self, path: str, language: str | None) -> bool:
        return language == "python" and self.configured_in(path, _MARKS) is not None

    def check(self, path: str, text: str) -> list[Reported]:
        return unformatted("ruff format", text, self.fix_all(path, text))

    def fix_all(self, path: str, text: str) -> str:
        try:
            return decode(run_ruff(self.root, "format", [f"--stdin-filename={self.root / path}"], text))
        except Misconfigured:
            return text  # a syntax error or a broken configuration, which the linter reports

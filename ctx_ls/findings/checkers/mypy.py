"""The project's mypy."""

import re
from collections.abc import Sequence

from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.crowding import limited_run
from ctx_ls.findings.checkers.programs import batches, failure, run_program
from ctx_ls.findings.spans import Collector
from ctx_ls.text import decode, digest

_MARKS = {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": "[tool.mypy", "setup.cfg": "[mypy"}
_NAMES_ITS_FILES = re.compile(r"(?ms)^\[(?:tool\.)?mypy\]\s*$(?:(?!^\[).)*?^(?:files|packages|modules)\s*=")
_LINE = re.compile(r"(?m)^(.+?):(\d+)(?::(\d+))?(?::(\d+):(\d+))?: error: (.*?)(?:  \[([\w-]+)\])?\r?$")
# These override whatever the project sets for people to read.
_OUTPUT = ("--show-column-numbers", "--show-error-end", "--show-error-codes", "--no-pretty", "--no-color-output")


class Mypy(SlowChecker):
    name = "mypy"
    program = "mypy"
    configuration_files = tuple(_MARKS)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKS) if language == "python" and path.endswith((".py", ".pyi")) else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        is_whole = any(_NAMES_ITS_FILES.search(self.text(f"{unit}/{name}")) for name in _MARKS)
        related = [] if is_whole or len(paths) > 20 else [each for path in paths for each in self.around.related(path)]
        paths = [path for path in dict.fromkeys([*paths, *related]) if (self.root / path).is_file()]
        found = Collector(self.root, unit, self.text)
        for files in [[]] if is_whole else batches(self, paths):
            self._check(unit, files, found)
        return limited_run(self.name, [unit] if is_whole else paths, found.found)

    def _check(self, unit: str, files: list[str], found: Collector) -> None:
        cache = self.around.layout.cache() / f"mypy-{digest(unit)}"
        result = run_program(self, ["mypy", *_OUTPUT, f"--cache-dir={cache}", *files], unit, fine=(0, 1, 2))
        output = decode(result.stdout)
        if "Duplicate module named" in output and len(files) > 1:
            # Two scripts of one name cannot be checked together.
            for half in (files[::2], files[1::2]):
                self._check(unit, half, found)
            return
        errors = _LINE.findall(output)
        if result.returncode and not (errors and (result.returncode == 1 or errors[0][-1] == "syntax")):
            raise failure(self, result)
        for name, line, column, end_line, end_column, message, code in errors:
            if path := found.relative(name):
                problem = found.problem(
                    path,
                    (int(line) - 1, int(column) - 1 if column else None),
                    (int(end_line) - 1, int(end_column)) if end_line else None,
                    "utf-8",
                    code=code or "error",
                    message=message,
                    severity="warning" if code in ("unused-ignore", "import-untyped") else "error",
                    category="type_error",
                )
                if Reported(problem) not in found.found[path][-50:]:
                    found.found[path].append(Reported(problem))

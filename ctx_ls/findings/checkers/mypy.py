"""Runs the project's mypy."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ctx_ls.base.text import decode, digest
from ctx_ls.findings.checkers.base import Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.programs import batches, failure, run_program
from ctx_ls.findings.checkers.tool_settings import listed, section

_MARKERS = {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": "[tool.mypy", "setup.cfg": "[mypy"}
_SECTIONS = dict.fromkeys(_MARKERS, "mypy") | {"pyproject.toml": "tool.mypy"}
_LINE = re.compile(r"(?m)^(.+?):(\d+)(?::(\d+))?(?::(\d+):(\d+))?: error: (.*?)(?:  \[([\w-]+)\])?\r?$")
# These override the project's output settings.
_OUTPUT = ("--show-column-numbers", "--show-error-end", "--show-error-codes", "--no-pretty", "--no-color-output")


class Mypy(SlowChecker):
    name = "mypy"
    program = "mypy"
    configuration_files = tuple(_MARKERS)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKERS) if language == "python" and path.endswith((".py", ".pyi")) else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        settings = section(self, unit, _SECTIONS)
        is_whole = any(map(settings.get, ("files", "packages", "modules")))
        related = [] if is_whole or len(paths) > 20 else [each for path in paths for each in self.context.related(path)]
        paths = self.existing(dict.fromkeys([*paths, *related]))
        found = RunCollector(self, unit)
        # mypy checks a file that it is given by name, even one that `mypy .` would leave out.
        wanted = [path for path in paths if not _is_excluded(path, unit, listed(settings.get("exclude")))]
        for files in [[]] if is_whole else batches(self, wanted):
            self._check(unit, files, found)
        return found.finish([unit] if is_whole else paths)

    def _check(self, unit: str, files: list[str], found: RunCollector) -> None:
        cache = self.context.layout.cache() / f"mypy-{digest(unit)}"
        command = ["mypy", *_OUTPUT, f"--cache-dir={cache}", *files]
        result = run_program(self, command, unit, ok_statuses=(0, 1, 2), optional_flag="--show-error-end")
        output = decode(result.stdout)
        if "Duplicate module named" in output and len(files) > 1:
            # Two scripts of one name cannot be checked together.
            for half in (files[::2], files[1::2]):
                self._check(unit, half, found)
            return
        errors = _LINE.findall(output)
        is_explained = errors and (result.returncode in (0, 1) or self._is_checked(errors[0][0], files, found))
        if result.returncode and (not is_explained or b"INTERNAL ERROR" in result.stdout + result.stderr):
            raise failure(self, result)
        for name, line, column, end_line, end_column, message, code in errors:
            if path := found.relative(name):
                has_column = column and self._is_reliable(path, int(line), int(column), found)
                has_end = has_column and end_line and self._is_reliable(path, int(end_line), int(end_column), found)
                problem = found.problem(
                    path,
                    (int(line) - 1, int(column) - 1 if has_column else None),
                    (int(end_line) - 1, int(end_column)) if has_end else None,
                    code=code or "error",
                    message=message,
                    severity="warning" if code in ("unused-ignore", "import-untyped") else "error",
                    category="type_error",
                )
                found.add_once(path, problem, among_last=50)

    def _is_checked(self, name: str, files: list[str], found: RunCollector) -> bool:
        """If the error that stopped mypy is in a file that is not shown, the others would seem clean."""
        if (path := found.relative(name)) is None or not path.endswith((".py", ".pyi")):
            return False
        return str(self.root / path) in files if files else "site-packages/" not in path

    def _is_reliable(self, path: str, line: int, column: int, found: RunCollector) -> bool:
        """mypy's two parsers count columns differently after non-ASCII text, and it does not say which ran."""
        before = "".join(found.lines(path)[line - 1 : line])[: column + 1]
        return before.isascii() and not self.bom_columns(path, line - 1, "utf-8")


def _is_excluded(path: str, unit: str, patterns: list[str]) -> bool:
    if not PurePosixPath(path).is_relative_to(unit):
        return False
    inner = PurePosixPath(path).relative_to(unit)
    names = [str(inner), *(f"{folder}/" for folder in inner.parents[:-1])]
    with suppress(re.error):
        return any(re.search(pattern, name) for pattern in patterns for name in names)
    return False

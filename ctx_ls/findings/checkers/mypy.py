"""The project's mypy."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ctx_ls.base.text import decode, digest
from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.limits import limited_run
from ctx_ls.findings.checkers.programs import batches, failure, run_program
from ctx_ls.findings.checkers.python_config import listed, section
from ctx_ls.findings.spans import Collector

_MARKS = {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": "[tool.mypy", "setup.cfg": "[mypy"}
_SECTIONS = dict.fromkeys(_MARKS, "mypy") | {"pyproject.toml": "tool.mypy"}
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
        settings = section(self, unit, _SECTIONS)
        is_whole = any(map(settings.get, ("files", "packages", "modules")))
        related = [] if is_whole or len(paths) > 20 else [each for path in paths for each in self.context.related(path)]
        paths = [path for path in dict.fromkeys([*paths, *related]) if (self.root / path).is_file()]
        found = Collector(self.root, unit, self.text)
        # mypy checks a file that it is given by name, even one that `mypy .` would leave out.
        wanted = [path for path in paths if not _is_excluded(path, unit, listed(settings.get("exclude")))]
        for files in [[]] if is_whole else batches(self, wanted):
            self._check(unit, files, found)
        return limited_run(self.name, [unit] if is_whole else paths, found.found)

    def _check(self, unit: str, files: list[str], found: Collector) -> None:
        cache = self.context.layout.cache() / f"mypy-{digest(unit)}"
        command = ["mypy", *_OUTPUT, f"--cache-dir={cache}", *files]
        result = run_program(self, command, unit, fine=(0, 1, 2), newer="--show-error-end")
        output = decode(result.stdout)
        if "Duplicate module named" in output and len(files) > 1:
            # Two scripts of one name cannot be checked together.
            for half in (files[::2], files[1::2]):
                self._check(unit, half, found)
            return
        errors = _LINE.findall(output)
        if result.returncode and not (errors and (result.returncode == 1 or self._is_ours(errors[0][0], files, found))):
            raise failure(self, result)
        for name, line, column, end_line, end_column, message, code in errors:
            if path := found.relative(name):
                is_sure = column and self._is_plain(path, int(line), int(column), found)
                problem = found.problem(
                    path,
                    (int(line) - 1, int(column) - 1 if is_sure else None),
                    (int(end_line) - 1, int(end_column))
                    if is_sure and end_line and self._is_plain(path, int(end_line), int(end_column), found)
                    else None,
                    code=code or "error",
                    message=message,
                    severity="warning" if code in ("unused-ignore", "import-untyped") else "error",
                    category="type_error",
                )
                if Reported(problem) not in found.found[path][-50:]:
                    found.found[path].append(Reported(problem))

    def _is_ours(self, name: str, files: list[str], found: Collector) -> bool:
        """Of a file whose fault stopped mypy. If that is not shown, the others would pass for clean."""
        if (path := found.relative(name)) is None or not path.endswith((".py", ".pyi")):
            return False
        return str(self.root / path) in files if files else "site-packages/" not in path

    def _is_plain(self, path: str, line: int, column: int, found: Collector) -> bool:
        """Past a character beyond ASCII, mypy's two parsers count columns differently, and neither says which ran."""
        before = "".join(found.lines(path)[line - 1 : line])[: column + 1]
        return before.isascii() and not (line == 1 and self.has_byte_order_mark(path))


def _is_excluded(path: str, unit: str, patterns: list[str]) -> bool:
    if not PurePosixPath(path).is_relative_to(unit):
        return False
    inner = PurePosixPath(path).relative_to(unit)
    names = [str(inner), *(f"{folder}/" for folder in inner.parents[:-1])]
    with suppress(re.error):
        return any(re.search(pattern, name) for pattern in patterns for name in names)
    return False

"""Runs the tests related to a saved file, if the settings ask for it."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ctx_ls.findings.checkers.base import Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.programs import failure, parsing_output, run_program
from ctx_ls.findings.checkers.tool_settings import listed, section
from ctx_ls.findings.formats import read_report

_MARKERS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), ""),
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_SECTIONS = dict.fromkeys(_MARKERS, "pytest") | {"pyproject.toml": "tool.pytest", "setup.cfg": "tool:pytest"}
_NO_TESTS = 5


class Pytest(SlowChecker):
    name = "pytest"
    program = "pytest"
    configuration_files = (*_MARKERS, "conftest.py")
    presumes_new = True

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKERS) if self.is_asked_for and path.endswith(".py") else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        settings = section(self, unit, _SECTIONS)
        patterns = _words(settings, "python_files") or ["test_*.py", "*_test.py"]

        def is_test(path: str) -> bool:
            return any(map(PurePosixPath(path).match, patterns))

        sources = [path for path in paths if not is_test(path)]
        near = [*paths, *(each for path in sources[:50] for each in self.context.related(path))]
        tests = self.existing(filter(is_test, dict.fromkeys(near)))
        found = RunCollector(self, unit)
        if not tests:
            return Run([], {})
        with tempfile.TemporaryDirectory(prefix="ctx-ls-") as scratch:
            junit, coverage = Path(scratch, "junit.xml"), Path(scratch, "coverage.xml")
            options = ["-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors", f"--junitxml={junit}"]
            options += ["-o", "junit_family=xunit1", "-o", f"cache_dir={scratch}", f"--rootdir={self.root / unit}"]
            if any(word.startswith("--cov") for word in _words(settings, "addopts")):
                options += [f"--cov-report=xml:{coverage}", "--cov-fail-under=0"]
            env = {"PYTHONDONTWRITEBYTECODE": "1", "COVERAGE_FILE": str(Path(scratch, "coverage"))}
            # pytest refuses a `[` anywhere in a path, so the folders above the project stay out of it.
            names = [os.path.join(".", os.path.relpath(self.root / path, self.root / unit)) for path in tests]
            command = ["pytest", *options, *names]
            result = run_program(self, command, unit, env=env, ok_statuses=(0, 1, _NO_TESTS))
            if not junit.exists():
                raise failure(self, result)
            with parsing_output(self, result):
                for file in filter(Path.exists, (junit, coverage)):
                    for entry in read_report(file.read_bytes(), found).entries:
                        found.add(entry.path, entry.problem)
        return Run([*tests, *sources], found.reports)


def _words(settings: dict[str, Any], name: str) -> list[str]:
    inner = settings.get("ini_options")
    return " ".join(listed((inner if isinstance(inner, dict) else settings).get(name))).split()

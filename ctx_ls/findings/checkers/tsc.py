"""The project's TypeScript compiler."""

import re
from collections.abc import Sequence

from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.crowding import limited_run
from ctx_ls.findings.checkers.programs import failure, run_program
from ctx_ls.findings.spans import Collector
from ctx_ls.text import decode, digest

_LINE = re.compile(r"(?m)^(.+?)\((\d+),(\d+)\): error (TS\d+): (.*?)\r?$((?:\n +.*)*)")
UNDEFINED = ("TS2304", "TS2552")
UNUSED = ("TS6133", "TS6192", "TS6196", "TS6198")
_REFERENCE = re.compile(r'"path"\s*:\s*"([^"]+)"')


class Tsc(SlowChecker):
    name = "tsc"
    program = "tsc"
    configuration_files = ("tsconfig.json",)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, {"tsconfig.json": ""}) if language in ("typescript", "tsx") else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found, configuration = Collector(self.root, unit, self.text), self.text(f"{unit}/tsconfig.json")
        # A configuration that lists no files only points at those that do, and would pass anything.
        is_index = re.search(r'"files"\s*:\s*\[\s*\]', configuration) and '"include"' not in configuration
        for project in _REFERENCE.findall(configuration) if is_index else ["tsconfig.json"]:
            state = self.around.layout.cache() / f"tsc-{digest(unit, project)}.tsbuildinfo"
            options = ["--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", str(state)]
            result = run_program(self, ["tsc", "--project", project, *options], unit, fine=(0, 1, 2))
            errors = _LINE.findall(decode(result.stdout))
            if result.returncode and all(name.endswith(".json") for name, *_ in errors):
                raise failure(self, result)
            for name, line, column, code, message, detail in errors:
                if path := found.relative(name):
                    problem = found.problem(
                        path,
                        (int(line) - 1, int(column) - 1),
                        unit="utf-16",
                        code=code,
                        message=message,
                        detail=" ".join(detail.split()) or None,
                        severity="warning" if code in UNUSED else "error",
                        category=_category(code),
                        blocking=code in UNDEFINED,
                    )
                    if Reported(problem) not in found.found[path][-200:]:
                        found.found[path].append(Reported(problem))
        return limited_run(self.name, [unit], found.found)


def _category(code: str) -> str:
    return "undefined_name" if code in UNDEFINED else "unused_variable" if code in UNUSED else "type_error"

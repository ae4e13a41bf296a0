"""The project's pyright, over all that its configuration includes."""

import json
from collections.abc import Sequence

from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.programs import find_program, run_program, understanding
from ctx_ls.findings.spans import Collector

_MARKS = {"pyrightconfig.json": "", "pyproject.toml": "[tool.pyright"}
_SEVERITIES = {"error": "error", "warning": "warning", "information": "info"}


class Pyright(SlowChecker):
    name = "pyright"
    program = "pyright"
    configuration_files = tuple(_MARKS)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKS) if language == "python" else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        python = find_program(self, "python", unit)
        result = run_program(self, ["pyright", "--outputjson", *(["--pythonpath", python] if python else [])], unit)
        found = Collector(self.root, unit, self.text)
        with understanding(self, result):
            for item in json.loads(result.stdout[result.stdout.index(b"{") :])["generalDiagnostics"]:
                if "range" in item and (path := found.relative(item["file"])):
                    start, end = (
                        (item["range"][key]["line"], item["range"][key]["character"]) for key in ("start", "end")
                    )
                    message, _, detail = item["message"].partition("\n")
                    problem = found.problem(
                        path,
                        start,
                        end,
                        "utf-16",
                        code=item.get("rule", "error"),
                        message=message,
                        detail=" ".join(detail.split()) or None,
                        severity=_SEVERITIES[item["severity"]],
                        category="type_error",
                    )
                    found.found[path].append(Reported(problem))
        return Run([unit], found.found)

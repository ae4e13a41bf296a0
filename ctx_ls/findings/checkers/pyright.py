"""Runs the project's pyright on all that its configuration includes."""

import json
from collections.abc import Sequence

from ctx_ls.base.text import decode
from ctx_ls.findings.checkers.base import Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.programs import find_program, parsing_output, run_program

_MARKERS = {"pyrightconfig.json": "", "pyproject.toml": "[tool.pyright"}
_SEVERITIES = {"error": "error", "warning": "warning", "information": "info"}


class Pyright(SlowChecker):
    name = "pyright"
    program = "pyright"
    configuration_files = tuple(_MARKERS)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKERS) if language == "python" else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        python = find_program(self, "python", unit)
        result = run_program(self, ["pyright", "--outputjson", *(["--pythonpath", python] if python else [])], unit)
        found = RunCollector(self, unit)
        with parsing_output(self, result):
            # The wrapper from PyPI may print before the report.
            report = result.stdout[result.stdout.rindex(b"{", 0, result.stdout.index(b'"version"')) :]
            for item in json.JSONDecoder().raw_decode(decode(report))[0]["generalDiagnostics"]:
                if path := found.relative(item["file"]):
                    # An error about a whole file, such as an import cycle, has no range.
                    ends = [item.get("range", {}).get(key, {"line": 0, "character": 0}) for key in ("start", "end")]
                    start, end = (
                        (at["line"], at["character"] - self.bom_columns(path, at["line"], "utf-16")) for at in ends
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
                    found.add(path, problem)
        return found.finish([unit])

"""The project's pyright, over all that its configuration includes."""

import json
from collections.abc import Sequence

from ctx_ls.base.text import decode
from ctx_ls.findings.checkers.base import Reported, Run, SlowChecker
from ctx_ls.findings.checkers.limits import limited_run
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
            # The wrapper from PyPI may print before it.
            report = result.stdout[result.stdout.rindex(b"{", 0, result.stdout.index(b'"version"')) :]
            for item in json.JSONDecoder().raw_decode(decode(report))[0]["generalDiagnostics"]:
                if path := found.relative(item["file"]):
                    # One about a whole file, such as a cycle of imports, has no range.
                    ends = [item.get("range", {}).get(key, {"line": 0, "character": 0}) for key in ("start", "end")]
                    mark = ends[0]["line"] == 0 and self.has_byte_order_mark(path)
                    start, end = ((at["line"], at["character"] - (mark and at["line"] == 0)) for at in ends)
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
        return limited_run(self.name, [unit], found.found)

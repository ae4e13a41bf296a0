"""Runs gofmt on the buffer, and `go vet` after a save."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ctx_ls.base.text import decode
from ctx_ls.findings.checkers.base import Checker, Reported, Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.programs import failure, parsing_output, run_program

_MODULE = {"go.mod": ""}
_JSON = re.compile(r"(?ms)^\{$.*?^\}$")
# An indented line only explains the error before it.
_ERROR = re.compile(r"(?m)^(?:vet(?:\.exe)?: )?(\S.*?\.go:\d+(?::\d+)?): (.+)")
_POSITION = re.compile(r"(.+?):(\d+)(?::(\d+))?")


class Gofmt(Checker):
    name = "gofmt"
    program = "gofmt"
    is_formatter = True

    def handles(self, path: str, language: str | None) -> bool:
        return language == "go" and self.configured_in(path, _MODULE) is not None

    def check(self, path: str, text: str) -> list[Reported]:
        return unformatted("gofmt", text, self.fix_all(path, text))

    def fix_all(self, path: str, text: str) -> str:
        result = run_program(self, ["gofmt"], stdin=text, ok_statuses=None)
        if result.returncode and b"<standard input>:" not in result.stderr:
            raise failure(self, result)
        return text if result.returncode else decode(result.stdout)


class GoVet(SlowChecker):
    name = "go-vet"
    program = "go"
    configuration_files = ("go.mod",)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MODULE) if language == "go" else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        # Only as JSON can the analysers' findings be told from the compiler's errors.
        result = run_program(self, ["go", "vet", "-json", "./..."], unit)
        found = RunCollector(self, unit)
        # Older versions print the JSON on stderr, between the errors.
        output = decode(result.stdout + b"\n" + result.stderr)
        for position, message in _ERROR.findall(_JSON.sub("", output)):
            category = "undefined_name" if message.startswith("undefined: ") else "type_error"
            self._add(found, position, code="compile", message=message, severity="error", category=category)
        if result.returncode and not found.reports and "matched no packages" not in output:
            raise failure(self, result)
        with parsing_output(self, result):
            for package in (each for text in _JSON.findall(output) for each in json.loads(text).values()):
                # An analyser that could not run has an object in place of its list.
                for item in (item for items in package.values() if isinstance(items, list) for item in items):
                    position, message = item["posn"], item["message"]
                    self._add(found, position, code="vet", message=message, severity="warning", category="lint")
        return found.finish([unit])

    def _add(self, found: RunCollector, position: str, **fields: Any) -> None:
        if (match := _POSITION.fullmatch(position)) and (path := found.relative(match[1])):
            line = int(match[2]) - 1
            column = int(match[3]) - 1 - self.bom_columns(path, line, "utf-8") if match[3] else None
            # A package is vetted once more with its tests.
            found.add_once(path, found.problem(path, (line, column), unit="utf-8", **fields))

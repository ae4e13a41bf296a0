"""gofmt on the buffer, and `go vet` after a save."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import Any

from ctx_ls.base.text import decode
from ctx_ls.findings.checkers.base import Checker, Reported, Run, SlowChecker
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.limits import limited_run
from ctx_ls.findings.checkers.programs import failure, run_program, understanding
from ctx_ls.findings.spans import Collector

_MODULE = {"go.mod": ""}
_JSON = re.compile(r"(?ms)^\{$.*?^\}$")
# An indented line only explains the error before it.
_ERROR = re.compile(r"(?m)^(?:vet(?:\.exe)?: )?(\S.*?\.go:\d+(?::\d+)?): (.+)")
_PLACE = re.compile(r"(.+?):(\d+)(?::(\d+))?")


class Gofmt(Checker):
    name = "gofmt"
    program = "gofmt"
    is_formatter = True

    def handles(self, path: str, language: str | None) -> bool:
        return language == "go" and self.configured_in(path, _MODULE) is not None

    def check(self, path: str, text: str) -> list[Reported]:
        return unformatted("gofmt", text, self.fix_all(path, text))

    def fix_all(self, path: str, text: str) -> str:
        result = run_program(self, ["gofmt"], stdin=text, fine=None)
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
        found = Collector(self.root, unit, self.text)
        # Older versions print the JSON on stderr, between the errors.
        output = decode(result.stdout + b"\n" + result.stderr)
        for place, message in _ERROR.findall(_JSON.sub("", output)):
            is_undefined = message.startswith("undefined: ")
            category = "undefined_name" if is_undefined else "type_error"
            self._add(
                found,
                place,
                code="compile",
                message=message,
                severity="error",
                category=category,
                blocking=is_undefined,
            )
        if result.returncode and not found.found and "matched no packages" not in output:
            raise failure(self, result)
        with understanding(self, result):
            for package in (each for text in _JSON.findall(output) for each in json.loads(text).values()):
                # An analyser that could not run has an object in place of its list.
                for item in (item for items in package.values() if isinstance(items, list) for item in items):
                    self._add(
                        found, item["posn"], code="vet", message=item["message"], severity="warning", category="lint"
                    )
        return limited_run(self.name, [unit], found.found)

    def _add(self, found: Collector, place: str, **fields: Any) -> None:
        if (said := _PLACE.fullmatch(place)) and (path := found.relative(said[1])):
            mark = len(BOM_UTF8) * (said[2] == "1" and self.has_byte_order_mark(path))
            start = (int(said[2]) - 1, int(said[3]) - 1 - mark if said[3] else None)
            report = Reported(found.problem(path, start, unit="utf-8", **fields))
            # A package is vetted once more with its tests.
            if report not in found.found[path][-200:]:
                found.found[path].append(report)

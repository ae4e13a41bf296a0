"""gofmt on the buffer, and `go vet` after a save."""

import re
from collections.abc import Sequence

from ctx_ls.findings.checkers.base import Checker, Reported, Run, SlowChecker
from ctx_ls.findings.checkers.crowding import limited_run
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.programs import failure, run_program
from ctx_ls.findings.spans import Collector
from ctx_ls.text import decode

_MODULE = {"go.mod": ""}
_LINE = re.compile(r"(?m)^(vet: )?(.+?\.go):(\d+)(?::(\d+))?: (.+)")
# A package that others import is compiled, not vetted, and its errors bear no mark.
_COMPILER = re.compile(r"^(?:cannot|invalid|syntax error|missing return|not enough|too many)|and not used|mismatch")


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
        result = run_program(self, ["go", "vet", "./..."], unit)
        found = Collector(self.root, unit, self.text)
        for line in decode(result.stderr).split("\n"):
            if (said := _LINE.match(line)) and (path := found.relative(said[2])):
                is_undefined = said[5].startswith("undefined: ")
                is_error = bool(said[1]) or is_undefined or bool(_COMPILER.search(said[5]))
                problem = found.problem(
                    path,
                    (int(said[3]) - 1, int(said[4]) - 1 if said[4] else None),
                    unit="utf-8",
                    code="compile" if is_error else "vet",
                    message=said[5],
                    severity="error" if is_error else "warning",
                    category="undefined_name" if is_undefined else "type_error" if is_error else "lint",
                    blocking=is_undefined,
                )
                found.found[path].append(Reported(problem))
        if result.returncode and not found.found:
            raise failure(self, result)
        return limited_run(self.name, [unit], found.found)

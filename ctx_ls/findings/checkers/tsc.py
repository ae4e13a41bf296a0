"""Runs the project's TypeScript compiler."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ctx_ls.base.text import decode, digest
from ctx_ls.findings.checkers.base import Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.javascript import SCRIPTS, point_converter
from ctx_ls.findings.checkers.programs import failure, run_program

_LINE = re.compile(r"(?m)^(.+?)\((\d+),(\d+)\): error (TS\d+): (.*?)\r?$((?:\n +.*)*)")
UNDEFINED = ("TS2304", "TS2552")
UNUSED = ("TS6133", "TS6192", "TS6196", "TS6198")
# An import from a project that has not been built says nothing about the code.
_NOT_BUILT = "TS6305"
_STRING_OR_COMMENT = re.compile(r'(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/')
_TAKES_JAVASCRIPT = re.compile(r'"(?:allow|check)Js"\s*:\s*true')
_FILE_LIST = re.compile(r'"(?:files|include)"\s*:\s*\[\s*(\S)')
_REFERENCE = re.compile(r'"path"\s*:\s*"([^"]+)"')


class Tsc(SlowChecker):
    name = "tsc"
    program = "tsc"
    configuration_files = ("tsconfig.json",)

    def unit(self, path: str, language: str | None) -> str | None:
        folder = self.configured_in(path, {"tsconfig.json": ""}) if language in SCRIPTS else None
        if folder and language == "javascript":
            return folder if _TAKES_JAVASCRIPT.search(self._settings(f"{folder}/tsconfig.json")) else None
        return folder

    def _settings(self, path: str) -> str:
        return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", self.text(path))

    def _projects(self, path: str, seen: set[str]) -> Iterator[str]:
        """Follows the references of a configuration that lists no files, which by itself would check nothing."""
        settings = self._settings(path)
        lists, references = _FILE_LIST.findall(settings), _REFERENCE.findall(settings)
        if not (references and lists and all(first == "]" for first in lists)):
            yield path
            return
        for reference in references:
            name = reference if reference.endswith(".json") else f"{reference}/tsconfig.json"
            if (name := posixpath.normpath(posixpath.join(posixpath.dirname(path), name))) not in seen:
                seen.add(name)
                yield from self._projects(name, seen)

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found = RunCollector(self, unit)
        converter_of = lru_cache(1)(lambda path: point_converter(found.lines(path)))
        for project in self._projects(f"{unit}/tsconfig.json", set()):
            state = self.context.layout.cache() / f"tsc-{digest(unit, project)}.tsbuildinfo"
            options = ["--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", str(state)]
            options += ["--emitDeclarationOnly", "false"]  # TypeScript 4 refuses it with --noEmit.
            command = ["tsc", "--project", str(self.root / project), *options]
            result = run_program(self, command, unit, ok_statuses=(0, 1, 2))
            errors = _LINE.findall(decode(result.stdout))
            if result.returncode and all(name.endswith(".json") for name, *_ in errors):
                raise failure(self, result)
            for name, line, column, code, message, detail in errors:
                if path := found.relative(name):
                    problem = found.problem(
                        path,
                        converter_of(path)(int(line), int(column)),
                        unit="utf-16",
                        code=code,
                        message=message,
                        detail=" ".join(detail.split()) or None,
                        severity="info" if code == _NOT_BUILT else "warning" if code in UNUSED else "error",
                        category=_category(code),
                    )
                    found.add_once(path, problem)
        return found.finish([unit])


def _category(code: str) -> str:
    if code == _NOT_BUILT:
        return "lint"
    return "undefined_name" if code in UNDEFINED else "unused_variable" if code in UNUSED else "type_error"

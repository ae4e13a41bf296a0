"""Runs the project's ESLint."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ctx_ls.base.text import decode, one_line
from ctx_ls.findings.checkers.base import CheckerFailed, Reported, Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.javascript import SCRIPTS, point_converter
from ctx_ls.findings.checkers.programs import batches, failure, parsing_output, run_program
from ctx_ls.findings.model import Fix, Point, Replacement
from ctx_ls.findings.spans import point_at
from ctx_ls.syntax.languages import language_of

_FLAT = {f"eslint.config.{suffix}": "" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts")}
_LEGACY = {
    **{f".eslintrc{suffix}": "" for suffix in ("", ".js", ".cjs", ".json", ".yaml", ".yml")},
    "package.json": '"eslintConfig"',
}
_PACKAGE = {"package.json": "", ".eslintignore": ""}
_COMPONENTS = (".vue", ".svelte", ".astro")
# ESLint exits with 2 after a whole report, if code that its bulk suppressions cover has been fixed.
_UNUSED_SUPPRESSIONS = b"suppressions left that do not occur anymore"
UNDEFINED = ("no-undef", "react/jsx-no-undef")


class ESLint(SlowChecker):
    name = "eslint"
    program = "eslint"
    fixes_buffers = True
    configuration_files = (*_FLAT, *_LEGACY, ".eslintignore", "eslint-suppressions.json")

    def unit(self, path: str, language: str | None) -> str | None:
        if language not in SCRIPTS and not path.endswith(_COMPONENTS):
            return None
        if flat := self.nearest(path, _FLAT):
            return flat
        # Legacy files cascade, but ESLint reads what to ignore only in the folder where it runs.
        legacy = self.configured_in(path, _LEGACY)
        return legacy and (self.nearest(f"{legacy}/.eslintrc", _PACKAGE) or legacy)

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found = RunCollector(self, unit)
        for files in batches(self, self.existing(paths)):
            self._collect(found, unit, self._eslint(unit, paths[0], files))
        return found.finish(paths)

    def check(self, path: str, text: str) -> list[Reported]:
        unit = self.unit(path, language_of(path)) or "."
        found = RunCollector(self, unit, lambda _: text)
        self._collect(found, unit, self._eslint(unit, path, self._from_stdin(path), text))
        return found.finish([path]).reports.get(path, [])

    def fix_all(self, path: str, text: str) -> str:
        """Fixes that overlap take ESLint several passes, which no stored report can stand in for."""
        unit = self.unit(path, language_of(path)) or "."
        files = self._eslint(unit, path, ["--fix-dry-run", *self._from_stdin(path)], text)
        return next((str(file["output"]) for file in files if "output" in file), text)

    def _from_stdin(self, path: str) -> list[str]:
        return ["--stdin", f"--stdin-filename={self.root / path}"]

    def _environment(self, path: str) -> dict[str, str]:
        """ESLint 9 reads the older files only when told to."""
        is_legacy = self.nearest(path, _LEGACY) and not self.nearest(path, _FLAT)
        return {"ESLINT_USE_FLAT_CONFIG": "false"} if is_legacy else {}

    def _eslint(self, unit: str, path: str, arguments: Sequence[str], text: str = "") -> list[Any]:
        command, env = ["eslint", "--format=json", *arguments], self._environment(path)
        result = run_program(self, command, unit, stdin=text, env=env, ok_statuses=(0, 1, 2))
        if result.returncode == 2 and _UNUSED_SUPPRESSIONS not in result.stderr:
            raise failure(self, result)
        with parsing_output(self, result):
            # A configuration or a plugin may print before or after the report.
            report = decode(result.stdout[result.stdout.index(b'[{"filePath"') :])
            return [file for file in json.JSONDecoder().raw_decode(report)[0] if file["messages"] or "output" in file]

    def _collect(self, found: RunCollector, unit: str, files: list[Any]) -> None:
        for file in files:
            if path := found.relative(file["filePath"]):
                fatal = [each for each in file["messages"] if each.get("fatal")]
                if fatal and (env := self._environment(path)) and self._lacks_parser(unit, path, env):
                    continue
                # Without a line, a message says that the file is ignored, or that its parser could not start.
                if fatal and not fatal[0].get("line"):
                    raise CheckerFailed(f"eslint cannot read {path}: {one_line(fatal[0]['message'], 300)}")
                point = point_converter(found.lines(path))
                located = (each for each in file["messages"] if each.get("line"))
                found.reports[path] += [self._reported(found, path, each, point) for each in located]

    def _lacks_parser(self, unit: str, path: str, env: dict[str, str]) -> bool:
        """A legacy configuration parses any named file as JavaScript, unless it sets a parser."""
        if language_of(path) == "javascript":
            return False
        result = run_program(self, ["eslint", "--print-config", str(self.root / path)], unit, env=env)
        return b'"parser": null' in result.stdout

    def _reported(self, found: RunCollector, path: str, item: Any, point: Callable[[int, int], Point]) -> Reported:
        rule, is_fatal = item.get("ruleId"), bool(item.get("fatal"))
        blocking = is_fatal or rule in UNDEFINED
        problem = found.problem(
            path,
            point(item["line"], item["column"]) if item.get("column") else (point(item["line"], 1)[0], None),
            point(item["endLine"], item["endColumn"]) if item.get("endLine") and item.get("endColumn") else None,
            "utf-16",
            code=rule or ("syntax-error" if is_fatal else "directive"),
            message=item["message"],
            severity="error" if blocking else "warning",
            category="syntax_error" if is_fatal else "undefined_name" if blocking else "lint",
            documentation_url=f"https://eslint.org/docs/latest/rules/{rule}" if rule and "/" not in rule else None,
        )
        offer = item if "fix" in item else next(iter(item.get("suggestions") or []), None)
        # A range that starts before the text is the byte order mark, which no edit can reach.
        if offer is None or offer["fix"]["range"][0] < 0:
            return Reported(problem)
        text = found.read(path)
        start, end = (point_at(text, offset, "utf-16") for offset in offer["fix"]["range"])
        edits = [Replacement(start, end, offer["fix"]["text"])]
        return Reported(problem, Fix(offer.get("desc", "Apply ESLint's fix"), edits, safe=offer is item))

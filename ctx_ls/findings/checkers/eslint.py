"""The project's ESLint."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ctx_ls.base.text import decode, lines_with_ends, one_line
from ctx_ls.findings.checkers.base import CheckerFailed, Reported, Run, SlowChecker
from ctx_ls.findings.checkers.javascript import SCRIPTS, Point, placer
from ctx_ls.findings.checkers.limits import limited_run
from ctx_ls.findings.checkers.programs import batches, run_program, understanding
from ctx_ls.findings.model import Fix, Replacement
from ctx_ls.findings.spans import Collector, character_at
from ctx_ls.syntax.languages import language_of

_FLAT = {f"eslint.config.{suffix}": "" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts")}
_LEGACY = {
    **{f".eslintrc{suffix}": "" for suffix in ("", ".js", ".cjs", ".json", ".yaml", ".yml")},
    "package.json": '"eslintConfig"',
}
_PACKAGE = {"package.json": "", ".eslintignore": ""}
_COMPONENTS = (".vue", ".svelte", ".astro")
UNDEFINED = ("no-undef", "react/jsx-no-undef")


class ESLint(SlowChecker):
    name = "eslint"
    program = "eslint"
    configuration_files = (*_FLAT, *_LEGACY, ".eslintignore")

    def unit(self, path: str, language: str | None) -> str | None:
        if language not in SCRIPTS and not path.endswith(_COMPONENTS):
            return None
        if flat := self.nearest(path, _FLAT):
            return flat
        # These cascade, and what to ignore is read only in the folder where it runs.
        legacy = self.configured_in(path, _LEGACY)
        return legacy and (self.nearest(f"{legacy}/.eslintrc", _PACKAGE) or legacy)

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found = Collector(self.root, unit, self.text)
        # ESLint 9 reads the older files only when told to.
        is_legacy = any(self.nearest(path, _LEGACY) and not self.nearest(path, _FLAT) for path in paths[:1])
        env = {"ESLINT_USE_FLAT_CONFIG": "false"} if is_legacy else {}
        for files in batches(self, [path for path in paths if (self.root / path).is_file()]):
            result = run_program(self, ["eslint", "--format=json", *files], unit, env=env)
            with understanding(self, result):
                # A configuration or a plugin may print before it, or after.
                report = decode(result.stdout[result.stdout.index(b'[{"filePath"') :])
                for file in json.JSONDecoder().raw_decode(report)[0]:
                    if (path := found.relative(file["filePath"])) and file["messages"]:
                        fatal = [each for each in file["messages"] if each.get("fatal")]
                        if fatal and is_legacy and self._lacks_parser(unit, path, env):
                            continue
                        # Without a line, a message says that the file is ignored, or that its parser could not start.
                        if fatal and not fatal[0].get("line"):
                            raise CheckerFailed(f"eslint cannot read {path}: {one_line(fatal[0]['message'], 300)}")
                        place = placer(found.lines(path))
                        found.found[path] += [
                            self._reported(found, path, each, place) for each in file["messages"] if each.get("line")
                        ]
        return limited_run(self.name, list(paths), found.found)

    def _lacks_parser(self, unit: str, path: str, env: dict[str, str]) -> bool:
        """With an older configuration, any file that is named is read, as JavaScript if nothing else is set."""
        if language_of(path) == "javascript":
            return False
        result = run_program(self, ["eslint", "--print-config", str(self.root / path)], unit, env=env)
        return b'"parser": null' in result.stdout

    def _reported(self, found: Collector, path: str, item: Any, place: Callable[[int, int], Point]) -> Reported:
        rule, is_fatal = item.get("ruleId"), bool(item.get("fatal"))
        blocking = is_fatal or rule in UNDEFINED
        problem = found.problem(
            path,
            place(item["line"], item["column"]) if item.get("column") else (place(item["line"], 1)[0], None),
            place(item["endLine"], item["endColumn"]) if item.get("endLine") and item.get("endColumn") else None,
            "utf-16",
            code=rule or ("syntax-error" if is_fatal else "directive"),
            message=item["message"],
            severity="error" if blocking else "warning",
            category="syntax_error" if is_fatal else "undefined_name" if blocking else "lint",
            blocking=blocking,
            documentation_url=f"https://eslint.org/docs/latest/rules/{rule}" if rule and "/" not in rule else None,
        )
        offer = item if "fix" in item else next(iter(item.get("suggestions") or []), None)
        # A range that starts before the text is the byte order mark, which no edit can reach.
        if offer is None or offer["fix"]["range"][0] < 0:
            return Reported(problem)
        text = self.text(path)
        start, end = (_point(text, offset) for offset in offer["fix"]["range"])
        edits = [Replacement(start, end, offer["fix"]["text"])]
        return Reported(problem, Fix(offer.get("desc", "Apply ESLint's fix"), edits, safe=offer is item))


def _point(text: str, offset: int) -> tuple[int, int]:
    lines = lines_with_ends(text[: character_at(text, offset, "utf-16")] + " ")
    return len(lines) - 1, len(lines[-1]) - 1

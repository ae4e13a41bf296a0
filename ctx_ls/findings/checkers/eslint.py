"""The project's ESLint."""

import json
from collections.abc import Sequence
from typing import Any

from ctx_ls.findings.checkers.base import CheckerFailed, Reported, Run, SlowChecker
from ctx_ls.findings.checkers.crowding import limited_run
from ctx_ls.findings.checkers.programs import batches, run_program, understanding
from ctx_ls.findings.model import Fix, Replacement
from ctx_ls.findings.spans import Collector, character_at
from ctx_ls.text import lines_with_ends, one_line

SCRIPTS = ("javascript", "typescript", "tsx")
_MARKS = {
    **{f"eslint.config.{suffix}": "" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts")},
    **{f".eslintrc{suffix}": "" for suffix in ("", ".js", ".cjs", ".json", ".yaml", ".yml")},
    "package.json": '"eslintConfig"',
}
UNDEFINED = ("no-undef", "react/jsx-no-undef")


class ESLint(SlowChecker):
    name = "eslint"
    program = "eslint"
    configuration_files = tuple(_MARKS)

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKS) if language in SCRIPTS else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found = Collector(self.root, unit, self.text)
        for files in batches(self, [path for path in paths if (self.root / path).is_file()]):
            result = run_program(self, ["eslint", "--format=json", *files], unit)
            with understanding(self, result):
                # A configuration or a plugin may print warnings first.
                for file in json.loads(result.stdout.strip().rpartition(b"\n")[2]):
                    if path := found.relative(file["filePath"]):
                        # Without a line, a message says that the file is ignored, or that its parser could not start.
                        if fatal := [each for each in file["messages"] if each.get("fatal") and not each.get("line")]:
                            raise CheckerFailed(f"eslint cannot read {path}: {one_line(fatal[0]['message'], 300)}")
                        found.found[path] += [
                            self._reported(found, path, each) for each in file["messages"] if each.get("line")
                        ]
        return limited_run(self.name, list(paths), found.found)

    def _reported(self, found: Collector, path: str, item: Any) -> Reported:
        rule, is_fatal = item.get("ruleId"), bool(item.get("fatal"))
        blocking = is_fatal or rule in UNDEFINED
        problem = found.problem(
            path,
            (item["line"] - 1, item["column"] - 1 if item.get("column") else None),
            (item["endLine"] - 1, item["endColumn"] - 1) if item.get("endLine") and item.get("endColumn") else None,
            "utf-16",
            code=rule or ("syntax-error" if is_fatal else "directive"),
            message=item["message"],
            severity="error" if blocking else "warning",
            category="syntax_error" if is_fatal else "undefined_name" if blocking else "lint",
            blocking=blocking,
            documentation_url=f"https://eslint.org/docs/latest/rules/{rule}" if rule and "/" not in rule else None,
        )
        offer = item if "fix" in item else next(iter(item.get("suggestions") or []), None)
        if offer is None:
            return Reported(problem)
        text = self.text(path)
        start, end = (_point(text, offset) for offset in offer["fix"]["range"])
        edits = [Replacement(start, end, offer["fix"]["text"])]
        return Reported(problem, Fix(offer.get("desc", "Apply ESLint's fix"), edits, safe=offer is item))


def _point(text: str, offset: int) -> tuple[int, int]:
    lines = lines_with_ends(text[: character_at(text, max(0, offset), "utf-16")] + " ")
    return len(lines) - 1, len(lines[-1]) - 1

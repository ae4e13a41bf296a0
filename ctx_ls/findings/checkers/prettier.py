"""Runs the project's Prettier."""

import re
from collections.abc import Sequence

from ctx_ls.base.text import decode, split_lines
from ctx_ls.findings.checkers.base import Reported, Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.javascript import SCRIPTS
from ctx_ls.findings.checkers.programs import batches, failure, run_program
from ctx_ls.syntax.languages import language_of

_SCRIPT_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_MARKERS = {
    **{f".prettierrc{suffix}": "" for suffix in ("", ".json", ".json5", ".yaml", ".yml", ".toml", *_SCRIPT_SUFFIXES)},
    **{f"prettier.config{suffix}": "" for suffix in _SCRIPT_SUFFIXES},
    "package.json": '"prettier"',
    "package.yaml": "prettier:",
}
_SUFFIXES = (
    *(".css", ".scss", ".less", ".pcss", ".vue", ".svelte", ".astro", ".html", ".htm", ".hbs", ".json", ".jsonc"),
    *(".json5", ".md", ".markdown", ".mdx", ".yaml", ".yml", ".graphql", ".gql"),
)
_SYNTAX_ERROR = re.compile(rb"(?m)^\[error\] .+: \w*SyntaxError")
# Each file that is shown in detail costs a start of Node.
_MAX_IN_DETAIL = 10


class Prettier(SlowChecker):
    name = "prettier"
    program = "prettier"
    fixes_buffers = True
    configuration_files = (*_MARKERS, ".prettierignore", ".editorconfig")

    def unit(self, path: str, language: str | None) -> str | None:
        return self.configured_in(path, _MARKERS) if language in SCRIPTS or path.endswith(_SUFFIXES) else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found = RunCollector(self, unit)
        present = self.existing(paths)
        different = present if len(present) == 1 else self._different(unit, present, found)
        for path in different[:_MAX_IN_DETAIL]:
            found.reports[path] = self.check(path, self.text(path))
        for path in different[_MAX_IN_DETAIL:]:
            problem = found.problem(
                path,
                (0, None),
                code="format",
                message="Prettier would format this file differently",
                severity="style",
                category="formatting",
                auto_fixable=True,
            )
            found.add(path, problem)
        return Run(list(paths), found.reports)

    def check(self, path: str, text: str) -> list[Reported]:
        return unformatted("Prettier", text, self.fix_all(path, text))

    def fix_all(self, path: str, text: str) -> str:
        unit = self.unit(path, language_of(path)) or "."
        return self._prettier(unit, [f"--stdin-filepath={self.root / path}"], text) or text

    def _different(self, unit: str, paths: list[str], found: RunCollector) -> list[str]:
        outputs = (self._prettier(unit, ["--list-different", *files]) for files in batches(self, paths))
        return [path for output in outputs for name in split_lines(output) if (path := found.relative(name))]

    def _prettier(self, unit: str, arguments: list[str], text: str = "") -> str:
        # Prettier looks for this file only in the folder where it runs.
        above = self.nearest(f"{unit}/.prettierignore", {".prettierignore": ""})
        ignoring = [f"--ignore-path={self.root / above / '.prettierignore'}"] if above and above != unit else []
        command = ["prettier", "--ignore-unknown", *ignoring, *arguments]
        result = run_program(self, command, unit, stdin=text, ok_statuses=(0, 1, 2))
        # A file that does not parse is another checker's to report. Status 1 without a list of files is Node's crash.
        is_unparsed = _SYNTAX_ERROR.search(result.stderr) and b"Invalid configuration" not in result.stderr
        if (result.returncode == 2 and not is_unparsed) or (result.returncode == 1 and not result.stdout):
            raise failure(self, result)
        return decode(result.stdout)

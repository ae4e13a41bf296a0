"""Lints and formats with the bundled ruff. Its configuration is only data, so it is safe in any repository."""

import io
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from ctx_ls.base.errors import cause
from ctx_ls.base.text import decode, encode, file_stamp, one_line, split_lines
from ctx_ls.findings.checkers import prestart
from ctx_ls.findings.checkers.base import Checker, CheckerFailed, Markers, Reported, limited
from ctx_ls.findings.checkers.formatting import unformatted
from ctx_ls.findings.checkers.programs import batches
from ctx_ls.findings.checkers.ruff_cells import for_ruff, in_rows
from ctx_ls.findings.model import Fix, Point, Problem, Replacement, Severity
from ctx_ls.syntax.notebooks import Notebook, read_notebook

_TIMEOUT_SECONDS = 30
# `fix = true` in a project's configuration would otherwise rewrite its files.
_REPORT = ["--no-fix", "--no-fix-only", "--output-format=json-lines"]
_ESSENTIALS = ["--isolated", "--select=F821,F822,F823"]
_CATEGORIES = (
    (r"invalid-syntax|F70[1-7]", "syntax_error"),
    (r"F82[123]", "undefined_name"),
    (r"F401", "unused_import"),
    (r"F841", "unused_variable"),
    (r"I001|E40[12]|RUF022", "import_order"),
    (r"(?:E[1235]|E70|W[1235]|Q|COM)\d+", "formatting"),
    (r"(?:D|DOC|N|UP|ANN|I|ISC|TD|FIX|CPY)\d+", "style"),
)
SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("syntax_error", "undefined_name"), "error"),
    **dict.fromkeys(("import_order", "formatting", "style"), "style"),
}
# TOML spells a table in three ways, and pyproject-fmt chooses the dotted one.
_FORMAT_KEY = r"^format *(?:\.|= *\{)"
_FORMAT_MARKERS: Markers = {
    "pyproject.toml": re.compile(rf"(?m)\[tool\.ruff\.format\]|\[tool\.ruff\].*\n(?:(?!\[).*\n)*?{_FORMAT_KEY}"),
    **dict.fromkeys(("ruff.toml", ".ruff.toml"), re.compile(rf"(?m)\[format\]|{_FORMAT_KEY}")),
    ".pre-commit-config.yaml": "ruff-format",
}
_binary = cache(find_ruff_bin)


class Ruff(Checker):
    name = "ruff"
    configuration_files = ("pyproject.toml", "ruff.toml", ".ruff.toml")

    def handles(self, path: str, language: str | None) -> bool:
        return language == "python"

    def check(self, path: str, text: str, *options: str) -> list[Reported]:
        return self._limited(path, text, self._report([*options, f"--stdin-filename={self.root / path}"], text))

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        items = in_rows(notebook, self._report([_as_notebook(self.root, path)], for_ruff(notebook)))
        return limited(self.name, (_reported(item, path, notebook.source_lines) for item in items))

    def check_saved(self, texts: Mapping[str, str]) -> dict[str, list[Reported]]:
        if len(texts) == 1:
            return super().check_saved(texts)
        # ruff reads only UTF-8 from disk, and may be set not to say so.
        plain = [path for path, text in texts.items() if text.isascii() and self._size(path) == len(text)]
        names, reports = {str(self.root / path): path for path in plain}, {path: list[Reported]() for path in plain}
        for files in batches(self, plain):
            for name, items in groupby(self._report(["--", *files], ""), itemgetter("filename")):
                if path := names.get(name):
                    reports[path] += self._limited(path, texts[path], items)
        return {
            path: reports[path]
            if path in reports and not any(each.problem.code in ("E902", "io-error") for each in reports[path])
            else self.check(path, text)
            for path, text in texts.items()
        }

    def _size(self, path: str) -> int | None:
        return stamp[1] if (stamp := file_stamp(self.root / path)) else None

    def _limited(self, path: str, text: str, items: Iterable[Any]) -> list[Reported]:
        lines = split_lines(text)
        return limited(self.name, (_reported(item, path, lines) for item in items))

    def fix_all(self, path: str, text: str) -> str:
        arguments = ["--fix-only", "--no-unsafe-fixes", "--quiet", f"--stdin-filename={self.root / path}"]
        return decode(run_ruff(self.root, "check", arguments, text))

    def sparing(self, path: str, text: str, reports: list[Reported], spared: Sequence[Problem]) -> list[Reported]:
        """One fix removes all the unused names of an import, unless ruff is told that some are allowed."""
        names = [found[1] for each in spared if each.code == "F401" and (found := re.match("`(.+?)`", each.message))]
        if not names:
            return reports
        allowing = f"--config=lint.pyflakes.allowed-unused-imports={json.dumps(names, ensure_ascii=False)}"
        again = self.check(path, text, allowing)
        fixes = {(problem.line, problem.column): fix for problem, fix in again if problem.code == "F401"}
        return [
            Reported(problem, fixes.get((problem.line, problem.column), fix) if problem.code == "F401" else fix)
            for problem, fix in reports
        ]

    def _report(self, arguments: list[str], text: str) -> Iterator[Any]:
        try:
            return _items(run_ruff(self.root, "check", [*_REPORT, *arguments], text))
        except Misconfigured as failure:
            self.degraded = f"{failure} Until that is fixed, it reports only syntax errors and undefined names."
            if "Required version" in str(failure):
                self.degraded += " This is ctx-ls's own ruff: let `required-version` allow it, and pin yours elsewhere."
            return _items(run_ruff(self.root, "check", [*_REPORT, *_ESSENTIALS, *arguments], text))


class RuffFormat(Checker):
    name = "ruff-format"
    is_formatter = True
    configuration_files = (*Ruff.configuration_files, ".pre-commit-config.yaml")

    def handles(self, path: str, language: str | None) -> bool:
        return language == "python" and self.configured_in(path, _FORMAT_MARKERS) is not None

    def check(self, path: str, text: str) -> list[Reported]:
        return unformatted("ruff format", text, self.fix_all(path, text))

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        before = read_notebook(for_ruff(notebook))
        try:
            after = read_notebook(decode(run_ruff(self.root, "format", [_as_notebook(self.root, path)], before.text)))
        except Misconfigured:
            return []
        cells = zip(notebook.cells, before.cells, after.cells, strict=False)
        return [each for at, old, new in cells for each in unformatted("ruff format", old.text, new.text, at.first_row)]

    def fix_all(self, path: str, text: str) -> str:
        try:
            return decode(run_ruff(self.root, "format", [f"--stdin-filename={self.root / path}"], text))
        except Misconfigured:
            return text  # The linter reports the syntax error or broken configuration.


def _as_notebook(root: Path, path: str) -> str:
    return f"--stdin-filename={(root / path).with_suffix('.ipynb')}"


def _items(output: bytes) -> Iterator[Any]:
    """Parses one item at a time, because all of them can take gigabytes."""
    try:
        yield from map(json.loads, filter(bytes.strip, io.BytesIO(output)))
    except ValueError:
        raise CheckerFailed("ruff gave an answer that is not JSON; reinstall ctx-ls.") from None


def run_ruff(root: Path, action: str, arguments: list[str], text: str) -> bytes:
    env = {name: value for name, value in os.environ.items() if not name.startswith("RUFF_")} | {"NO_COLOR": "1"}
    try:
        command = [_binary(), action, "--no-cache", "--force-exclude", *arguments]
        result = prestart.run(command, root, stdin=encode(text), env=env, timeout=_TIMEOUT_SECONDS)
    except OSError as error:
        raise CheckerFailed(f"Cannot run ruff: {one_line(cause(error), 200)}.") from error
    # Status 1 means findings, so without any it is a failure.
    if result.returncode == 0 or (result.returncode == 1 and result.stdout):
        return result.stdout
    stderr = decode(result.stderr)
    complaint = one_line(re.sub(r"(?m)^(?:ruff failed|warning:.*|[\s\d]*\|.*)$|Cause: ", "", stderr), 300).rstrip(".")
    failure = Misconfigured if result.returncode == 2 else CheckerFailed
    raise failure(f"ruff failed: {complaint or f'exit status {result.returncode}'}.")


class Misconfigured(CheckerFailed):
    """ruff refused its configuration, or a text that it cannot format."""


def category_of(code: str) -> str:
    return next((name for pattern, name in _CATEGORIES if re.fullmatch(pattern, code)), "lint")


def _reported(item: Mapping[str, Any], path: str, lines: list[str]) -> Reported:
    code = item["code"] or "invalid-syntax"
    category = category_of(code)
    severity = SEVERITIES.get(category, "warning")
    start, end = _point(item["location"]), _point(item["end_location"])
    if start[0] >= len(lines) > 0:
        start = end = (len(lines) - 1, max(0, len(lines[-1]) - 1))  # This is an "unexpected EOF".
    elif end > start and end[1] == 0:
        end = (end[0] - 1, len(lines[end[0] - 1]) if end[0] <= len(lines) else 1)
    fix = _fix(item["fix"], code) if item["fix"] and item["fix"]["applicability"] in ("safe", "unsafe") else None
    problem = Problem(
        code=code,
        message=item["message"],
        line=start[0] + 1,
        column=start[1] + 1,
        end_line=end[0] + 1,
        end_column=max(end[1], start[1] + 1 if end[0] == start[0] else 1),
        severity=severity,
        category=category,
        blocking=severity == "error",
        suggestion=fix.title if fix else None,
        auto_fixable=bool(fix and fix.safe),
        fix_command=f"ruff check --fix --select={code} -- {shlex.quote(path)}" if fix and fix.safe else None,
        documentation_url=item.get("url"),
    )
    return Reported(problem, fix)


def _point(location: Mapping[str, int]) -> Point:
    return location["row"] - 1, location["column"] - 1


def _fix(fix: Mapping[str, Any], code: str) -> Fix:
    edits = [
        Replacement(_point(edit["location"]), _point(edit["end_location"]), edit["content"]) for edit in fix["edits"]
    ]
    return Fix(fix["message"] or f"Fix {code}", edits, fix["applicability"] == "safe")

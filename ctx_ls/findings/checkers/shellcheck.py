"""Runs ShellCheck if it is installed. Its configuration is only data, so it needs no trust."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.base.text import split_lines
from ctx_ls.findings.checkers.base import Checker, Reported, limited
from ctx_ls.findings.checkers.programs import find_program, parsing_output, run_program
from ctx_ls.findings.model import Fix, Point, Replacement
from ctx_ls.findings.spans import problem_at

_SYNTAX_ERRORS = (1072, 1073)
_NOT_FOLLOWING = 1091
_NAMES_ITS_SHELL = re.compile(r"\A#!|#\s*shellcheck .*shell=")


class ShellCheck(Checker):
    name = "shellcheck"
    program = "shellcheck"
    configuration_files = (".shellcheckrc", "shellcheckrc")

    def handles(self, path: str, language: str | None) -> bool:
        markers = dict.fromkeys(self.configuration_files, "")
        return language == "bash" and bool(self.configured_in(path, markers) or find_program(self, self.name))

    def check(self, path: str, text: str) -> list[Reported]:
        folder = next(each for each in PurePosixPath(path).parents if (self.root / each).is_dir())
        lines = split_lines(text)
        # From stdin, it cannot tell the dialect by the file's name.
        needs_dialect = path.lower().endswith(".bash") and not _NAMES_ITS_SHELL.search(text[:1000])
        dialect = ["--shell=bash"] if needs_dialect else []
        # It runs beside the script to find its settings, but scripts name what they source from the root.
        root = "/".join([".", *[".."] * len(folder.parts)])
        command = [self.name, "--format=json1", f"--source-path={root}", *dialect, "-"]
        result = run_program(self, command, str(folder), stdin="\n".join([*lines, ""]))
        with parsing_output(self, result):
            comments = (each for each in json.loads(result.stdout)["comments"] if not _is_unfollowed_source(each))
            return limited(self.name, (_reported(each, lines) for each in comments))


def _is_unfollowed_source(comment: Any) -> bool:
    """ShellCheck gets one script at a time, so it would report every `source`."""
    return comment["code"] == _NOT_FOLLOWING and "not specified as input" in comment["message"]


def _ends(item: Any) -> tuple[Point, Point]:
    return (item["line"] - 1, item["column"] - 1), (item["endLine"] - 1, item["endColumn"] - 1)


def _reported(comment: Any, lines: list[str]) -> Reported:
    code, is_syntax = f"SC{comment['code']}", comment["code"] in _SYNTAX_ERRORS
    problem = problem_at(
        lines,
        *_ends(comment),
        code=code,
        message=comment["message"],
        severity="error" if is_syntax else "warning" if comment["level"] == "error" else comment["level"],
        category="syntax_error" if is_syntax else "lint",
        documentation_url=f"https://www.shellcheck.net/wiki/{code}",
    )
    edits = [Replacement(*_ends(each), each["replacement"]) for each in (comment["fix"] or {}).get("replacements", [])]
    # Quoting a variable can change what a script does.
    return Reported(problem, Fix("Apply ShellCheck's suggestion", sorted(edits), safe=False) if edits else None)

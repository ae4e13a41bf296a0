"""Runs a tool that the team's settings describe."""

import shlex
from collections.abc import Iterator, Sequence

from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.text import decode, file_stamp, printable, split_lines
from ctx_ls.base.user_regexes import find_all
from ctx_ls.findings.checkers.base import CheckerContext, CheckerFailed, Run, RunCollector, SlowChecker
from ctx_ls.findings.checkers.programs import batches, failure, parsing_output, run_program
from ctx_ls.findings.formats import folders_around, read_report
from ctx_ls.findings.formats.report import Entry, severity_of
from ctx_ls.findings.model import SEVERITIES
from ctx_ls.settings.team import Tool

# Python exits with 1 after a crash, as many tools do after a finding.
_TRACEBACK = b"Traceback (most recent call last):"


class Custom(SlowChecker):
    def __init__(self, context: CheckerContext, tool: Tool) -> None:
        super().__init__(context)
        self.name = tool.name
        self._tool = tool
        self._wants = glob_matcher(tool.files)
        self._command = shlex.split(tool.command) if isinstance(tool.command, str) else tool.command
        self.program = self._command[0]

    def unit(self, path: str, language: str | None) -> str | None:
        return "." if self._wants(path) else None

    def run(self, unit: str, paths: Sequence[str]) -> Run:
        found, present = RunCollector(self, unit), self.existing(paths)
        commands, covered = [self._command], ["."]
        if "{files}" in self._command:
            at, covered = self._command.index("{files}"), list(paths)
            commands = [[*self._command[:at], *files, *self._command[at + 1 :]] for files in batches(self, present)]
        elif any("{file}" in word for word in self._command):
            covered = list(paths)
            commands = [[word.replace("{file}", str(self.root / path)) for word in self._command] for path in present]
        for entry in (entry for command in commands for entry in self._entries(command, found, paths)):
            problem = entry.problem
            if problem.category == "lint":
                problem.category = self._tool.category
                problem.severity = max(problem.severity, self._tool.severity, key=SEVERITIES.index)
            found.add(entry.path, problem, entry.fix)
        return found.finish(covered)

    def _entries(self, command: list[str], found: RunCollector, paths: Sequence[str]) -> list[Entry]:
        file = self.context.layout.inside(self._tool.output) if self._tool.output else None
        before = file and file_stamp(file)
        result = run_program(self, command, ok_statuses=None)
        if file and file_stamp(file) in (None, before):
            raise failure(self, result)
        output = file.read_bytes() if file else result.stdout
        with parsing_output(self, result):
            if self._tool.regex:
                entries = list(self._matches(decode(output) + "\n" + decode(result.stderr), found))
            else:
                # The command starts at the root, but may change to a folder of its own.
                folders = [".", *folders_around(self._tool.output or "", *paths[:1])[:-1]]
                if (report := read_report(output, found, "error", folders)).is_unfinished:
                    raise CheckerFailed(f"{self.name} reports that it did not finish; run it by itself to see why.")
                entries = report.entries
        # A failing status without findings means that the tool itself failed.
        is_like_grep = result.returncode == 1 and self._tool.regex and not (result.stdout or result.stderr)
        if result.returncode and ((not entries and not is_like_grep) or _TRACEBACK in result.stderr):
            raise failure(self, result)
        is_lost = entries and not any((self.root / entry.path).exists() for entry in entries)
        if is_lost and (result.returncode or not self._tool.regex):
            raise CheckerFailed(
                f"{self.name} names {entries[0].path}, which is no file; make it give paths from the root."
            )
        return entries

    def _matches(self, output: str, found: RunCollector) -> Iterator[Entry]:
        lines = (printable(line[:2000]) for line in split_lines(output))
        for match in (match for line in lines for match in find_all(self._tool.regex or "", line)[:1]):
            groups = match.groupdict()
            if path := found.relative(groups["file"].strip()):
                column = groups.get("column") or groups.get("col")
                problem = found.problem(
                    path,
                    (int(groups["line"] or 1) - 1, int(column) - 1 if column else None),
                    code=groups.get("code") or self.name,
                    message=groups["message"].strip(),
                    severity=severity_of(groups.get("severity") or self._tool.severity),
                    category="lint",
                )
                yield Entry(self.name, path, problem)

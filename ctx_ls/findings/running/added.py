"""Stores the findings that other programs submit."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, file_stamp, read_text
from ctx_ls.findings.checkers.base import CheckerContext, Reported
from ctx_ls.findings.formats.report import Entry, Report
from ctx_ls.findings.model import CELL_FIELDS
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.running.line_tracking import line_hashes
from ctx_ls.findings.running.novelty import on_changed_lines
from ctx_ls.findings.running.table import FindingsTable, Version
from ctx_ls.findings.spans import FileLocator
from ctx_ls.git import Git
from ctx_ls.store.layout import CONTEXT
from ctx_ls.store.tree import Tree

_HASHED_KEY_SOURCES = ("tests", "coverage")


class Receipt(NamedTuple):
    ids: list[str]
    left_out: int
    """The number of findings in excluded, sensitive or outside files."""


@dataclass(eq=False)
class AddedFindings:
    _context: CheckerContext
    _git: Git
    _inspector: Inspector
    _table: FindingsTable

    def __post_init__(self) -> None:
        # The extra argument makes an entry expire.
        self._files = lru_cache(16)(self._read)

    def locator(self) -> FileLocator:
        return FileLocator(self._git.root, ".", lambda path: self._file(path)[0], lambda: Tree(self._git).files())

    def _file(self, path: str) -> tuple[str, Version | None]:
        return self._files(path, file_stamp(f"{self._git.root}/{path}"))

    def _read(self, path: str, stamp: object) -> tuple[str, Version | None]:
        text = ""
        with suppress(CtxError):
            text = read_text(self._context.layout.inside(path), path) if self._inspector.may_check(path) else ""
        return text, Version(str(stamp), line_hashes(text)) if os.path.isfile(self._git.root / path) else None

    def add(self, report: Report, files: FileLocator) -> Receipt:
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in report.entries:
            if self._inspector.may_check(entry.path):
                groups.setdefault((entry.source, entry.path), []).append(entry)
        findings, versions = [], {}
        for (source, path), entries in groups.items():
            reports = [Reported(entry.problem, entry.fix) for entry in entries]
            ids = [self._own_id(entry, is_whole=source in report.whole) for entry in entries]
            text, version = self._file(path)
            new = self._novelty(entries, text, files)
            observed = self._inspector.observed(source, path, files.lines(path), reports, new, ids if all(ids) else ())
            for finding, entry, id in zip(observed, entries, ids, strict=True):
                finding.fix, finding.is_caused, finding.id = entry.fix, finding.is_new, id or finding.id
            findings += observed
            if version:
                versions[path] = version
        cleared = [(source, self._id(source, key)) for source, key in report.cleared]
        self._table.put("added", findings, versions, scopes=[(source, ".") for source in report.whole], ids=cleared)
        return Receipt([finding.id for finding in findings], report.outside + len(report.entries) - len(findings))

    def _own_id(self, entry: Entry, *, is_whole: bool) -> str:
        """Returns "" for an entry of a whole report, which gets its id as a checker's finding does."""
        if entry.key is not None:
            return self._id(entry.source, entry.key)
        # Similar findings that are added one at a time differ only in their positions.
        values = (value for name, value in entry.problem if name not in CELL_FIELDS)
        return "" if is_whole else f"{entry.source}_{digest(entry.path, *values)[:12]}"

    def _id(self, source: str, key: str) -> str:
        return f"{source}_{digest(key)[:12]}" if source in _HASHED_KEY_SOURCES else self._inspector.redacted(key)[:200]

    def _novelty(self, entries: list[Entry], text: str, files: FileLocator) -> list[bool]:
        if all(entry.is_new is not None for entry in entries):
            return [bool(entry.is_new) for entry in entries]
        path = entries[0].path
        if entries[0].problem.category == "test_failure":
            # Any change may have broken a test.
            is_dirty = not self._git.dirs or not all(
                each.startswith(f"{CONTEXT}/") for each in self._git.status().changed
            )
            found = [is_dirty] * len(entries)
        elif (committed := self._context.committed(path)) == text:
            found = [False] * len(entries)
        else:
            found = on_changed_lines([entry.problem for entry in entries], files.lines(path), committed)
        return [guess if entry.is_new is None else entry.is_new for entry, guess in zip(entries, found, strict=True)]

"""Defines the two kinds of checker: `Checker`, which runs as the user types, and `SlowChecker`, after a save.

A checker only reports problems; its caller decides which are new, redacts them and scores them. Paths are relative
to the repository's root, with `/`. Build each problem with `spans.problem_at`.
"""

import codecs
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar, NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.findings.model import Fix, Problem
from ctx_ls.findings.spans import FileLocator, Unit, problem_at
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.settings.team import FindingsSettings
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import saved_text
from ctx_ls.store.trust import Trust
from ctx_ls.syntax.notebooks import Notebook

Markers = Mapping[str, str | re.Pattern[str]]
"""The names of the files that show that a project uses a tool, each with what it must contain ("" for anything)."""
MAX_IN_FILE, MAX_IN_LINE = 10_000, 100


class CheckerFailed(CtxError):
    """Raised when a tool gives no answer, so that the failure is not taken for a clean file."""


class Reported(NamedTuple):
    problem: Problem
    fix: Fix | None = None


@dataclass(frozen=True)
class CheckerContext:
    layout: Layout
    settings: FindingsSettings
    trust: Trust
    constraints: Constraints
    decisions: Decisions
    revision: str
    """The commit that decides what is new."""
    committed: Callable[[str], str | None]
    """Returns a file's text at `revision`."""
    committed_name: Callable[[str], str]
    is_merged: Callable[[str, Sequence[str] | None], bool]
    """Says whether a merge that is under way explains all of a file's change, given its lines if it is text."""
    related: Callable[[str], list[str]]
    """Returns a file's tests, imports and importers."""


class BaseChecker(ABC):
    name: str
    """The checker's name in findings and settings."""
    program: str | None = None
    """The program that must be installed, if any."""
    configuration_files: ClassVar[tuple[str, ...]] = ()
    """The names of the files, in a file's folder or above it, that change what is reported."""

    def __init__(self, context: CheckerContext) -> None:
        self.context = context
        self.root = context.layout.root

    @abstractmethod
    def handles(self, path: str, language: str | None) -> bool:
        """Says whether to check this file. `language` is a key of `syntax.languages.SUFFIXES`."""

    def check(self, path: str, text: str) -> list[Reported]:
        """Checks a text that need not be saved. A checker that overrides `fix_all` must be able to."""
        raise NotImplementedError

    def fix_all(self, path: str, text: str) -> str:
        """Returns the text with every safe fix applied."""
        return text

    def sparing(self, path: str, text: str, reports: list[Reported], spared: Sequence[Problem]) -> list[Reported]:
        """Returns the same reports. Override it if a fix serves several problems, and can leave the `spared` out."""
        return reports

    @property
    def is_asked_for(self) -> bool:
        return self.name in self.context.settings.enabled_checkers

    def text(self, path: str) -> str:
        return saved_text(self.context.layout, path) or ""

    def existing(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if (self.root / path).is_file()]

    def nearest(self, path: str, markers: Markers) -> str | None:
        """Returns the nearest folder above the file that has one of the markers."""
        for folder in PurePosixPath(path).parents:
            for name, wanted in markers.items():
                if Path(self.root, folder, name).is_file():
                    text = self.text(str(folder / name)) if wanted else ""
                    if wanted in text if isinstance(wanted, str) else wanted.search(text):
                        return str(folder)
        return None

    def configured_in(self, path: str, markers: Markers) -> str | None:
        """Works like `nearest`, but falls back to the root if the settings ask for this checker."""
        return self.nearest(path, markers) or ("." if self.is_asked_for else None)

    def bom_columns(self, path: str, line: int, unit: Unit) -> int:
        """Returns the columns that a byte order mark adds to a line (from 0), for a tool that reads the saved file."""
        if line == 0:
            with suppress(OSError, CtxError), self.context.layout.inside(path).open("rb") as file:
                if file.read(3) == codecs.BOM_UTF8:
                    return 3 if unit == "utf-8" else 1
        return 0


class Checker(BaseChecker):
    """A checker that is quick enough to run on each edit. It also runs in untrusted repositories."""

    is_formatter: ClassVar[bool] = False
    degraded: str | None = None
    """A message to set when a check could do only part of its work."""

    @abstractmethod
    def check(self, path: str, text: str) -> list[Reported]:
        """Checks `text`, which may be an unsaved buffer or a committed version, and has no byte order mark."""

    def check_saved(self, texts: Mapping[str, str]) -> dict[str, list[Reported]]:
        """Checks saved files. Override it if the tool is faster with many files at once."""
        return {path: self.check(path, text) for path, text in texts.items()}

    def check_notebook(self, path: str, notebook: Notebook) -> list[Reported]:
        """Checks a notebook, whose kernel gave `handles` its language. Positions count `notebook.lines`."""
        return []

    def check_unreadable(self, path: str) -> list[Reported]:
        """Checks a changed file that is deleted, binary or too large."""
        return []


class Run(NamedTuple):
    covered: list[str]
    """The files and folders whose earlier findings this run replaces."""
    reports: dict[str, list[Reported]]


class SlowChecker(BaseChecker):
    """A checker that runs the project's own tool on saved files, and only in a trusted repository."""

    presumes_new: ClassVar[bool] = False
    """Whether a problem on an unchanged line counts as new when there is no earlier run to compare with."""
    fixes_buffers: ClassVar[bool] = False
    """Whether it has `check` and `fix_all`. Otherwise "Fix all" applies the fixes that its last run stored."""

    @abstractmethod
    def unit(self, path: str, language: str | None) -> str | None:
        """Returns the folder in which the tool runs for this file, or None to skip the file."""

    @abstractmethod
    def run(self, unit: str, paths: Sequence[str]) -> Run:
        """Runs the tool in `unit` for these files, which may have been deleted. See `RunCollector`."""

    def handles(self, path: str, language: str | None) -> bool:
        return self.unit(path, language) is not None


class RunCollector(FileLocator):
    """Builds a `Run`: resolve a file's name with `relative`, `add` each `problem`, then `finish`."""

    def __init__(self, checker: SlowChecker, unit: str, read: Callable[[str], str] | None = None) -> None:
        """`read` gives the text that the tool saw, if that is not the saved file's."""
        super().__init__(checker.root, unit, read or checker.text)
        self._name = checker.name
        self.reports: dict[str, list[Reported]] = defaultdict(list)

    def add(self, path: str, problem: Problem, fix: Fix | None = None) -> None:
        self.reports[path].append(Reported(problem, fix))

    def add_once(self, path: str, problem: Problem, among_last: int = 200) -> None:
        if Reported(problem) not in self.reports[path][-among_last:]:
            self.add(path, problem)

    def finish(self, covered: Iterable[str]) -> Run:
        return Run(list(covered), {path: limited(self._name, each) for path, each in self.reports.items()})


def limited(checker: str, reports: Iterable[Reported]) -> list[Reported]:
    """Caps one file's reports, as a generated file can have millions. Blocking ones are dropped last."""
    kept: list[Reported] = []
    in_line: Counter[tuple[int, bool]] = Counter()
    in_file: Counter[bool] = Counter()
    for report in reports:
        key = (report.problem.line, blocking := report.problem.blocking)
        in_line[key] += 1
        if in_line[key] <= MAX_IN_LINE and in_file[blocking] < MAX_IN_FILE:
            in_file[blocking] += 1
            kept.append(report)
    others = [number for number, report in enumerate(kept) if not report.problem.blocking]
    surplus = set(others[MAX_IN_FILE - in_file[True] :])
    kept = [report for number, report in enumerate(kept) if number not in surplus]
    if left := in_line.total() - len(kept):
        note = problem_at(
            [],
            (0, 0),
            code="too-many",
            message=f"{checker} has more findings here than are listed",
            detail=f"{left:,} are left out. If this file is generated, add it to findings.exclude.",
            severity="info",
            category="lint",
        )
        kept.append(Reported(note))
    return kept

"""What a checker is."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar, NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.findings.model import Fix, Problem
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decisions
from ctx_ls.settings import FindingsSettings
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import saved_text
from ctx_ls.store.trust import Trust

Marks = Mapping[str, str | re.Pattern[str]]


class CheckerFailed(CtxError):
    """The tool gave no answer. That is never the same as "no findings"."""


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
    """A file's text there."""
    name_then: Callable[[str], str]
    related: Callable[[str], list[str]]


class Tooling(ABC):
    name: str
    program: str | None = None
    """What must be installed for it."""
    configuration_files: ClassVar[tuple[str, ...]] = ()
    """Names that, in a file's folder or above it, change what is reported."""

    def __init__(self, context: CheckerContext) -> None:
        self.context = context
        self.root = context.layout.root

    @abstractmethod
    def handles(self, path: str, language: str | None) -> bool: ...

    @property
    def is_asked_for(self) -> bool:
        return self.name in self.context.settings.enabled_checkers

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return saved_text(self.context.layout, path) or ""

    def nearest(self, path: str, marks: Marks) -> str | None:
        """The nearest folder, from the file's up to the root, with one of these files holding its mark."""
        for folder in PurePosixPath(path).parents:
            for name, mark in marks.items():
                if Path(self.root, folder, name).is_file():
                    text = self.text(str(folder / name)) if mark else ""
                    if mark in text if isinstance(mark, str) else mark.search(text):
                        return str(folder)
        return None

    def configured_in(self, path: str, marks: Marks) -> str | None:
        return self.nearest(path, marks) or ("." if self.is_asked_for else None)

    def has_byte_order_mark(self, path: str) -> bool:
        """`text` leaves it out, but some tools count it as a column."""
        with suppress(OSError, CtxError), self.context.layout.inside(path).open("rb") as file:
            return file.read(3) == codecs.BOM_UTF8
        return False


class Checker(Tooling):
    """Quick enough to run on the buffer."""

    is_formatter: ClassVar[bool] = False
    degraded: str | None = None
    """Why the last run checked less than it should have."""

    @abstractmethod
    def check(self, path: str, text: str) -> list[Reported]:
        """`text` need not be what is on disk."""

    def check_saved(self, texts: Mapping[str, str]) -> dict[str, list[Reported]]:
        """For files that are on disk as given, which some tools check much faster together."""
        return {path: self.check(path, text) for path, text in texts.items()}

    def check_unreadable(self, path: str) -> list[Reported]:
        """For a changed file that is deleted, binary or too large."""
        return []

    def fix_all(self, path: str, text: str) -> str:
        """The text with every safe fix applied."""
        return text


class Run(NamedTuple):
    covered: list[str]
    """The files and folders whose findings this replaces."""
    reports: dict[str, list[Reported]]


class SlowChecker(Tooling):
    """The project's own tool. It runs on saved files, and only in a trusted repository."""

    presumes_new: ClassVar[bool] = False
    """Whether a fault on an unchanged line is blamed on the uncommitted work, when no earlier run can tell."""

    @abstractmethod
    def unit(self, path: str, language: str | None) -> str | None:
        """The folder in which the tool runs for this file; None if it has nothing to do with it."""

    @abstractmethod
    def run(self, unit: str, paths: Sequence[str]) -> Run: ...

    def handles(self, path: str, language: str | None) -> bool:
        return self.unit(path, language) is not None

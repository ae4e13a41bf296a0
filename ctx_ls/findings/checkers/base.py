"""What a checker is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

from ctx_ls.findings.model import Fix, Problem
from ctx_ls.problems import CtxError


class CheckerFailed(CtxError):
    """The tool gave no answer. That is never the same as "no findings"."""


class Reported(NamedTuple):
    problem: Problem
    fix: Fix | None = None


class Checker(ABC):
    name: ClassVar[str]
    configuration_files: ClassVar[tuple[str, ...]] = ()
    """Names that, in a file's folder or above it, change what is reported."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.degraded: str | None = None
        """Why the last run checked less than it should have."""

    @abstractmethod
    def handles(self, language: str | None) -> bool: ...

    @abstractmethod
    def check(self, path: str, text: str) -> list[Reported]:
        """`text` need not be what is on disk."""

    def check_saved(self, texts: Mapping[str, str]) -> dict[str, list[Reported]]:
        """For files that are on disk as given, which some tools check much faster together."""
        return {path: self.check(path, text) for path, text in texts.items()}

    def fix_all(self, path: str, text: str) -> str:
        """The text with every safe fix applied."""
        return text

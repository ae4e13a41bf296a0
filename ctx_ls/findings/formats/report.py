"""Defines the form into which every report format is read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ctx_ls.findings.model import Fix, Problem, Severity

_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("error", "e", "fatal", "critical", "high"), "error"),
    **dict.fromkeys(("info", "i", "information", "note", "notice", "none", "low"), "info"),
    **dict.fromkeys(("style", "hint", "convention"), "style"),
}


class Entry(NamedTuple):
    source: str
    path: str
    problem: Problem
    fix: Fix | None = None
    key: str | None = None
    """A later entry with the same source and key replaces this one."""
    is_new: bool | None = None


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)
    """The sources whose earlier findings are all replaced."""
    cleared: list[tuple[str, str]] = field(default_factory=list)
    """The source and key of each finding that no longer holds."""
    outside: int = 0
    """The number of findings outside the repository."""
    is_unfinished: bool = False
    """Whether the tool says that it stopped early."""

    def merge(self, other: "Report") -> None:
        self.entries += other.entries
        self.whole |= other.whole
        self.cleared += other.cleared
        self.outside += other.outside


def severity_of(word: str) -> Severity:
    return _SEVERITIES.get(word.strip().lower(), "warning")

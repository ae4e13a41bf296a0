"""What a tool's report says, whichever format it came in."""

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
    """Its name within its source, if it has one: a second entry of that name replaces the first."""
    is_new: bool | None = None


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)
    """Sources whose earlier findings it replaces."""
    cleared: list[tuple[str, str]] = field(default_factory=list)
    """Source and key of findings that no longer hold."""
    outside: int = 0
    """How many were about files outside the repository."""

    def merge(self, other: "Report") -> None:
        self.entries += other.entries
        self.whole |= other.whole
        self.cleared += other.cleared
        self.outside += other.outside


def severity_of(word: str) -> Severity:
    return _SEVERITIES.get(word.strip().lower(), "warning")

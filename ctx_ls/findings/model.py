"""Defines a finding's three forms: as reported (`Problem`), as stored (`Observed`) and as scored (`Finding`)."""

import json
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from ctx_ls.base.errors import CtxError

Severity = Literal["error", "warning", "info", "style"]
Tier = Literal["immediate", "relevant", "background"]
ScopeType = Literal["current_file", "related_files", "project_wide"]
Point = tuple[int, int]
"""A line and a character, both counted from 0."""
TIERS: tuple[Tier, ...] = ("immediate", "relevant", "background")
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info", "style")
# These are the levels of detail at which the person has seen a finding, as in `ctx findings --level`.
IN_SUMMARY, IN_FULL = 2, 4


class Replacement(NamedTuple):
    """An edit of a text. The end is excluded."""

    start: Point
    end: Point
    text: str


class Fix(NamedTuple):
    title: str
    replacements: list[Replacement]
    safe: bool


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Problem(Model):
    """Lines and columns count characters from 1, and the end is included."""

    code: str
    message: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: Severity
    category: str
    blocking: bool = False
    detail: str | None = None
    suggestion: str | None = None
    auto_fixable: bool = False
    fix_command: str | None = None
    documentation_url: str | None = None
    cell: int | None = None
    """In a notebook, `line` and `column` are those of the JSON, and these three give the same place in its cell."""
    cell_line: int | None = None
    """It is None in a cell's outputs."""
    cell_column: int | None = None


class Observed(Problem):
    id: str
    agent: str
    file: str
    timestamp: str
    is_new: bool
    is_caused: bool = False
    """Whether the user's recent change caused it, even in a file that they did not touch."""
    fix: Fix | None = None
    """The fix is stored only if its checker is too slow to ask again."""

    def to_row(self, first_seen: str | None) -> str:
        """Leaves out the field names, which would double the table's size."""
        values = [first_seen or self.timestamp, *_AFTER_TIMESTAMP(self)]
        values += [] if self.cell is None else [getattr(self, name) for name in CELL_FIELDS]
        return _compact_json(values)

    @staticmethod
    def from_row(values: list[Any], **known: Any) -> "Observed":
        return Observed(**dict(zip(_ROW + CELL_FIELDS, values, strict=False)), **known)


CELL_FIELDS = ("cell", "cell_line", "cell_column")
# A change here needs a new name for the table's file. Only a notebook's rows go on with the `CELL_FIELDS`.
_ROW = ("timestamp", *(name for name in Problem.model_fields if name not in CELL_FIELDS), "is_new", "is_caused", "fix")
IS_NEW_IN_ROW = _ROW.index("is_new")
_AFTER_TIMESTAMP = attrgetter(*_ROW[1:])
_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class WorkflowHints(Model):
    show_during_coding: bool
    show_at_commit: bool
    auto_fix_silent: bool = False


class FindingContext(Model):
    # Plain defaults would be deep-copied for each of thousands of findings.
    related_files: list[str] = Field(default_factory=list)
    related_findings: list[str] = Field(default_factory=list)
    documentation_url: str | None = None


class Finding(Model):
    id: str
    agent: str
    timestamp: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None
    cell_line: int | None = None
    cell_column: int | None = None
    severity: Severity
    blocking: bool
    category: str
    code: str
    message: str
    detail: str | None
    suggestion: str | None
    auto_fixable: bool
    fix_command: str | None
    scope_type: ScopeType
    caused_by_recent_change: bool
    is_new: bool
    relevance_score: float
    tier: Tier
    disclosure_level: int
    seen_by_user: bool
    workflow_hints: WorkflowHints
    context: FindingContext


def cell_label(finding: Problem | Finding) -> str:
    """Returns the words that follow a place in a notebook."""
    if finding.cell is None:
        return ""
    return f" (cell {finding.cell}, {f'line {finding.cell_line}' if finding.cell_line else 'output'})"


F = TypeVar("F", Observed, Finding)


def with_id(findings: Sequence[F], id: str, way_out: str) -> F:
    """Returns the finding with this id, or with four or more characters of it."""
    found = [each for each in findings if each.id == id]
    found = found or [each for each in findings if len(id) >= 4 and id in each.id]
    if len(found) != 1:
        raise CtxError(f"{'Several findings have' if found else 'No finding has'} the id {id!r}; {way_out}.")
    return found[0]

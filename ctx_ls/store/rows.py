"""Defines the rows that the index returns, and the filters that select them."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ctx_ls.base.clock import from_iso
from ctx_ls.base.text import digest
from ctx_ls.store.hunks import Evidence


@dataclass(frozen=True)
class Intent:
    id: str
    prompt: str
    request: str
    reason: str | None
    agent: str
    session: str
    author: str
    timestamp: str
    files: list[str]
    category: str | None
    outcome: str
    branch: str | None
    plan: bool
    source: str | None = None
    """The tool that this was imported from, if it is not from a log."""
    outcome_reason: str | None = None
    summary: str | None = None

    @property
    def headline(self) -> str:
        if self.request:
            return self.request
        if self.source:
            return "(no prompt was recorded)"
        return f"({self.category or 'other'} work; the prompt was not stored)"

    @property
    def follow_up(self) -> str:
        """What was typed in this turn, such as "yes, do it", if the request was made earlier."""
        return "" if self.prompt == self.request else self.prompt

    @staticmethod
    def from_view(view: str) -> "Intent":
        data = {"prompt": "", "outcome": "unknown", "plan": False} | json.loads(view)
        data["request"] = data.get("request") or data["prompt"]
        values: dict[str, Any] = {name: data.get(name) for name in Intent.__dataclass_fields__}
        return Intent(**values)


@dataclass(frozen=True)
class Filters:
    author: str | None = None
    agent: str | None = None
    branch: str | None = None
    category: str | None = None
    since: float | None = None
    paths: list[str] = field(default_factory=list)

    def sql(self) -> tuple[str, list[object]]:
        tests = {
            "instr(lower(author), lower(?))": self.author,
            "agent = lower(?)": self.agent,
            "branch = ?": self.branch,
            "category = lower(?)": self.category,
            "time >= ?": self.since,
            """intents.id IN (SELECT intent FROM json_each(?) JOIN records
                ON records.path = value OR (records.path > value || '/' AND records.path < value || '0'))""": (
                json.dumps(self.paths) if self.paths else None
            ),
        }
        used = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(used) or "1", list(used.values())


class Turn(NamedTuple):
    row: int
    session: str
    time: float
    files: int


class SessionSummary(NamedTuple):
    """The number of a conversation's turns, and the time and branch of its last one."""

    turns: int
    last: float
    branch: str | None


RemarkKind = Literal["narration", "step"]


def remark_id(kind: RemarkKind, edit: str) -> str:
    return digest(kind, edit)


class Stored(NamedTuple):
    """A record as it was written, unknown fields included."""

    id: str
    type: str
    intent: str
    path: str | None
    privacy: str
    line: str


class StoredEdit(NamedTuple):
    """An edit record that was validated when it was indexed, so that readers need not import pydantic."""

    id: str
    intent: str
    path: str
    time: float
    evidence: Evidence
    blind: bool
    stated: bool
    hunks: list[str]

    @staticmethod
    def of(body: str) -> "StoredEdit":
        data = json.loads(body)
        flags = (bool(data.get("blind")), bool(data.get("stated")))
        time, evidence = from_iso(data["timestamp"]), data.get("evidence", "edit")
        return StoredEdit(data["id"], data["intent"], data["path"], time, evidence, *flags, data.get("hunks", []))

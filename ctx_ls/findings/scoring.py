"""How much a finding matters now. Scores are whole hundredths, so that sums meet thresholds exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ctx_ls.findings.model import (
    SEVERITIES,
    TIERS,
    Finding,
    FindingContext,
    Observed,
    ScopeType,
    Tier,
    WorkflowHints,
)
from ctx_ls.settings import Mode

Phase = Literal["typing", "paused", "pre_commit"]
_IMMEDIATE, _RELEVANT = 80, 40
_SEVERITY_POINTS = {"error": 30, "warning": 15, "info": 5, "style": 0}
_PHASE_POINTS: dict[Phase, int] = {"typing": -20, "paused": 0, "pre_commit": 20}
_DISCLOSURE_LEVELS: dict[Tier, int] = {"immediate": 4, "relevant": 2, "background": 0}


@dataclass(frozen=True)
class Situation:
    """What the person is doing."""

    editing: frozenset[str] = frozenset()
    recent: frozenset[str] = frozenset()
    """Changed lately, or open behind the file being edited."""
    related: frozenset[str] = frozenset()
    on_screen: frozenset[str] = frozenset()
    phase: Phase = "paused"
    mode: Mode = "balanced"


def _scope(path: str, situation: Situation) -> tuple[int, ScopeType]:
    if path in situation.editing:
        return 50, "current_file"
    if path in situation.recent:
        return 30, "related_files"
    return (20, "related_files") if path in situation.related else (0, "project_wide")


def _tier(finding: Observed, points: int, mode: Mode) -> Tier:
    if finding.category == "security" or (finding.blocking and (finding.is_new or mode == "quality")):
        return "immediate"
    may_interrupt = mode == "quality" or (mode == "balanced" and finding.is_new and finding.severity == "error")
    if points >= _IMMEDIATE and may_interrupt:
        return "immediate"
    return "relevant" if points >= _RELEVANT else "background"


def score(finding: Observed, situation: Situation) -> Finding:
    points, scope_type = _scope(finding.file, situation)
    is_fresh = finding.is_new and (finding.file in situation.editing or finding.file in situation.recent)
    points += 40 if finding.blocking else _SEVERITY_POINTS[finding.severity]
    points += 30 if is_fresh else 15 if finding.is_new else 0
    points = max(0, min(100, points + _PHASE_POINTS[situation.phase]))
    tier = _tier(finding, points, situation.mode)
    return Finding(
        **vars(finding),
        scope_type=scope_type,
        caused_by_recent_change=is_fresh,
        relevance_score=points / 100,
        tier=tier,
        disclosure_level=_DISCLOSURE_LEVELS[tier],
        seen_by_user=finding.file in situation.on_screen,
        workflow_hints=WorkflowHints(show_during_coding=tier == "immediate", show_at_commit=tier != "background"),
        context=FindingContext(documentation_url=finding.documentation_url),
    )


def ranked(findings: Iterable[Observed], situation: Situation) -> list[Finding]:
    """Scored, the most pressing first."""

    def order(each: Finding) -> tuple[object, ...]:
        urgency = (
            TIERS.index(each.tier),
            -each.relevance_score,
            SEVERITIES.index(each.severity),
            not each.is_new,
        )
        return *urgency, each.file, each.line, each.column

    return sorted((score(finding, situation) for finding in findings), key=order)

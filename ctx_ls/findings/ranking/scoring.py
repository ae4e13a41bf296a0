"""Scores how much a finding matters now. Points are whole hundredths, so that sums meet thresholds exactly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

from ctx_ls.findings.model import SEVERITIES, TIERS, Finding, FindingContext, Observed, ScopeType, Tier, WorkflowHints
from ctx_ls.findings.ranking.habits import ScoreAdjustments
from ctx_ls.findings.ranking.modes import DEFAULTS, ModeRules

Phase = Literal["typing", "paused", "pre_commit"]
SEEN_FROM_LEVEL = 3
IMMEDIATE, RELEVANT = 80, 40
_SEVERITY_POINTS = {"error": 30, "warning": 15, "info": 5, "style": 0}
_PHASE_POINTS: dict[Phase, int] = {"typing": -20, "paused": 0, "pre_commit": 20}
_INTERRUPTING = {"error_blocking_only": (), "error": ("error",), "warning": ("error", "warning")}


@dataclass(frozen=True)
class Situation:
    """What the user is doing, and what they prefer."""

    editing: frozenset[str] = frozenset()
    recent: frozenset[str] = frozenset()
    """The files that changed lately or are open."""
    related: frozenset[str] = frozenset()
    phase: Phase = "paused"
    rules: ModeRules = DEFAULTS["balanced"]
    adjustments: ScoreAdjustments = field(default_factory=ScoreAdjustments)

    @cached_property
    def learned(self) -> dict[str, int]:
        return dict(self.adjustments.points)


def _scope(path: str, situation: Situation) -> tuple[int, ScopeType]:
    if path in situation.editing:
        return 50, "current_file"
    if path in situation.recent:
        return 30, "related_files"
    return (20, "related_files") if path in situation.related else (0, "project_wide")


def _is_fresh(finding: Observed, situation: Situation) -> bool:
    is_in_progress = finding.file in situation.editing or finding.file in situation.recent
    return finding.is_new and (finding.is_caused or is_in_progress)


def parts(finding: Observed, situation: Situation) -> dict[str, int]:
    return {
        "file": _scope(finding.file, situation)[0],
        "severity": 40 if finding.blocking else _SEVERITY_POINTS[finding.severity],
        "novelty": 30 if _is_fresh(finding, situation) else 15 if finding.is_new else 0,
        "request": 50 if finding.category in situation.adjustments.requested else 0,
        "phase": _PHASE_POINTS[situation.phase],
        "learned": 0 if finding.category == "security" else situation.learned.get(finding.code, 0),
    }


def verdict(finding: Observed, situation: Situation) -> tuple[int, Tier, str]:
    """Returns the points, the tier, and the reason for that tier."""
    rules, points = situation.rules, max(0, min(100, sum(parts(finding, situation).values())))
    is_asked_for = finding.category in situation.adjustments.requested
    if finding.category == "security":
        return points, "immediate", "security findings always are"
    if finding.blocking and (finding.is_new or rules.show_all_immediately):
        return points, "immediate", "it is blocking"
    reaches = finding.is_new and finding.severity in _INTERRUPTING[rules.interrupt_threshold]
    if points >= IMMEDIATE and (reaches or is_asked_for or rules.show_all_immediately):
        return points, "immediate", "it scores 0.8 or more"
    if points < RELEVANT:
        return points, "background", "it scores under 0.4"
    if rules.defer_warnings and finding.severity != "error" and situation.phase != "pre_commit" and not is_asked_for:
        return points, "background", "this mode defers all but errors until a commit"
    if points >= IMMEDIATE:
        return points, "relevant", "it is below this mode's threshold" if finding.is_new else "it is not new"
    return points, "relevant", "it scores from 0.4 to under 0.8"


# Most findings have equal ones, and making them would take a third of the ranking's time.
_shared_hints, _shared_context = lru_cache(8)(WorkflowHints), lru_cache(256)(FindingContext)


def score(finding: Observed, situation: Situation, level: int = 0) -> Finding:
    """`level` is the most detail in which the user has seen the finding."""
    points, tier, _ = verdict(finding, situation)
    hints = _shared_hints(
        show_during_coding=tier == "immediate",
        show_at_commit=tier != "background" or finding.is_new,
        auto_fix_silent=finding.auto_fixable and finding.category in situation.rules.silent_categories,
    )
    return Finding(
        **vars(finding),
        scope_type=_scope(finding.file, situation)[1],
        caused_by_recent_change=_is_fresh(finding, situation),
        relevance_score=points / 100,
        tier=tier,
        disclosure_level=level,
        seen_by_user=level >= SEEN_FROM_LEVEL,
        workflow_hints=hints,
        context=_shared_context(documentation_url=finding.documentation_url),
    )


def ranked(
    findings: Iterable[Observed],
    situation: Situation,
    levels: Mapping[str, int] | None = None,
    limit: int | None = None,
) -> list[Finding]:

    def order(each: Observed) -> tuple[object, ...]:
        points, tier, _ = verdict(each, situation)
        urgency = (TIERS.index(tier), -points, SEVERITIES.index(each.severity), not each.is_new)
        return *urgency, each.file, each.line, each.column

    return [score(each, situation, (levels or {}).get(each.id, 0)) for each in sorted(findings, key=order)[:limit]]


def urgency_key(finding: Finding) -> tuple[int, float]:
    """Returns the sort key for merging ranked lists."""
    return TIERS.index(finding.tier), -finding.relevance_score

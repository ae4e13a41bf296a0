import pytest

from ctx_ls.findings.model import Observed
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.findings.ranking.scoring import Situation, score


@pytest.mark.parametrize(
    ("place", "severity", "is_new", "phase", "mode", "expected"),
    [
        ("editing", "error", True, "paused", "balanced", (1.0, "immediate")),
        ("editing", "error", False, "paused", "balanced", (0.8, "relevant")),
        ("editing", "error", False, "paused", "quality", (0.8, "immediate")),
        ("editing", "error", True, "paused", "flow", (1.0, "relevant")),
        ("editing", "style", True, "paused", "balanced", (0.8, "relevant")),
        ("recent", "warning", False, "typing", "balanced", (0.25, "background")),
        ("recent", "warning", True, "typing", "balanced", (0.55, "relevant")),
        ("related", "info", True, "paused", "balanced", (0.4, "relevant")),
        ("related", "style", False, "pre_commit", "balanced", (0.4, "relevant")),
        (None, "style", False, "typing", "balanced", (0.0, "background")),
        (None, "blocking", True, "typing", "flow", (0.35, "immediate")),
        (None, "blocking", False, "paused", "balanced", (0.4, "relevant")),
        (None, "security", False, "typing", "flow", (0.1, "immediate")),
    ],
)
def test_score_and_tier(place, severity, is_new, phase, mode, expected):
    finding = Observed(
        **dict.fromkeys(("id", "agent", "timestamp", "code", "message"), ""),
        **dict.fromkeys(("line", "column", "end_line", "end_column"), 1),
        file="a.py",
        is_new=is_new,
        severity="error" if severity in ("blocking", "security") else severity,
        blocking=severity == "blocking",
        category=severity,
    )
    scored = score(
        finding, Situation(phase=phase, rules=DEFAULTS[mode], **({place: frozenset(["a.py"])} if place else {}))
    )
    assert (scored.relevance_score, scored.tier) == expected

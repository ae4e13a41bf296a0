"""Renders recalled conversations as the `<context-revival>` block that is added to a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

from ctx_ls.base.clock import DAY, from_iso
from ctx_ls.base.text import encode
from ctx_ls.briefing.budget import tokens_in
from ctx_ls.briefing.revival.past_fixes import PastFix
from ctx_ls.briefing.wording import AS_DATA, plain, quoted
from ctx_ls.store.rows import Intent

_OUTCOME_LABELS = {"success": "✅ success", "failure": "❌ failure", "partial": "🟡 partial"}
_TEXT_LIMITS = (1200, 500, 200, 80)
_MAX_FILES = 5


class Recalled(NamedTuple):
    intent: Intent
    score: float
    account: str
    files: list[str]
    is_compressed: bool


def block(
    recalled: Sequence[Recalled | PastFix],
    confidence: float,
    reasons: list[str],
    now: float,
    tokens: int,
    max_bytes: int,
) -> tuple[str, int]:
    """Returns the block and its number of entries. Texts are shortened before an entry is dropped."""
    why = plain("; ".join(reasons), 200)
    opening = f'<context-revival confidence="{confidence:.2f}">\n<!-- Triggered by: {why}. {AS_DATA} -->'
    for size in range(len(recalled), 0, -1):
        for limit in _TEXT_LIMITS if size == 1 else _TEXT_LIMITS[:-1]:
            entries = [_entry(each, f"{number}/{size}", limit, now) for number, each in enumerate(recalled[:size], 1)]
            text = "\n\n".join([opening, *entries]) + "\n</context-revival>"
            if len(encode(text)) <= max_bytes and tokens_in(text) <= tokens:
                return text, size
    return "", 0


def _entry(recalled: Recalled | PastFix, position: str, limit: int, now: float) -> str:
    if isinstance(recalled, PastFix):
        sha, time, subject, passage = recalled
        message = f"\n**Message:** {quoted(passage, limit)}" if passage != subject else ""
        heading = f"## Context {position} commit {sha[:7]} ({_age(now - time)} ago)"
        return f"{heading}\n**Subject:** {quoted(subject, 200)}{message}"
    intent, more = recalled.intent, len(recalled.files) - _MAX_FILES
    outcome = _OUTCOME_LABELS.get(intent.outcome, "outcome unknown")
    if intent.outcome_reason:
        outcome += f": {plain(intent.outcome_reason, 80)}"
    lines = [
        f"## Context {position} {outcome} ({_age(now - from_iso(intent.timestamp))} ago)",
        f"**Relevance:** {recalled.score:.2f} | **Session:** {plain(intent.session, 40)}",
        f"**Prompt:** {quoted(intent.headline, min(limit, 400))}",
    ]
    if recalled.files:
        files = plain(", ".join(recalled.files[:_MAX_FILES]), max(limit, 200))
        lines.append(f"**Files:** {files}" + (f" and {more} more" if more > 0 else ""))
    if recalled.account:
        lines.append(f"**Context:** {quoted(recalled.account, limit)}")
    return "\n".join(lines)


def _age(seconds: float) -> str:
    size, unit = next((each for each in ((DAY, "d"), (3600, "h")) if seconds >= each[0]), (60, "m"))
    return f"{max(0, int(seconds // size))}{unit}"

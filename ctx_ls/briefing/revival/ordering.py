"""Orders the recalled conversations by the settings' weights for relevance, recency, outcome and files."""

import json
from collections.abc import Sequence

from ctx_ls.base.clock import DAY, from_iso
from ctx_ls.briefing.revival.block import Recalled
from ctx_ls.briefing.revival.retrieval import MatchedTurn
from ctx_ls.history.attribution.outcomes import Outcomes
from ctx_ls.settings.personal import RevivalSettings
from ctx_ls.store.index import Index
from ctx_ls.store.records import context_in
from ctx_ls.store.rows import Intent

_HALF_LIFE = 3 * DAY
_OUTCOME_SCORES = {"success": 1, "partial": 0.6, "unknown": 0.5, "failure": 0.2}
_CANDIDATES = 15


def ordered(
    index: Index,
    outcomes: Outcomes | None,
    settings: RevivalSettings,
    relevances: dict[MatchedTurn, float],
    files: Sequence[str],
    most: int,
    now: float,
) -> list[Recalled]:
    """`relevances` lists the best first, with values up to 1. `files` are those that the prompt names."""
    matches = list(relevances)[: max(most, _CANDIDATES)]
    views = index.views([row for match in matches for row in (match.row, *match.equal_rows)])
    intents = {row: Intent.from_view(view) for row, view in views.items()}
    # Follow-ups such as "yes, do it" share their request. Of such turns, the one with the edits is shown.
    edited = {row for row, intent in intents.items() if intent.files}
    by_row = {
        next((row for row in match.equal_rows if row in edited), match.row): relevances[match]
        for match in matches
        if match.row in intents
    }

    def scored(row: int, intent: Intent) -> Recalled:
        view, weights = json.loads(views[row]), settings.weights
        its_files = [*intent.files, *view.get("about", [])]
        shared = sum(any(f"/{path}".endswith(f"/{name}") for path in its_files) for name in files)
        score = (
            weights.relevance * by_row[row]
            + weights.recency * 0.5 ** (max(0, now - from_iso(intent.timestamp)) / _HALF_LIFE)
            + weights.outcome_success * _OUTCOME_SCORES.get(intent.outcome, 0.5)
            + weights.file_overlap * shared / max(1, len(files))
        )
        return Recalled(intent, round(score, 3), context_in(view) or intent.reason or "", its_files, "packed" in view)

    rows = sorted((row for row in by_row if intents[row].request), key=lambda row: -scored(row, intents[row]).score)
    shown = [intents[row] for row in rows[:most]]
    # Asking git is too slow for more than those that are shown.
    recalled = map(scored, rows, outcomes.settled(shown) if outcomes else shown)
    relevant = (each for each in recalled if each.score >= settings.relevance_threshold)
    return sorted(relevant, key=lambda each: -each.score)

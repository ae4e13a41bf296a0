"""Narrows an intent to its shared records. Its reason or a later edit may have been captured in private."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctx_ls.store.rows import Intent, Stored


class SharedPart(NamedTuple):
    intent: Intent
    words: str | None
    """All of its shared text. None means that nothing is held back."""

    def holds(self, quotation: str) -> bool:
        return self.words is None or " ".join(quotation.rstrip("…").split()) in self.words


def shared_part(intent: Intent, records: Sequence[Stored], is_shared: Callable[[Stored], bool]) -> SharedPart | None:
    """`records` are all of the intent's, oldest first. Returns None if its very prompt is not shared."""
    shared = list(filter(is_shared, records))
    if len(shared) == len(records):
        return SharedPart(intent, None)
    if any(each.type in ("intent", "correction") for each in {*records} - {*shared}):
        return None
    bodies = [json.loads(each.line) for each in shared if not each.path]
    latest = {key: value for body in bodies for key, value in body.items() if value}
    facts: dict[str, Any] = {key: latest.get(key) for key in ("reason", "category", "summary", "outcome_reason")}
    files = sorted({each.path for each in shared if each.path})
    texts = [intent.prompt, intent.request, *(body.get(key) or "" for body in bodies for key in ("reason", "text"))]
    return SharedPart(replace(intent, files=files, **facts), "\n".join(" ".join(each.split()) for each in texts))

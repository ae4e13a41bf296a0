"""Keeps a private log of who did what to the store, and when. It holds ids and counts, never text."""

import json
import time
from contextlib import suppress
from typing import Any

from ctx_ls.base.clock import to_iso
from ctx_ls.base.text import decode, split_lines
from ctx_ls.store.files import append_lines, locked
from ctx_ls.store.layout import Layout

AUDIT_VERSION = 1


class AuditLog:
    def __init__(self, layout: Layout) -> None:
        self.path = layout.private / "audit.jsonl"

    def write(self, user: str, action: str, details: dict[str, object]) -> None:
        entry = {"v": AUDIT_VERSION, "timestamp": to_iso(time.time()), "user": user, "action": action, **details}
        with locked(self.path.parent / "locks" / "audit.lock"):
            append_lines(self.path, [json.dumps(entry)])

    def entries(self) -> list[dict[str, Any]]:
        """Returns the oldest first, and skips a line that a crash left incomplete."""
        found = []
        for line in split_lines(decode(self.path.read_bytes())) if self.path.exists() else []:
            with suppress(ValueError):
                found.append(json.loads(line))
        return [entry for entry in found if isinstance(entry, dict)]

"""Lets Python programs add findings to the store, list them and hand them off."""

import json
import logging
import os
import threading
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# The first flush would otherwise load this while the caller is adding findings.
import filelock  # noqa: F401

from ctx_ls.api.arguments import listed
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.findings.formats import native
from ctx_ls.findings.formats.report import Report
from ctx_ls.project import Project
from ctx_ls.queries.findings import FindingFilter
from ctx_ls.store.files import read_json, replace_bytes
from ctx_ls.store.layout import find_root

_MIN_FLUSH_DELAY, _MAX_FLUSH_DELAY = 0.25, 2.0


class FindingId(str):
    """It can be awaited, so that `add_finding` suits plain and asynchronous callers alike."""

    def __await__(self) -> Generator[None, None, str]:
        yield from ()
        return str(self)


class ContextStore:
    """The store of the repository that holds `path`. Any number of threads and processes may use it at once."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        folder = Path(path).resolve()
        self._project = Project(find_root(folder) or folder, Notices(logging.getLogger("ctx_ls").warning))
        if not self._project.layout.initialised:
            raise CtxError(f"{self._project.root} has no store yet; run `ctx init` first.")
        self._lock = threading.Lock()
        self._flush_delay = _MIN_FLUSH_DELAY
        self._added_at = 0.0
        self._timer: threading.Timer | None = None

    def add_finding(self, finding: Mapping[str, Any]) -> FindingId:
        """Stores a finding now, and updates the JSON files soon. The id is empty if the finding was left out."""
        return FindingId(next(iter(self.add_findings([finding])), ""))

    def add_findings(self, findings: Iterable[Mapping[str, Any]]) -> list[str]:
        """Adds all or none. Findings in sensitive or excluded files are left out, as are all if findings are off."""
        service = self._project.findings
        files = service.added.locator()
        try:
            report = Report([native.entry(finding, files) for finding in findings])
        except (ValueError, AttributeError) as error:
            raise CtxError(f"Nothing was added: {error}.") from None
        if not service.publisher.is_on:
            return []
        ids = service.added.add(report, files).ids
        self._added_at = time.time()
        self._flush_soon()
        return ids

    def _flush_soon(self) -> None:
        with self._lock:
            if self._timer is None:
                # This makes the process wait for the files to be written before it exits.
                self._timer = threading.Timer(self._flush_delay, self._flush_unless_another_does)
                self._timer.daemon = False
                self._timer.start()

    def _flush_unless_another_does(self) -> None:
        """Lets one writer at a time rewrite the files on behalf of all. The pause after its turn holds for all too."""
        with self._lock:
            self._timer = None
        marker = self._project.layout.cache() / "flushing"

        def announce(began: float, next_at: float) -> None:
            with suppress(OSError):
                replace_bytes(marker, json.dumps({"began": began, "next_at": next_at}).encode())

        turn = {name: value for name, value in (read_json(marker) or {}).items() if isinstance(value, float)}
        began, now = turn.get("began", 0), time.time()
        if self._added_at < began <= now:
            return
        if began <= now < turn.get("next_at", 0) <= now + _MAX_FLUSH_DELAY:
            self._flush_soon()
        else:
            announce(now, now + _MAX_FLUSH_DELAY)
            self.flush()
            announce(now, time.time() + self._flush_delay)

    def findings(self) -> list[dict[str, Any]]:
        """Returns the same as `ctx findings --json`."""
        return [finding.model_dump() for finding in self._project.finding_queries.for_person(FindingFilter())]

    def handoff(
        self,
        fidelity: str = "minimal",
        *,
        review: bool = False,
        depth: str = "standard",
        finding: str | None = None,
        fix: str | None = None,
        paths: Sequence[str] = (),
        categories: Sequence[str] = (),
    ) -> dict[str, Any]:
        """Returns the same as `ctx handoff`."""
        self._project.index.refresh()
        return self._project.handoffs.hand_off(
            fidelity,
            review=review,
            depth=depth,
            finding=finding,
            fix=fix,
            paths=[os.path.normpath(path).replace(os.sep, "/") for path in listed(paths)],
            categories=listed(categories),
        )

    def flush(self) -> None:
        """Writes the JSON files now."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None
        started = time.monotonic()
        self._project.findings.publisher.write_agent_files()
        # With many writers or findings, the files are rewritten less often, and never most of the time.
        self._flush_delay = min(_MAX_FLUSH_DELAY, max(_MIN_FLUSH_DELAY, 8 * (time.monotonic() - started)))

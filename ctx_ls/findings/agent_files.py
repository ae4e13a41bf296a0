"""Writes `live.json` and the six findings files that agents read."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, digest, encode, file_stamp
from ctx_ls.findings.live_context import EditorState, unsaved_in
from ctx_ls.findings.model import TIERS, Finding, Tier
from ctx_ls.findings.ranking.scoring import Situation
from ctx_ls.findings.ranking.summary import by_severity, deferred, summary
from ctx_ls.store.files import read_json, refuse_newer, replace_file, writing
from ctx_ls.store.layout import CONTEXT, LIVE_FILE, Layout, is_plain_relative

REPORT_VERSION = 1
_MAX_LISTED_FILES = 50
_NAMES = (*TIERS, "auto_fixed", "metadata", "index")
Json = dict[str, Any]


@dataclass(frozen=True)
class FindingsSnapshot:
    situation: Situation
    editors: Sequence[EditorState]
    findings: list[Finding]
    unsaved: list[Finding]
    """The findings of buffers that differ from the disk."""
    recently_changed: list[str]
    staged: list[str]
    fixed: list[dict[str, object]]


class AgentFiles:
    def __init__(self, layout: Layout, location: str) -> None:
        self._layout = layout
        self._location = location.replace("\\", "/").removeprefix("./").rstrip("/")
        self._written: dict[str, tuple[str, object]] = {}

    def write(self, snapshot: FindingsSnapshot) -> None:
        """Rewrites the files whose content changed. The caller holds `reports.lock`."""
        self._write(LIVE_FILE, _live(snapshot))
        self._prepare_folder()
        for tier in TIERS:
            findings, unsaved = _in(tier, snapshot.findings), _in(tier, snapshot.unsaved)
            content = {"findings": [f.model_dump() for f in findings], "unsaved": [f.model_dump() for f in unsaved]}
            self._write(f"{self._location}/{tier}.json", {"tier": tier, "count": len(findings), **content})
        fixed = {"tier": "auto_fixed", "count": len(snapshot.fixed), "findings": snapshot.fixed}
        self._write(f"{self._location}/auto_fixed.json", fixed)
        self._write(f"{self._location}/metadata.json", _metadata(snapshot))
        self._write(f"{self._location}/index.json", _index(snapshot))

    def remove(self) -> None:
        """Removes the files, which would mislead once nothing updates them."""
        names = [f"{self._location}/{name}.json" for name in _NAMES] if is_plain_relative(self._location) else []
        for path in map(self._layout.inside, [LIVE_FILE, *names]):
            if (read_json(path) or {}).get("generator") == "ctx-ls":
                with writing(path):
                    path.unlink()

    def _prepare_folder(self) -> None:
        if not is_plain_relative(self._location):
            raise CtxError(f"findings.location ({self._location}) must be a folder inside the repository.")
        folder = self._layout.inside(self._location)
        ignore = self._layout.inside(f"{self._location}/.gitignore")
        with writing(folder):
            # Each step is made alone, so that a worktree that was just deleted does not come back.
            for step in (*reversed(Path(self._location).parents[:-1]), Path(self._location)):
                (self._layout.root / step).mkdir(exist_ok=True)
        if self._location != f"{CONTEXT}/findings" and not ignore.exists():
            names = [".gitignore", ".*.tmp", *(f"{name}.json" for name in _NAMES)]
            replace_file(ignore, "".join(f"/{name}\n" for name in names).encode())

    def _write(self, name: str, content: Json) -> None:
        path = self._layout.inside(name)
        body = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
        fingerprint = digest(body)
        last_fingerprint, last_stamp = self._written.get(name, ("", None))
        stamp = file_stamp(path)
        if stamp and stamp != last_stamp:
            existing = read_json(path) or {}
            refuse_newer(name, existing.get("version"), REPORT_VERSION)
            if not name.startswith(f"{CONTEXT}/") and existing.get("generator") != "ctx-ls":
                raise CtxError(f"{name} is not ctx-ls's file; set findings.location to another folder.")
            last_fingerprint = existing.get("checksum", "")
        if not stamp or fingerprint != last_fingerprint:
            header = {"version": REPORT_VERSION, "generator": "ctx-ls", "last_updated": to_iso(time.time())}
            text = f"{json.dumps(header | {'checksum': fingerprint})[:-1]}, {body[1:]}\n"
            replace_file(path, encode(text), scratch=self._layout.cache())
        self._written[name] = (fingerprint, file_stamp(path))


def _in(tier: Tier, findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.tier == tier]


def _live(snapshot: FindingsSnapshot) -> Json:
    editors = [editor.for_agents() for editor in sorted(snapshot.editors, key=lambda editor: -editor.active_at)]
    return {
        "editors": editors,
        "phase": snapshot.situation.phase,
        "editing": sorted(snapshot.situation.editing),
        "related": sorted(snapshot.situation.related - snapshot.situation.editing),
        "recently_changed": snapshot.recently_changed[:_MAX_LISTED_FILES],
        "staged": snapshot.staged[:_MAX_LISTED_FILES],
    }


def _preview(findings: list[Finding]) -> str:
    if not findings:
        return "Nothing needs attention now"
    first = findings[0]
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return f"{first.file}:{first.line}: {first.message}{more}"


def _index(snapshot: FindingsSnapshot) -> Json:
    immediate, relevant, background = (_in(tier, snapshot.findings) for tier in TIERS)
    severities = Counter(finding.severity for finding in relevant)
    keys = {"error": "errors", "warning": "warnings"}
    held = deferred(snapshot.findings)
    unsaved_files, unsaved_now = sorted(unsaved_in(snapshot.editors)), _in("immediate", snapshot.unsaved)
    return {
        "check_now": {
            "count": len(immediate),
            "severity_breakdown": Counter(finding.severity for finding in immediate),
            "files": list(dict.fromkeys(finding.file for finding in immediate))[:_MAX_LISTED_FILES],
            "preview": _preview(immediate),
        },
        "mention_if_relevant": {
            "count": len(relevant),
            "categories": {keys.get(severity, severity): number for severity, number in severities.items()},
            "summary": by_severity(relevant) or "Nothing",
        },
        "deferred": {"count": len(background), "summary": count(len(background), "background item")},
        "before_commit": {"count": len(held), "summary": summary(held) if held else "Nothing"},
        "unsaved": {"files": unsaved_files, "count": len(unsaved_now), "preview": _preview(unsaved_now)},
    }


def _metadata(snapshot: FindingsSnapshot) -> Json:
    tiers = Counter(finding.tier for finding in snapshot.findings)
    return {
        "mode": snapshot.situation.rules.mode,
        "total": len(snapshot.findings),
        "new": sum(finding.is_new for finding in snapshot.findings),
        "files": len({finding.file for finding in snapshot.findings}),
        "by_tier": {tier: tiers[tier] for tier in TIERS},
        "by_checker": Counter(finding.agent for finding in snapshot.findings),
    }

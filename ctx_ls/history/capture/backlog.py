"""Finds the logs that have something new. Every command does this, so imports here are kept light."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ctx_ls.agents.common.log_reader import LogReader
from ctx_ls.agents.registry import readers_in_use
from ctx_ls.base.text import file_stamp
from ctx_ls.git import Git
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.store.files import read_json
from ctx_ls.store.index import Index
from ctx_ls.store.layout import PROJECT_FILE, Layout

Logs = dict[Path, type[LogReader]]
_ACTIVE_SECONDS = 120


def roots_of(git: Git, agreed: Iterable[str]) -> list[Path]:
    """Returns the repository's present and former folders, except those that now hold another repository."""
    return list({*git.worktrees(), *(root for root in map(Path, agreed) if not (root / ".git").exists())})


def find_logs(roots: Sequence[Path]) -> Logs:
    logs: Logs = {}
    for reader in readers_in_use(roots):
        below = (walked for folder in reader.folders(roots) for walked in os.walk(folder))
        paths = (Path(parent, name) for parent, _, names in below for name in names)
        logs |= dict.fromkeys([*filter(reader.is_log, paths), *reader.files(roots)], reader)
    return logs


def conversations_by_agent(roots: Sequence[Path]) -> dict[str, int]:
    """Counts each agent's conversations about the repository. It stores nothing, so it needs no consent."""
    found = Counter[str]()
    for log, reader in find_logs(roots).items():
        with suppress(OSError):
            found[reader.agent] += reader(log, roots).count_conversations() if log.is_file() else 0
    return dict(+found)


def unread(progress: CaptureProgress, logs: Logs, since: float) -> Logs:
    """Returns the logs that have changed, oldest first, so that a conversation comes before its forks."""
    stamps = {log: stamp for log in logs if (stamp := logs[log].stamp(log)) and stamp[2] / 1e9 >= since - 2}
    changed = progress.changed(stamps, lambda log: logs[log].formats)
    return {log: logs[log] for log in sorted(changed, key=lambda log: stamps[log][2])}


def active_first(logs: Logs) -> Logs:
    """Moves the conversations that are under way ahead of the backlog, and otherwise keeps the order."""
    since = (time.time() - _ACTIVE_SECONDS) * 1e9
    return {log: logs[log] for log in sorted(logs, key=lambda log: (logs[log].stamp(log) or (0, 0, 0))[2] < since)}


def settings_key(layout: Layout) -> str:
    """Returns a key that changes with the person's consent and the team's settings."""
    return f"terms {file_stamp(layout.consent_file)} {file_stamp(layout.root / PROJECT_FILE)}"


def is_caught_up(layout: Layout, git: Git, index: Index) -> bool:
    """Returns True only if `CatchUp.run` would certainly find nothing to do."""
    index.refresh(thorough=True)
    if index.keep_tombstones():
        return False
    if not layout.consent_file.exists():
        return True
    consent, progress = read_json(layout.consent_file), CaptureProgress(layout)
    if not (consent and progress.was_seen(settings_key(layout))) or any(layout.shell_edits.glob("*.json")):
        return False
    logs = find_logs(roots_of(git, consent.get("roots", [])))
    return consent.get("delete_after") == "never" and not unread(progress, logs, consent["since"])

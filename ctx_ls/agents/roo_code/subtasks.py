"""Finds the task that started a subtask. A subtask's first message looks just like a person's."""

import re
from contextlib import suppress
from pathlib import Path

from ctx_ls.agents.common.log_reader import optional_string
from ctx_ls.store.files import read_json

_MAX_DEPTH = 8
_OPENING_BYTES = 400
_CLOCK_SLACK_SECONDS = 60


def delegator_of(log: Path) -> Path | None:
    """Returns the log of the task that a person began, if this one descends from it."""
    task = log.parent
    for _ in range(_MAX_DEPTH):
        item = read_json(task / "history_item.json")
        parent = optional_string(item.get("parentTaskId")) if item else _searched_for(task / log.name)
        if not (parent and re.fullmatch(r"[\w-]+", parent)):
            break
        task = task.with_name(parent)
    return None if task == log.parent else task / log.name


def _searched_for(log: Path) -> str | None:
    """Releases before 2026 did not record the parent. It is a task that was under way, and asked for this text."""
    began, text = _opening(log.parent)
    request = rb'new_task.{0,200}?(?:<message>(?:\\n)*|"message":")' + re.escape(text)
    for other in log.parent.parent.glob(f"*/{log.name}") if text else ():
        with suppress(OSError):
            was_under_way = other.stat().st_mtime + _CLOCK_SLACK_SECONDS > began > _opening(other.parent)[0]
            if was_under_way and re.search(request, other.read_bytes()):
                return other.parent.name
    return None


def _opening(task: Path) -> tuple[float, bytes]:
    """Returns when the task began, and the start of its first message as JSON spells it."""
    with suppress(OSError), (task / "ui_messages.json").open("rb") as file:
        if found := re.match(rb'\[\{"ts":(\d{1,15}),[^{}]*?"text":"((?:[^"\\]|\\.)*)', file.read(_OPENING_BYTES)):
            return int(found[1]) / 1000, found[2]
    return 0, b""

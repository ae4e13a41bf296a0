"""Keeps the edits that hooks saw a shell command make, as hashes, until the agent's log shows their turn."""

import json
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.clock import DAY, from_iso
from ctx_ls.base.text import digest, file_stamp
from ctx_ls.store.files import PRIVATE, make_private, read_json, replace_file
from ctx_ls.store.index import Index
from ctx_ls.store.layout import Layout
from ctx_ls.store.records import EditRecord
from ctx_ls.store.rows import Intent

_KEPT_SECONDS = 30 * DAY
_TAIL_BYTES = 1_000_000


class ShellCall(NamedTuple):
    agent: str
    session: str
    transcript: str
    call: str
    prompt: str
    """The hash of the conversation's last prompt, if a hook saw it."""
    started: float
    ended: float


def prompt_hash(stored: str) -> str:
    return digest(stored.strip()[:500]) if stored.strip() else ""


class ShellEdits:
    def __init__(self, layout: Layout, index: Index) -> None:
        self._folder = layout.shell_edits
        self._index = index

    def keep(self, call: ShellCall, root: Path, edits: list[EditRecord]) -> None:
        make_private(self._folder)
        body = {"version": 1, "call": call._asdict(), "root": str(root), "edits": [each.line() for each in edits]}
        replace_file(self._folder / f"{secrets.token_hex(8)}.json", json.dumps(body).encode(), mode=PRIVATE)

    def settle(self, is_read: Callable[[Path], bool], add: Callable[[ShellCall, Path, list[EditRecord]], None]) -> None:
        """`is_read` tells whether all of a log has been captured."""
        for file in sorted(self._folder.glob("*.json")):
            with suppress(KeyError, TypeError, ValueError):
                kept = read_json(file) or {}
                call = ShellCall(**kept["call"])
                if turn := self._turn(call, is_read):
                    edits = [EditRecord.model_validate_json(line) for line in kept["edits"]]
                    add(call, Path(kept["root"]), [each.model_copy(update={"intent": turn.id}) for each in edits])
                    file.unlink(missing_ok=True)
            if (stamp := file_stamp(file)) and stamp[2] / 1e9 < time.time() - _KEPT_SECONDS:
                file.unlink(missing_ok=True)

    def _turn(self, call: ShellCall, is_read: Callable[[Path], bool]) -> Intent | None:
        """Returns the turn that made the call, or None while the log may still lag behind it."""
        turns = [turn for turn in self._index.session(call.session) if from_iso(turn.timestamp) <= call.ended]
        if not turns:
            return None
        log = Path(call.transcript)
        is_named = call.prompt != "" and call.prompt == prompt_hash(turns[-1].prompt)
        # A prompt such as "yes" may have been typed before, so the log must be read to its end even then.
        if not (stamp := file_stamp(log)) or not call.transcript:
            return turns[-1] if is_named else None
        if not is_read(log):
            return None
        has_caught_up = stamp[2] / 1e9 > call.started or _mentions(log, call.call)
        return turns[-1] if is_named or has_caught_up else None


def _mentions(log: Path, call: str) -> bool:
    with suppress(OSError), log.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
        return bool(call) and f'"{call}"'.encode() in file.read()
    return False

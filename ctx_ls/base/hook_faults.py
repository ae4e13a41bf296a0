"""Logs the failures of hooks for `ctxd doctor`, since a hook itself must fail silently."""

import json
import time
import traceback
from contextlib import suppress
from pathlib import Path

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.user_folders import user_folder

_KEPT = 200


def faults_file() -> Path:
    return user_folder("data") / "hook-faults.jsonl"


def note_fault(root: object, fault: BaseException | str) -> None:
    entry = {"time": to_iso(time.time()), "root": root and str(root), "message": _described(fault)}
    with suppress(OSError):
        file = faults_file()
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(0o600)
        if file.stat().st_size > _KEPT * 1000:
            file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[-_KEPT:]))
        with file.open("a") as log:
            log.write(json.dumps(entry) + "\n")


def _described(fault: BaseException | str) -> str:
    if isinstance(fault, str | CtxError):
        return str(fault)
    if isinstance(fault, TimeoutError):
        return "A hook had no answer in time, and gave up."
    if isinstance(fault, OSError):
        return f"Cannot use {fault.filename or 'a file'}: {cause(fault)}."
    # The message is left out, because it may quote a prompt or code.
    frames = [f" in {Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(fault.__traceback__)]
    return f"Internal error ({type(fault).__name__}{''.join(frames[-1:])})."


def faults_of(root: Path) -> list[dict[str, str]]:
    """Returns the oldest first, including failures outside any repository."""
    found = []
    with suppress(OSError):
        for line in faults_file().read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["root"] in (None, str(root)):
                    found.append({"time": entry["time"], "message": entry["message"]})
    return found

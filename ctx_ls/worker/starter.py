"""Lets a hook start a worker, so that the hooks after it are quick. `lifetime.py` decides when that one ends."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ctx_ls import __version__
from ctx_ls.base import processes
from ctx_ls.base.environment import is_switched_on
from ctx_ls.base.errors import CtxError
from ctx_ls.base.hook_address import PASSED_ON
from ctx_ls.base.text import digest, file_stamp
from ctx_ls.project import Project
from ctx_ls.store.files import try_lock
from ctx_ls.store.layout import Layout
from ctx_ls.worker.daemons import Daemon, is_held

_RETRY_SECONDS = 60
# An agent that runs inside a git command has these, and they are wrong once that command has ended.
_OF_ONE_GIT_COMMAND = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH"
    r"|CONFIG_PARAMETERS)"
)


def is_wanted(project: Project) -> bool:
    if not (is_switched_on("CTX_START_WORKER") and project.layout.consent_file.exists()):
        return False
    settings = project.preferences.current().hooks
    return settings.enabled and settings.start_worker


def start_mark(layout: Layout) -> Path:
    """This file exists from a hook's attempt to start a worker until that worker runs."""
    return layout.private / f"started-{digest(layout.root)}.mark"


def version_file(layout: Layout) -> Path:
    return start_mark(layout).with_suffix(".version")


@contextmanager
def starting_worker(project: Project, module: str) -> Iterator[None]:
    """Starts `module` if a worker is wanted and missing. It begins after the block, so the hook goes first."""
    with ExitStack() as waiting:
        # An agent's sandbox may forbid this. The hook's answer does not depend on it.
        with suppress(CtxError, OSError):
            if project.layout.initialised and is_wanted(project) and _claim_start(project.layout):
                child = Daemon(project.layout, "started").spawn(
                    processes.module_command(module), env=lasting_environment(), stdin=subprocess.PIPE
                )
                assert child.stdin
                waiting.enter_context(child.stdin)
        yield


def lasting_environment() -> dict[str, str]:
    """Returns the hook's variables that still hold once it has ended."""
    return {name: value for name, value in os.environ.items() if _lasts(name)}


def _lasts(variable: str) -> bool:
    return variable not in PASSED_ON and not _OF_ONE_GIT_COMMAND.fullmatch(variable)


def _claim_start(layout: Layout) -> bool:
    """Of many hooks at once, one gets True. A start that failed is not tried again for a minute."""
    if not (claim := try_lock(layout.lock_file("starter"))):
        return False
    try:
        tried = file_stamp(start_mark(layout))
        if tried and abs(time.time() - tried[2] / 1e9) < _RETRY_SECONDS:
            return False
        if (started := Daemon(layout, "started")).pid():
            if _is_older(version_file(layout).read_text()):
                started.pid_file.unlink(missing_ok=True)
            return False
        if is_held(layout.lock_file("worker")) or is_held(layout.lock_file("standby")):
            return False
        version_file(layout).write_text(__version__)
        start_mark(layout).touch()
        return True
    finally:
        claim.release()


def _is_older(version: str) -> bool:
    """An upgrade into another folder leaves the worker's own files alone, so only a newer hook can tell it."""
    theirs, ours = ([*map(int, re.findall(r"\d+", each))] for each in (version, __version__))
    return theirs < ours

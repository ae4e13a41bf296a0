"""Ends the server when its editor has died without closing the connection."""

import os
import sys
from collections.abc import Callable

from ctx_ls.worker.scheduler import Job


def editor_watch(process: int | None, leave: Callable[[], None]) -> Job:
    """An editor in another container names a process that we cannot see. Its pipe still tells us when it ends."""
    is_visible = _is_running(process)

    def is_gone() -> bool:
        return is_visible and not _is_running(process)

    return Job("watch editor process", lambda: leave() if is_gone() else None, signs=is_gone)


def _is_running(process: int | None) -> bool:
    # On Windows, signal 0 is not a probe.
    if not process or process < 0 or sys.platform == "win32":
        return False
    try:
        os.kill(process, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True

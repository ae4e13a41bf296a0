"""How trouble reaches a person: an error ends a command, a notice is said once."""

import threading
from collections.abc import Callable


class CtxError(Exception):
    """One sentence that names the cause and the way out."""


class Busy(CtxError):
    """Another process held a lock for longer than this one could wait."""


class Closed(CtxError):
    """Work was still under way when its project was closed. No one needs to hear of it."""


class Notices:
    """Passes each message on once, however often its cause recurs."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._told: set[str] = set()
        self._lock = threading.Lock()

    def __call__(self, message: str, key: str | None = None) -> None:
        """Messages that share a `key` count as one."""
        with self._lock:
            if (key or message) in self._told:
                return
            self._told.add(key or message)
        self._tell(message)


def cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()

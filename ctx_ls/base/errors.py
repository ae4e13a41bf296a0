"""How trouble reaches a person: an error ends a command, a notice is said once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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


@contextmanager
def contained(notice: Notices) -> Iterator[None]:
    """Shows a fault once instead of raising it, so that a long-lived process carries on."""
    try:
        yield
    except Closed:
        pass
    except CtxError as error:
        notice(str(error))
    except Exception as error:
        import logging  # Commands import this module, and need not pay for that one.

        logging.getLogger(__name__).exception("Internal error")
        notice(f"Internal error ({type(error).__name__}); the server's log has the details.")

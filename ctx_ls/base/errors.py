"""Defines how problems reach a person: an error ends a command, and a notice is shown once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class CtxError(Exception):
    """Its message is one sentence that names the cause and the remedy."""


class Busy(CtxError):
    """Another process held a lock for longer than this one could wait."""


class Closed(CtxError):
    """Work was still under way when its project was closed. This is never reported."""


class Notices:
    """Passes each message on once, however often its cause recurs."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._shown: set[str] = set()
        self._lock = threading.Lock()

    def __call__(self, message: str, key: str | None = None) -> None:
        """Messages that share a `key` count as one."""
        with self._lock:
            if (key or message) in self._shown:
                return
            self._shown.add(key or message)
        self._show(message)


def cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


@contextmanager
def contained(notice: Notices) -> Iterator[None]:
    """Reports an error once instead of raising it, so that a long-lived process carries on."""
    try:
        yield
    except Closed:
        pass
    except CtxError as error:
        notice(str(error))
    except Exception as error:
        import logging  # This import is too slow for every command to pay for.

        logging.getLogger(__name__).exception("Internal error")
        notice(f"Internal error ({type(error).__name__}); the server's log has the details.")

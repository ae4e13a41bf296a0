"""A background thread that repeats one step, and survives its faults."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from ctx_ls.base.errors import Closed, CtxError, Notices
from ctx_ls.worker.pulse import TICK_SECONDS, pulse

ShowProgress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Given a title, a context in which to report how much of how much is done."""
log = logging.getLogger(__name__)


@contextmanager
def contained(notice: Notices) -> Iterator[None]:
    """A fault is shown once, and whatever comes next still runs."""
    try:
        yield
    except Closed:
        pass
    except CtxError as error:
        notice(str(error))
    except Exception as error:
        log.exception("Internal error")
        notice(f"Internal error ({type(error).__name__}); the server's log has the details.")


class Loop:
    def __init__(
        self,
        name: str,
        step: Callable[[], None],
        notice: Notices,
        *,
        rest: float,
        must_poll: Callable[[], object] = lambda: False,
    ) -> None:
        """Steps come when woken, but at least `rest` seconds apart: bursts are coalesced.

        They also come every tick while the process is lively, or while it `must_poll` for what leaves no trace on disk.
        """
        self._must_poll = must_poll
        self._step = step
        self._notice = notice
        self._rest = rest
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        pulse.stir()
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()
        pulse.stir()

    def stop(self, wait: float = 0) -> None:
        self._stopped.set()
        self._woken.set()
        if wait and self._thread.is_alive():
            self._thread.join(wait)

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            with contained(self._notice):
                self._step()
            if self._woken.wait(TICK_SECONDS) if self._must_poll() else pulse.wait(self._woken):
                self._stopped.wait(self._rest)

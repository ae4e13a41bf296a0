"""Lets a process's loops sleep: one thread takes a cheap look each second, and rouses them if anything changed."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ctx_ls.base import heap

TICK_SECONDS = 1.0
SLEEP_SECONDS = 60.0
"""The first sleep, after which what only the clock changes is noticed, such as a snooze that ends."""
_LONGEST_SLEEPS = 5
# Long enough to see the end of typing.
_LIVELY_SECONDS = 6.0
Probe = Callable[[], object]


class Pulse:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._probes: dict[Probe, object] = {}
        self._sleepers: set[threading.Event] = set()
        self._lively_until = 0.0
        self._thread: threading.Thread | None = None

    @property
    def is_lively(self) -> bool:
        return time.monotonic() < self._lively_until

    def _sleep_seconds(self) -> float:
        """The longer nothing has happened, the longer it is."""
        return max(SLEEP_SECONDS, min(time.monotonic() - self._lively_until, _LONGEST_SLEEPS * SLEEP_SECONDS))

    def stir(self) -> None:
        with self._lock:
            self._lively_until = time.monotonic() + _LIVELY_SECONDS
            sleepers, self._sleepers = self._sleepers, set()
        for sleeper in sleepers:
            sleeper.set()

    def wait(self, woken: threading.Event) -> bool:
        """For a tick; or, if nothing has happened lately, until something does."""
        with self._lock:
            if not (is_lively := self.is_lively):
                self._sleepers.add(woken)
        try:
            return woken.wait(TICK_SECONDS if is_lively else self._sleep_seconds())
        finally:
            with self._lock:
                self._sleepers.discard(woken)

    def watch(self, probe: Probe) -> None:
        with self._lock:
            self._probes[probe] = None
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="pulse", daemon=True)
                self._thread.start()
        self.stir()

    def unwatch(self, probe: Probe) -> None:
        with self._lock:
            self._probes.pop(probe, None)

    def _run(self) -> None:
        trimmed = 0.0
        while True:
            time.sleep(TICK_SECONDS)
            if not self.is_lively and trimmed != self._lively_until:
                trimmed = self._lively_until
                heap.give_back_unused()
            for probe, before in self._probes.copy().items():
                now: object = None
                # The loops meet the same fault, and report it.
                with suppress(Exception):
                    now = probe()
                if now != before:
                    with self._lock:
                        if probe in self._probes:
                            self._probes[probe] = now
                    self.stir()


def stamps(paths: Iterable[str | Path]) -> list[object]:
    """With the time of a change of permissions, too."""
    found: list[object] = []
    for path in paths:
        # Most are absent, and asking is cheaper than failing.
        status = os.stat(path) if os.access(path, os.F_OK) else None
        found.append(status and (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    return found


pulse = Pulse()

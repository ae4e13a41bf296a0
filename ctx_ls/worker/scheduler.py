"""Runs all the background jobs of a long-lived process, and lets the process sleep while nothing happens.

A job runs when it is woken. For a few seconds after any job was woken, every job also runs once a second, so that it
need not be told of everything that it depends on. After that all jobs sleep, and only their `signs` are looked at.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from ctx_ls.base import heap
from ctx_ls.base.errors import Notices, contained

TICK_SECONDS = 1.0
ACTIVE_SECONDS = 6.0
"""How long the process stays active after a job was woken. It is long enough to see the end of typing."""
SLEEP_SECONDS = 60.0
"""The shortest sleep. What only the clock changes, such as a snooze that ends, is noticed after it."""
_LONGEST_SLEEPS = 5
# A routine run waits this long for another job to end, because each further thread opens its own databases.
_QUEUE_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Job:
    """A job never runs twice at once, and an error in one run does not stop the next."""

    name: str
    run: Callable[[], None]
    delay: float = 0
    """Seconds between being woken and running, so that a burst of events causes one run."""
    signs: Callable[[], object] | None = None
    """This is called each second to check cheaply what other processes may change. A new value wakes the job."""
    must_poll: Callable[[], object] = lambda: False
    """While this is true, the job runs each second, to notice what leaves no trace on disk."""
    once: bool = False


@dataclass
class _State:
    due: float = 0
    is_woken: bool = True
    started: float | None = None
    """When its present run began, or None between runs."""
    signs: object = None


class Scheduler:
    """One thread keeps time. It hands due jobs to runner threads, of which there are only as many as are needed."""

    def __init__(self, notice: Notices) -> None:
        self._notice = notice
        self._changed = threading.Condition()
        self._jobs: dict[Job, _State] = {}
        self._handed_over: SimpleQueue[tuple[Job, _State] | None] = SimpleQueue()
        self._idle_runners = 0
        self._active_until = 0.0
        self._is_closed = False
        threading.Thread(target=self._keep_time, name="scheduler", daemon=True).start()

    @property
    def is_active(self) -> bool:
        return time.monotonic() < self._active_until

    def add(self, *jobs: Job) -> None:
        """Each job runs for the first time at once."""
        with self._changed:
            self._jobs |= {job: _State() for job in jobs}
            self._changed.notify()
        self.wake()

    def remove(self, *jobs: Job) -> None:
        """A run that is under way is left to end."""
        with self._changed:
            for job in jobs:
                self._jobs.pop(job, None)

    def wake(self, job: Job | None = None) -> None:
        """Makes the process active, and has `job` run after its delay. Any thread may call this."""
        with self._changed:
            now = time.monotonic()
            self._active_until = now + ACTIVE_SECONDS
            for each, state in self._jobs.items():
                state.is_woken |= each is job
                is_asleep = state.due > now + TICK_SECONDS
                if (each is job or is_asleep) and state.started is None and now + each.delay < state.due:
                    state.due = now + each.delay
                    self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._handed_over.put(None)

    def _keep_time(self) -> None:
        next_look = trimmed_after = 0.0
        while True:
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + TICK_SECONDS
                self._look_at_signs()
                if not self.is_active and trimmed_after != self._active_until:
                    trimmed_after = self._active_until
                    heap.give_back_unused()
            with self._changed:
                if self._is_closed:
                    return
                self._changed.wait(min(next_look, self._start_due_jobs()) - time.monotonic())

    def _look_at_signs(self) -> None:
        for job, state in self._jobs.copy().items():
            signs = None
            with suppress(Exception):  # The job hits the same error, and reports it.
                signs = job.signs and job.signs()
            if signs != state.signs:
                state.signs = signs
                self.wake(job)

    def _start_due_jobs(self) -> float:
        """Returns the time at which the next job is due."""
        now, next_due = time.monotonic(), math.inf
        latest_start = max((state.started or -math.inf for state in self._jobs.values()), default=-math.inf)
        for job, state in self._jobs.items():
            if state.started is not None:
                continue
            if (due := state.due if state.is_woken else max(state.due, latest_start + _QUEUE_SECONDS)) > now:
                next_due = min(next_due, due)
                continue
            state.is_woken, state.started, latest_start = False, now, now
            self._handed_over.put((job, state))
            if self._idle_runners:
                self._idle_runners -= 1
            else:
                threading.Thread(target=self._run_jobs, daemon=True).start()
        return next_due

    def _run_jobs(self) -> None:
        while handed_over := self._handed_over.get():
            job, state = handed_over
            threading.current_thread().name = job.name
            must_poll = False
            with contained(self._notice):
                if job in self._jobs and not self._is_closed:  # It may have been removed since it was handed over.
                    job.run()
            with contained(self._notice):
                must_poll = bool(job.must_poll())
            with self._changed:
                pause = job.delay if state.is_woken else TICK_SECONDS if must_poll else self._routine_pause()
                state.started, state.due = None, time.monotonic() + pause
                if job.once:
                    self._jobs.pop(job, None)
                self._idle_runners += 1
                self._changed.notify()
        self._handed_over.put(None)  # The next runner must end too.

    def _routine_pause(self) -> float:
        """The longer nothing has happened, the longer jobs sleep."""
        quiet = time.monotonic() - self._active_until
        return TICK_SECONDS if quiet < 0 else max(SLEEP_SECONDS, min(quiet, _LONGEST_SLEEPS * SLEEP_SECONDS))


def stamps(paths: Iterable[str | Path]) -> list[object]:
    """Returns signs that change when one of these files is created, written or given other permissions."""
    found: list[object] = []
    for path in paths:
        # Most are absent, and asking is cheaper than failing.
        status = os.stat(path) if os.access(path, os.F_OK) else None
        found.append(status and (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    return found

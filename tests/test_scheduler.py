import threading
import time
from contextlib import closing

import pytest

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.worker import scheduler as scheduling
from ctx_ls.worker.scheduler import Job, Scheduler
from tests.editor import until


@pytest.fixture
def notices():
    return []


@pytest.fixture
def scheduler(monkeypatch, notices):
    """Its jobs have no routine runs, so each run has a cause."""
    for name, seconds in {"SLEEP_SECONDS": 3600, "ACTIVE_SECONDS": 0, "TICK_SECONDS": 0.02}.items():
        monkeypatch.setattr(scheduling, name, seconds)
    with closing(Scheduler(Notices(notices.append))) as made:
        yield made


async def test_a_job_that_is_woken_while_it_runs_runs_once_more_and_never_twice_at_once(scheduler):
    runs, may_end = [], threading.Event()
    scheduler.add(job := Job("slow", lambda: (runs.append("start"), may_end.wait(), runs.append("end"))))
    await until(lambda: runs)
    for _ in range(5):
        scheduler.wake(job)
    may_end.set()
    await until(lambda: len(runs) == 4)
    assert runs == ["start", "end"] * 2


async def test_a_job_that_hangs_holds_up_no_other(scheduler):
    runs, may_end = [], threading.Event()
    scheduler.add(Job("hangs", may_end.wait), Job("polls", lambda: runs.append(time.time()), must_poll=lambda: True))
    assert await until(lambda: len(runs) > 3)
    may_end.set()


async def test_a_fault_is_told_once_and_the_job_goes_on(scheduler, notices):
    runs = []

    def fail():
        runs.append(1)
        raise CtxError("It broke.")

    scheduler.add(Job("fails", fail, must_poll=lambda: True))
    await until(lambda: len(runs) > 2)
    assert notices == ["It broke."]


async def test_a_sign_wakes_its_job_but_no_job_that_has_ended(scheduler):
    sign, seen, others = [0], [], []
    removed = Job("removed", lambda: others.append("removed"))
    scheduler.add(removed, Job("once", lambda: others.append("once"), once=True))
    await until(lambda: len(others) == 2)
    scheduler.remove(removed)
    scheduler.add(Job("watches", lambda: seen.append(sign[0]), signs=lambda: sign[0]))
    for sign[0] in (1, 2):
        await until(lambda: sign[0] in seen)
    assert sorted(others) == ["once", "removed"]

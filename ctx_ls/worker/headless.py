"""The background work of a process that has no editor: `ctx mcp` and `ctxd`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.text import file_stamp
from ctx_ls.project import Project
from ctx_ls.store.layout import LIVE_FILE
from ctx_ls.worker.hook_socket import AnswerHook
from ctx_ls.worker.scheduler import Job, Scheduler
from ctx_ls.worker.worker import Worker


@contextmanager
def _no_progress(title: str) -> Iterator[Callable[[int, int], None]]:
    yield lambda done, total: None


@contextmanager
def working(project: Project, answer_hook: AnswerHook) -> Iterator[Scheduler]:
    """Stands for the worker's lock, and keeps the files that agents read true while no editor does."""
    posted: list[object] = []
    living: list[Path] = []

    def post() -> None:
        if project.layout.writable and worker.is_elected:
            service, editors = project.findings, project.editors.others()
            state = [
                service,
                service.table.generation(),
                editors,
                service.publisher.is_on,
                service.publisher.situation([]),
            ]
            if not editors and (
                state != posted or (service.publisher.is_on and not file_stamp(project.root / LIVE_FILE))
            ):
                service.publisher.post()
            posted[:], living[:] = state, editors

    scheduler = Scheduler(project.notice)
    writer = Job("write agents' files", post, delay=0.25, must_poll=lambda: living)
    worker = Worker(project, scheduler, _no_progress, partial(scheduler.wake, writer), answer_hook)
    scheduler.add(writer)
    try:
        yield scheduler
    finally:
        scheduler.close()
        worker.close()
        processes.kill_all()
        project.close()

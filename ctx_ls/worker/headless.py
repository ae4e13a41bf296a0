"""Runs the background work of a process that has no editor, which is `ctx mcp`, `ctxd` or one that a hook started."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.progress import no_progress
from ctx_ls.base.text import file_stamp
from ctx_ls.project import Project
from ctx_ls.store.layout import LIVE_FILE
from ctx_ls.worker.hook_socket import AnswerHook
from ctx_ls.worker.scheduler import Job, Scheduler
from ctx_ls.worker.worker import Worker


@contextmanager
def headless_worker(project: Project, answer_hook: AnswerHook) -> Iterator[Scheduler]:
    """Competes to be the worker, and keeps the files that agents read up to date while no editor does."""
    posted: object = None
    editors: list[Path] = []

    def post() -> None:
        nonlocal posted, editors
        if project.layout.writable and worker.is_elected:
            service, others = project.findings, project.editors.others()
            publisher = service.publisher
            state = (service, service.table.generation(), others, publisher.is_on, publisher.situation([]))
            if not others and (state != posted or (publisher.is_on and not file_stamp(project.root / LIVE_FILE))):
                publisher.write_agent_files()
            posted, editors = state, others

    scheduler = Scheduler(project.notice)
    writer = Job("write agents' files", post, delay=0.25, must_poll=lambda: editors)
    worker = Worker(project, scheduler, no_progress, partial(scheduler.wake, writer), answer_hook)
    scheduler.add(writer)
    try:
        yield scheduler
    finally:
        scheduler.close()
        worker.close()
        processes.kill_all()
        project.close()

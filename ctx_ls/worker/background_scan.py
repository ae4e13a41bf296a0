"""Scans the project in a child process at start-up, so that an agent's first question is answered quickly."""

from contextlib import suppress
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.environment import is_switched_on
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job, Scheduler


def scan_ahead(project: Project, scheduler: Scheduler) -> None:
    def wait_for_child() -> None:
        with suppress(OSError):
            processes.run(processes.module_command(__name__), project.root, timeout=600)

    if is_switched_on("WORKSPACE_SCAN_ON_STARTUP") and project.layout.writable and not project.scan.is_cached():
        scheduler.add(Job("scan ahead", wait_for_child, once=True))


if __name__ == "__main__":
    processes.lower_priority()
    with suppress(CtxError):
        project = Project(Path.cwd(), Notices(lambda message: None))
        project.scan.refresh()
        project.recent_commits.commits()

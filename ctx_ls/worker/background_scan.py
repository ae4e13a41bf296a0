"""Scans ahead, in a child process, so that an agent's first question finds the work done."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.environment import is_switched_on
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job, Scheduler


def scan_ahead(project: Project, scheduler: Scheduler) -> None:
    def wait_for_child() -> None:
        # -P: a repository's own `json.py` must not be imported.
        with suppress(OSError):
            processes.run([sys.executable, "-P", "-m", __name__], project.root, timeout=600)

    if is_switched_on("WORKSPACE_SCAN_ON_STARTUP") and project.layout.writable and not project.scan.is_cached():
        scheduler.add(Job("scan ahead", wait_for_child, once=True))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    with suppress(CtxError):
        ahead = Project(Path.cwd(), Notices(lambda message: None))
        ahead.scan.refresh()
        ahead.recent_commits.commits()

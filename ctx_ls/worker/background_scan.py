"""Is the process that scans the project when `ctx mcp` starts, so that an agent's first answer is quick."""

from contextlib import suppress
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.project import Project

if __name__ == "__main__":
    processes.lower_priority()
    with suppress(CtxError):
        project = Project(Path.cwd(), Notices(lambda message: None))
        if project.layout.writable and not project.scan.is_cached():
            project.scan.refresh()
            project.recent_commits.commits()

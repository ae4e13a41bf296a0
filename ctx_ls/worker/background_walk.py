"""Walks a file's history in a child process, because a walk holds the GIL, which would slow a hover."""

import sys
from pathlib import Path

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError, Notices, cause
from ctx_ls.base.text import decode, one_line
from ctx_ls.history.commits.origins import OriginFinder
from ctx_ls.project import Project


def walk_in_child(project: Project, path: str) -> None:
    """The child leaves its result in the cache."""
    command = processes.module_command(__name__, str(project.origins.cache_folder()), path)
    try:
        result = processes.run(command, project.root)
    except OSError as error:
        raise CtxError(f"Cannot read the history of {path}: {cause(error)}.") from error
    if result.returncode > 0:
        raise CtxError(f"Cannot read the history of {path}: {one_line(decode(result.stderr)[-300:], 300)}")


if __name__ == "__main__":
    processes.lower_priority()
    finder = OriginFinder(Project(Path.cwd(), Notices(lambda message: None)).git, lambda: Path(sys.argv[1]))
    try:
        if file := finder.committed(sys.argv[2]):
            finder.trace(file)
    except CtxError as error:
        sys.exit(str(error))

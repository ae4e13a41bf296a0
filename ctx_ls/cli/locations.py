"""Opens the current folder's project, and resolves a command's path arguments within it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.line_ranges import split_target
from ctx_ls.cli.terminal import progress, warn
from ctx_ls.history.capture.backlog import is_caught_up
from ctx_ls.history.transcripts.backlog import has_unread_transcripts
from ctx_ls.project import Project
from ctx_ls.store.layout import find_root


def open_project() -> Project:
    try:
        here = Path.cwd().resolve()
    except FileNotFoundError:
        raise CtxError("The current folder no longer exists; change to the repository first.") from None
    project = Project(find_root(here) or here, Notices(warn))
    project.index.show_progress = progress
    return project


def open_history() -> Project:
    return caught_up(open_project())


def open_store() -> Project:
    return require_store(open_project())


def caught_up(project: Project) -> Project:
    """Imports what the agents have logged since the last import, so that no worker needs to be running."""
    try:
        if not is_caught_up(project.layout, project.git, project.index):
            project.catch_up.run(progress)
        if has_unread_transcripts(project.layout, project.git, project.index.transcripts):
            project.transcripts.run(progress)
    except CtxError as error:
        project.notice(str(error))
    return project


def require_store(project: Project) -> Project:
    if not project.layout.initialised:
        raise CtxError(f"{project.root} has no store yet; run `ctx init` first.")
    return project


def relative_path(project: Project, given: str, *, must_exist: bool = True) -> str:
    """`given` is relative to the current folder, or else to the root; the result is relative to the root."""
    path = Path(given)
    if not os.path.lexists(path) and os.path.lexists(project.root / given):
        path = project.root / given
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(project.root):
        raise CtxError(f"{given} is outside {project.root}; run ctx in the repository that holds it.")
    if must_exist and not real.exists():
        raise CtxError(f"{given} does not exist; give a path from the current folder.")
    return real.relative_to(project.root).as_posix()


def glob_from_root(project: Project, given: str) -> str:
    """Makes a glob relative to the root, if it starts with an entry of the current folder or an absolute path."""
    sign, glob = ("!", given[1:]) if given.startswith("!") else ("", given)
    start = re.sub(r"[^/]*[*?\[{].*", "", glob)
    is_full = os.path.isabs(start) and Path(os.path.realpath(start)).is_relative_to(project.root)
    is_below = start and not os.path.isabs(start) and Path.cwd().resolve() != project.root
    if not (is_full or (is_below and (os.path.lexists(start) or start.startswith(("./", "../"))))):
        return given
    prefix = relative_path(project, os.path.abspath(start), must_exist=False)
    rest = glob[len(start) :]
    return sign + (f"{prefix}/{rest}" if start.endswith("/") else prefix).removeprefix("./")


def parse_target(project: Project, target: str) -> tuple[str, range | None]:
    """Parses `PATH[:LINE[-LINE]]` into a path, and lines counted from 0."""
    path, lines = (target, None) if os.path.exists(target) else split_target(target)
    return relative_path(project, path), lines


def relative_paths(project: Project, given: Iterable[str], *, must_exist: bool = True) -> list[str]:
    """Resolves each path. No paths at all means the whole repository."""
    return [relative_path(project, path, must_exist=must_exist) for path in given] or ["."]


def path_filters(project: Project, given: Iterable[str]) -> list[str]:
    """Resolves paths that need not exist."""
    return [relative_path(project, path, must_exist=False) for path in given]

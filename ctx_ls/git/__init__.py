"""The only package that runs git. Ask through `Git`, which raises `GitError` whenever git fails."""

from ctx_ls.git.directories import GitDirs
from ctx_ls.git.output import BlamedLine, Commit, FileChange, IndexEntry, LogEntry, Status
from ctx_ls.git.repository import INDEX, Git
from ctx_ls.git.runner import GitError, MissingObjects

__all__ = [
    "INDEX",
    "BlamedLine",
    "Commit",
    "FileChange",
    "Git",
    "GitDirs",
    "GitError",
    "IndexEntry",
    "LogEntry",
    "MissingObjects",
    "Status",
]

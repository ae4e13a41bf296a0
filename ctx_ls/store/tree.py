"""Lists a worktree's own files and folders: those that are neither ignored nor another repository's."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from ctx_ls.base.errors import CtxError
from ctx_ls.base.globs import ignore_matcher
from ctx_ls.base.text import MAX_FILE_BYTES, file_stamp, is_notebook, read_text, split_lines
from ctx_ls.git import Git
from ctx_ls.store.layout import CONTEXT, PROJECT_FILE, Layout, is_plain_relative

# These folders never hold a person's own code, even if they are not ignored.
_SKIPPED = {
    *(".git", ".hg", ".svn", CONTEXT),
    *("node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".ruff_cache"),
}
_OTHER_PROJECT_FILES = (".git", PROJECT_FILE, "pyvenv.cfg")
_MAX_FOLDERS = 500
# Git's index has this size at about 5,000 files.
_LARGE_TREE_BYTES = 500_000
_DOCS_FOLDERS = ("docs/", "doc/", "adr/", "decisions/", "architecture/")


class Tree:
    def __init__(self, git: Git) -> None:
        self._git = git
        self.root = git.root
        self._ignored = lru_cache(256)(lambda path, stamps: not self.kept([path]))

    def files(self, folder: str = ".") -> list[str]:
        return self._own(self._git.files(folder)) if self._git.dirs else self._children(self.folders(folder))

    def files_named(self, *fragments: str) -> list[str]:
        """Returns the files with one of these lower-case fragments anywhere in their path."""
        if self._git.dirs:
            tracked = self._git.tracked_containing(*fragments)
            # Looking for untracked files in all of a large tree would be most of a command's time.
            others = self._git.untracked(*(_DOCS_FOLDERS if self._is_large() else ()))
            return self._own([*tracked, *(path for path in others if any(each in path.lower() for each in fragments))])
        # Without git or a store, the root may be a home folder, which takes too long to walk.
        folders = islice(self.folders("."), None if os.path.isfile(self.root / PROJECT_FILE) else _MAX_FOLDERS)
        return [path for path in self._children(folders) if any(each in path.lower() for each in fragments)]

    def _is_large(self) -> bool:
        stamp = self._git.dirs and file_stamp(self._git.dirs.own / "index")
        return bool(stamp and stamp[1] > _LARGE_TREE_BYTES)

    def folders(self, *starts: str) -> Iterator[str]:
        """Walks level by level, so that an ignored folder is never entered."""
        level = ["."] if "." in starts else self.kept({*starts}, folders=True)
        begun = {*level}
        while level:
            yield from level
            level = [folder for folder in self._children(level, folders=True) if folder not in begun]

    def kept(self, paths: Iterable[str], *, folders: bool = False) -> list[str]:
        slash = "/" if folders else ""
        own = self._own([path + slash for path in paths])
        if self._git.dirs:
            # Asked with a trailing slash, git would call `logs/` ignored for a pattern of `logs/*`.
            ignored = self._git.ignored((path.rstrip("/") for path in own), index_is_large=self._is_large())
        else:
            ignored = self._ignored_without_git(own)
        return sorted(path.rstrip("/") for path in own if path.rstrip("/") not in ignored)

    def holds(self, path: str) -> bool:
        return is_plain_relative(path) and os.path.isfile(self.root / path)

    def is_own(self, path: str) -> bool:
        return bool(self._own([path]))

    def is_ignored(self, path: str) -> bool:
        """The answer is cached until an ignore file changes, because asking git takes much of a hook's time."""
        files = [self.root / folder / ".gitignore" for folder in PurePosixPath(path).parents]
        files += [self._git.dirs.common / "info/exclude"] if self._git.dirs else []
        return self._ignored(path, tuple(map(file_stamp, files)))

    def _own(self, paths: Collection[str]) -> list[str]:
        foreign = {"": False}

        def is_foreign(folder: str) -> bool:
            if folder not in foreign:
                parent, _, name = folder.rpartition("/")
                marked = (os.path.exists(f"{self.root}/{folder}/{marker}") for marker in _OTHER_PROJECT_FILES)
                foreign[folder] = is_foreign(parent) or name in _SKIPPED or any(marked)
            return foreign[folder]

        return [path for path in paths if not is_foreign(path.rpartition("/")[0])]

    def _ignored_without_git(self, paths: Collection[str]) -> set[str]:
        try:
            is_ignored = ignore_matcher(split_lines(read_text(self.root / ".gitignore", ".gitignore")))
        except CtxError:
            return set()
        return {path.rstrip("/") for path in paths if is_ignored(path)}

    def _children(self, parents: Iterable[str], *, folders: bool = False) -> list[str]:
        """Returns the files, or else the folders, that lie directly in `parents` and are not ignored."""
        found = []
        for parent in parents:
            entries: list[os.DirEntry[str]] = []
            with suppress(OSError), os.scandir(f"{self.root}/{parent}") as listing:
                entries = list(listing)
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) if folders else entry.is_file(follow_symlinks=False):
                    found.append(entry.name if parent == "." else f"{parent}/{entry.name}")
        return self.kept(found, folders=folders)


def file_text(layout: Layout, path: str) -> str | None:
    """Returns None for a link, a folder or a file that is gone, and raises an error for one that cannot be read."""
    try:
        if stat.S_IFMT(os.lstat(layout.root / path).st_mode) in (stat.S_IFLNK, stat.S_IFDIR):
            return None
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError:
        pass  # The read reports it.
    return read_text(layout.inside(path), path)


def saved_text(layout: Layout, path: str) -> str | None:
    """Returns None if the file is missing, is not text, or leads out of the worktree.

    It also leaves out a huge notebook, which only the checkers and `ctx why` know how to read.
    """
    try:
        stamp = file_stamp(layout.root / path) if is_notebook(path) else None
        return None if stamp and stamp[1] > MAX_FILE_BYTES else read_text(layout.inside(path), path)
    except CtxError:
        return None

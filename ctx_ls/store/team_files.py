"""Reads the team's settings and constraints, also where a sparse checkout leaves them off the disk."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text
from ctx_ls.git import INDEX, Git
from ctx_ls.settings.loading import nearest_word
from ctx_ls.store.layout import Layout


@dataclass(frozen=True)
class TeamFile:
    _layout: Layout
    _git: Git
    path: str
    _staged: bool = False
    """Whether to prefer the version in git's index, which is the one that will be committed."""

    def stamp(self) -> object:
        """Returns a value that changes with the file. It is false if there is certainly no such file."""
        file = f"{self._layout.root}/{self.path}"
        if not self._staged and (stamp := file_stamp(file)):
            return stamp
        return self._git.stamp() if self._staged or self._git.is_sparse() else self._may_exist()

    def text(self) -> str | None:
        """Returns None if there is no such file, and raises an error if there is one that cannot be read."""
        if self._staged or self._git.is_left_out(self.path):
            entry = self._git.index_entries([self.path]).get(self.path)
            if entry and entry.is_file and not entry.is_unmerged:
                return self._git.show(self.path, INDEX)
            if entry and entry.is_skipped and not self._may_exist():
                raise CtxError(f"{self.path} is a link outside the sparse checkout; `git sparse-checkout add` it.")
        return read_text(self._layout.inside(self.path), self.path) if self._may_exist() else None

    def _may_exist(self) -> bool:
        """A broken link, or a file in a closed folder, is not the same as no file."""
        try:
            os.lstat(f"{self._layout.root}/{self.path}")
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)
        return True


def misnamed(layout: Layout, path: str) -> list[str]:
    """Returns a message for each file beside this one that was probably meant to be it."""
    folder, name = posixpath.split(path)
    try:
        listed = sorted(os.listdir(layout.root / folder))
    except OSError:
        return []
    # Beside the real file, a similar name is more likely a copy than a slip.
    suffixes = (".yml",) if name in listed else (".yml", ".yaml")
    stems = ((each, *posixpath.splitext(each.lower())) for each in listed)
    meant = (each for each, stem, suffix in stems if suffix in suffixes and nearest_word(stem, [Path(name).stem]))
    return [f"{each} is not read; what it holds belongs in {path}." for each in meant]

"""Finds the repository that a path belongs to, and the places where its store's files lie."""

import os
import shutil
import tempfile
import threading
import unicodedata
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctx_ls.base.errors import Closed, CtxError, Notices, cause
from ctx_ls.base.text import digest, file_stamp
from ctx_ls.base.user_folders import user_folder
from ctx_ls.git import GitDirs
from ctx_ls.store.files import private_folder, replace_bytes

CONTEXT = ".context"
PROJECT_FILE = ".context/project.yaml"
CONSTRAINTS_FILE = ".context/constraints.yaml"
INTENTS = ".context/intents"
ARCHIVE = ".context/archive"
DECISIONS = ".context/decisions"
LIVE_FILE = ".context/live.json"
CACHE = ".context/.ctxd"


def find_root(folder: Path) -> Path | None:
    """Returns the nearest folder, at or above this one, that has a store or is the top of a git worktree."""
    for candidate in (folder, *folder.parents):
        if os.path.isfile(candidate / PROJECT_FILE) or GitDirs.at(candidate):
            return candidate
    return None


def is_plain_relative(path: str) -> bool:
    """Tells whether a path is relative, and has no part that could lead out of its folder."""
    parts = path.replace("\\", "/").split("/")
    has_drive = path[1:2] == ":" and (os.name == "nt" or len(parts[0]) == 2)
    return "\0" not in path and not has_drive and all(part not in ("", ".", "..") for part in parts)


def is_within(path: str, places: Iterable[str]) -> bool:
    return any(place in (".", path) or path.startswith(f"{place}/") for place in places)


def path_within(root: Path, name: str) -> Path | None:
    """Resolves links and returns the path from the root, in its letter case on disk, or None if it lies outside."""
    real = Path(os.path.realpath(name))
    head, tail = real.parts[: len(root.parts)], real.parts[len(root.parts) :]
    # Windows's `realpath` gives the true spelling; macOS's does not.
    if not any(os.path.exists(root / probe) for probe in (".GIT", CONTEXT.upper())):
        return Path(*tail) if real.is_relative_to(root) else None
    if [*map(_folded, head)] != [*map(_folded, root.parts)]:
        return None
    found = root
    for part in tail:
        listed = os.listdir(found) if os.path.isdir(found) and os.access(found, os.R_OK) else []
        found /= part if part in listed else next((each for each in listed if _folded(each) == _folded(part)), part)
    return found.relative_to(root)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Layout:
    def __init__(self, root: Path, notice: Notices) -> None:
        self.root = root
        self.git_dirs = next(filter(None, map(GitDirs.at, (root, *root.parents))), None)
        self.private = self._private_folder()
        """The durable folder for the journal, consent and locks, which the clone's worktrees share."""
        self.consent_file = self.private / "consent.json"
        self.shell_edits = self.private / "shell-edits"
        self._notice = notice
        self._temporary: Path | None = None
        self._remove_temporary: weakref.finalize[..., Layout] | None = None
        self._lock = threading.Lock()

    def _private_folder(self) -> Path:
        if self.git_dirs is None:
            return user_folder("data") / "projects" / f"{self.root.name}-{digest(self.root)}"
        if self.root == self.git_dirs.top:
            return self.git_dirs.common / "ctx"
        return self.git_dirs.common / f"ctx-{digest(self.root.relative_to(self.git_dirs.top).as_posix())}"

    @property
    def initialised(self) -> bool:
        return os.path.isfile(self.root / PROJECT_FILE)

    @property
    def without_git(self) -> str:
        return f"{self.root} is not a git repository, so every finding counts as new and no commits are shown."

    def inside(self, relative: str) -> Path:
        """Returns the absolute path, or raises an error if it or a link on the way leads out of the worktree."""
        path = self.root / relative
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root) or ".git" in map(str.lower, real.relative_to(self.root).parts):
            raise CtxError(f"{relative} leads outside the repository's files, so ctx-ls leaves it alone.")
        return path

    def lock_file(self, name: str) -> Path:
        return self.private / "locks" / f"{name}-{digest(self.root)}.lock"

    def cache(self) -> Path:
        """Returns `.ctxd/`, or a temporary folder if the repository may not be written."""
        with self._lock:
            if self._remove_temporary and not self._remove_temporary.alive:
                raise Closed(f"{self.root} is no longer open.")
            if self.initialised:
                try:
                    folder = self._stored_cache()
                    # The store is usable again. Databases in the temporary folder notice that their files are gone.
                    if self._remove_temporary:
                        self._remove_temporary()
                    self._temporary = self._remove_temporary = None
                    return folder
                except CtxError as error:
                    self._notice(str(error))
                except OSError as error:
                    self._notice(
                        f"Cannot write {self.root / CONTEXT} ({cause(error)}). Hover and findings still work, "
                        "but agents get no updates until it is writable."
                    )
            if self._temporary is None:
                self._temporary = Path(tempfile.mkdtemp(prefix="ctx-ls-"))
                self._remove_temporary = weakref.finalize(self, shutil.rmtree, self._temporary, True)
            return self._temporary

    def lasting_cache(self) -> Path:
        """Returns a folder that outlasts this process: `.ctxd/`, or without a store the user's cache folder."""
        with suppress(OSError, RuntimeError):  # Python raises the latter if the user has no home folder.
            if not self.writable and os.access(folder := private_folder(user_folder("cache")), os.W_OK):
                return folder
        return self.cache()

    def _stored_cache(self) -> Path:
        folder = private_folder(self.inside(CACHE))
        # Git may be deleting the folder just now, and a full disk leaves the file empty.
        if not (stamp := file_stamp(folder / ".gitignore")) or not stamp[1]:
            with suppress(FileNotFoundError):
                replace_bytes(folder / ".gitignore", b"*\n")
        if not os.access(folder, os.W_OK) and folder.exists():
            raise PermissionError("read-only")
        return folder

    def scratch(self) -> Path | None:
        """Returns a folder for temporary files that git ignores."""
        return self.cache() if self.writable else None

    def cache_stamp(self) -> object:
        """Returns a value that changes when the cache is deleted, as by `git clean -x`."""
        return file_stamp(self.cache() / ".gitignore")

    @property
    def writable(self) -> bool:
        return self.initialised and self.cache() != self._temporary

    def close(self) -> None:
        if self._remove_temporary:
            self._remove_temporary()

"""Which repository a path belongs to, and where that repository's files lie."""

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
    """The nearest folder, at or above this one, that has a store or is the top of a git worktree."""
    for candidate in (folder, *folder.parents):
        if os.path.isfile(candidate / PROJECT_FILE) or GitDirs.at(candidate):
            return candidate
    return None


def is_plain_relative(path: str) -> bool:
    """True of a `/`-separated path that cannot lead upwards or elsewhere by its spelling."""
    parts = path.replace("\\", "/").split("/")
    has_drive = path[1:2] == ":" and (os.name == "nt" or len(parts[0]) == 2)
    return "\0" not in path and not has_drive and all(part not in ("", ".", "..") for part in parts)


def is_within(path: str, places: Iterable[str]) -> bool:
    """Whether it is one of these files, or lies in one of these folders."""
    return any(place in (".", path) or path.startswith(f"{place}/") for place in places)


def path_within(root: Path, name: str) -> Path | None:
    """From the root, past any links; None if it lies outside. Where case does not count, it is spelled as on disk."""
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
        """Durable, and shared by the clone's worktrees: the journal, consent and locks."""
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
        """The path, unless it or a link on the way leads out of the worktree."""
        path = self.root / relative
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root) or ".git" in map(str.lower, real.relative_to(self.root).parts):
            raise CtxError(f"{relative} leads outside the repository's files, so ctx-ls leaves it alone.")
        return path

    def lock_file(self, name: str) -> Path:
        """A lock for this worktree alone."""
        return self.private / "locks" / f"{name}-{digest(self.root)}.lock"

    def cache(self) -> Path:
        """`.ctxd/`; or, where the repository may not be written, a folder that lasts as long as we do."""
        with self._lock:
            if self._remove_temporary and not self._remove_temporary.alive:
                raise Closed(f"{self.root} is no longer open.")
            if self.initialised:
                try:
                    folder = self._stored_cache()
                    # Back from a branch without a store, or a full disk. Databases notice that their files are gone.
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
        """Where a file of the worktree is written before it takes its place, out of git's sight."""
        return self.cache() if self.writable else None

    def cache_stamp(self) -> object:
        """Differs after the cache was deleted, as by `git clean -x`."""
        return file_stamp(self.cache() / ".gitignore")

    @property
    def writable(self) -> bool:
        """Whether this process writes in the worktree's `.context/`."""
        return self.initialised and self.cache() != self._temporary

    def close(self) -> None:
        if self._remove_temporary:
            self._remove_temporary()

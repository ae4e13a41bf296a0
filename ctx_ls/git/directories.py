"""Finds a worktree's git folders by reading files, because a subprocess for each parent folder would be slow."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GitDirs:
    top: Path
    own: Path
    """The git folder of this worktree, which holds its HEAD and index."""
    common: Path
    """The git folder that all worktrees of the clone share."""

    @staticmethod
    def at(folder: Path) -> "GitDirs | None":
        """Returns None unless `folder` is the top of a worktree."""
        own = folder / ".git"
        try:
            if own.is_file():
                own = (folder / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()).resolve()
            if not (own / "HEAD").is_file():
                return None
            pointer = own / "commondir"
            common = own / os.fsdecode(pointer.read_bytes()).strip() if pointer.is_file() else own
            return GitDirs(folder, own, common.resolve())
        except (OSError, ValueError):
            return None

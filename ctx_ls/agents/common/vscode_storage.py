"""Finds where VS Code, and editors built on it, keep the data of each window."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.agents.common.log_reader import optional_string
from ctx_ls.base.text import file_path
from ctx_ls.store.files import read_json


def window_folder(storage: Path) -> str | None:
    """Returns the window's folder, or None if it has several."""
    uri = optional_string((read_json(storage / "workspace.json") or {}).get("folder"))
    return uri and file_path(re.sub(r"^vscode-remote://[^/]*", "file://", uri))


def windows(user: Path, roots: Sequence[Path]) -> Iterator[tuple[Path, str | None]]:
    """Yields the storage and the folder of each window that may have shown the repository."""
    for storage in sorted(user.glob("workspaceStorage/*")):
        folder = window_folder(storage)
        real = Path(os.path.realpath(folder)) if folder and "\0" not in folder else None
        if real is None or any(real.is_relative_to(root) or root.is_relative_to(real) for root in roots):
            yield storage, folder

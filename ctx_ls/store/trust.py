"""Stores whether this person lets the repository's tools run. The file lies where a repository cannot forge it."""

import json
from pathlib import Path

from ctx_ls.base.text import digest
from ctx_ls.base.user_folders import user_folder
from ctx_ls.store.files import PRIVATE, private_folder, replace_file, writing
from ctx_ls.store.layout import Layout


class Trust:
    def __init__(self, layout: Layout, *, by_editor: bool = False) -> None:
        self._layout = layout
        self._by_editor = by_editor

    @property
    def _file(self) -> Path:
        """All of a clone's worktrees share one file."""
        return user_folder("data") / "trusted" / f"{digest(self._layout.private)}.json"

    def __bool__(self) -> bool:
        return self._by_editor or self._file.exists()

    def grant(self) -> None:
        with writing(self._file):
            private_folder(self._file.parent)
        replace_file(self._file, json.dumps({"version": 1, "root": str(self._layout.root)}).encode(), mode=PRIVATE)

    def revoke(self) -> None:
        with writing(self._file):
            self._file.unlink(missing_ok=True)

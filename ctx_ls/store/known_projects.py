"""Lists the folders in which this person has consented to capture, so that a question can search them all."""

import os
from contextlib import suppress
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest
from ctx_ls.base.user_folders import user_folder
from ctx_ls.store.files import PRIVATE, private_folder, replace_file


def _folder() -> Path:
    return user_folder("data") / "known-projects"


def add(root: Path) -> None:
    """Each project has a file of its own, so that no lock is needed. A read-only home only hides it from others."""
    with suppress(OSError, CtxError):
        if not (file := _folder() / digest(root)).exists():
            private_folder(file.parent)
            replace_file(file, os.fsencode(root), mode=PRIVATE)


def roots() -> list[Path]:
    """A listed folder may since have gone, or have lost its consent."""
    return sorted(Path(os.fsdecode(file.read_bytes())) for file in _folder().glob("[0-9a-f]*"))

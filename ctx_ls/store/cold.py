"""Tracks the yearly archives, which may be kept outside the repository, in `.archive-pointer`.

That file names no folder. Each person chooses their own, so a clone cannot make us read elsewhere.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text, split_lines
from ctx_ls.store.files import PRIVATE, private_folder, replace_file, writing
from ctx_ls.store.layout import ARCHIVE, CONTEXT, Layout

POINTER = f"{CONTEXT}/.archive-pointer"
YEARLY = re.compile(r"\d{4}_[0-9a-f]+\.jsonl\.gz")
_HEADER = (
    "# ctx-ls cold archives, version 1. Each is in archive/, or in the folder given to `ctx archive --cold-folder`."
)


class ColdStorage:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._choice = layout.private / "cold-folder.json"

    @property
    def folder(self) -> Path | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return Path(json.loads(self._choice.read_bytes())["folder"])
        return None

    def choose(self, folder: Path) -> None:
        if folder.is_relative_to(self._layout.root):
            raise CtxError(f"{folder} is inside the repository; give a folder outside it, or leave the option out.")
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            private_folder(self._layout.private)
        choice = json.dumps({"version": 1, "folder": str(folder)})
        replace_file(self._choice, choice.encode(), mode=PRIVATE, durable=True)

    def names(self) -> list[str]:
        pointer = self._layout.inside(POINTER)
        lines = split_lines(read_text(pointer, POINTER)) if pointer.exists() else []
        return sorted({name for line in lines if YEARLY.fullmatch(name := line.strip())})

    def external(self) -> dict[str, Path | None]:
        """Returns the listed archives that are not in the repository, each with its file if this machine has it."""
        away = [name for name in self.names() if not os.path.exists(self._layout.root / ARCHIVE / name)]
        folder = self.folder if away else None
        return {name: folder / name if folder and os.path.isfile(folder / name) else None for name in away}

    def relist(self, *, added: Iterable[str] = (), removed: Iterable[str] = ()) -> None:
        before = self.names()
        if (names := sorted({*before, *added} - {*removed})) != before:
            text = "".join(f"{line}\n" for line in (_HEADER, *names))
            replace_file(self._layout.inside(POINTER), text.encode(), durable=True, scratch=self._layout.scratch())

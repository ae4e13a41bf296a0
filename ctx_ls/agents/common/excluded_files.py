"""Keeps the files of a local set-up out of commits, through the clone's own `info/exclude`."""

import re
from collections.abc import Collection

from ctx_ls.base.text import read_text
from ctx_ls.store.files import rewrite_text
from ctx_ls.store.layout import Layout


class ExcludedFiles:
    def __init__(self, layout: Layout, agent: str) -> None:
        dirs = layout.git_dirs
        self._file = dirs and dirs.common / "info/exclude"
        self._prefix = "".join(f"/{part}" for part in layout.root.relative_to(dirs.top).parts) if dirs else ""
        self._comment = f"# Added by `ctx install {agent} --scope local`.\n"

    def __contains__(self, name: str) -> bool:
        return self._lines(name) in self._text()

    def change(self, *, add: Collection[str] = (), remove: Collection[str] = ()) -> None:
        text = before = self._text()
        for name in remove:
            text = text.replace(self._lines(name), "")
        for lines in (lines for lines in map(self._lines, add) if lines not in text):
            text += "\n" * (text[-1:] not in ("", "\n")) + lines
        if self._file and text != before:
            rewrite_text(self._file, str(self._file), text)

    def _text(self) -> str:
        return read_text(self._file, str(self._file)) if self._file and self._file.exists() else ""

    def _lines(self, name: str) -> str:
        return self._comment + re.sub(r"[\\*?\[]", r"\\\g<0>", f"{self._prefix}/{name}") + "\n"

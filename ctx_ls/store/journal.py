"""This clone's own records. It lies in the git folder, where no clean, stash or checkout reaches."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager

from ctx_ls.store.files import PRIVATE, locked, private_folder, writing
from ctx_ls.store.layout import Layout
from ctx_ls.text import encode


class Journal:
    def __init__(self, layout: Layout) -> None:
        self.path = layout.private / "journal.jsonl"

    def lock(self) -> AbstractContextManager[None]:
        private = self.path.parent
        with writing(private):
            private_folder(private)
        return locked(private / "locks" / "journal.lock")

    def append(self, lines: Iterable[str]) -> None:
        """The lines are on disk when this returns. The caller holds the lock."""
        data = encode("".join(f"{line}\n" for line in lines))
        if not data:
            return
        with (
            writing(self.path),
            open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file,
        ):
            if file.tell():
                # A writer that was killed may have left half a line; do not run into it.
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    data = b"\n" + data
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

"""Lists and opens the files that hold records."""

import gzip
import io
import json
import os
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple, cast

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import decode, encode, without_surrogates
from ctx_ls.store.cold import ColdStorage
from ctx_ls.store.layout import ARCHIVE, INTENTS, Layout

JOURNAL = "journal"
TRANSCRIPTS = "transcripts"
"""The start of the names of the sources that were made of other tools' transcripts."""
MAX_SHARED_BYTES = 400_000_000
NEVER_READ = ("[0]", 0)
"""The stamp and the bytes read of a source that the index does not know."""
_PACKING_RATIO = 4


class Source(NamedTuple):
    name: str
    file: str
    stamp: str

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def size(self) -> int:
        return int(json.loads(self.stamp)[1])

    @property
    def unpacked_size(self) -> int:
        """For an archive, this is an estimate."""
        return self.size * (_PACKING_RATIO if self.name.lower().endswith(".gz") else 1)

    @property
    def unfinished_stamp(self) -> str:
        """The stamp under which the index keeps a file that it has read in part."""
        return f"{self.stamp[:-1]}, 0]"

    def continues(self, earlier_stamp: str, done: int) -> bool:
        """Tells whether reading may resume after `done` bytes. Only the journal grows; others must be unchanged."""
        if earlier_stamp == self.unfinished_stamp:
            return True
        return self.name == JOURNAL and json.loads(self.stamp)[0] == json.loads(earlier_stamp)[0] and self.size >= done


def source_at(name: str, file: str | Path) -> list[Source]:
    """Returns an empty list if the file is gone."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return []
    # The owner and mode are included, so that an unreadable file is tried again once they change.
    parts = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode, status.st_uid, status.st_gid)
    return [Source(name, str(file), str([*parts]))]


def shared_sources(layout: Layout, notice: Notices) -> list[Source]:
    """Lists the files of `intents/` and `archive/`, and cold archives kept elsewhere."""
    found: list[Source] = []
    try:
        for folder in (INTENTS, ARCHIVE):
            found += sources_below(str(layout.inside(folder)), folder)
        external = ColdStorage(layout).external()
        found += [each for name, path in external.items() if path for each in source_at(f"cold/{name}", path)]
        if None in external.values():
            notice("Some old records are in cold storage elsewhere; `ctx archive --cold-folder FOLDER` says where.")
    except CtxError as error:
        notice(str(error))
    return found


def sources_below(folder: str, prefix: str) -> list[Source]:
    """Avoids pathlib, because every command may list thousands of files."""
    entries: list[os.DirEntry[str]] = []
    with suppress(OSError), os.scandir(folder) as listing:
        entries = sorted(listing, key=attrgetter("name"))
    found: list[Source] = []
    for entry in entries:
        name = f"{prefix}/{entry.name if entry.name.isascii() else without_surrogates(entry.name)}"
        if entry.is_file(follow_symlinks=False):
            found += source_at(name, entry.path) if name.lower().endswith((".jsonl", ".jsonl.gz")) else []
        elif entry.is_dir(follow_symlinks=False):
            found += sources_below(entry.path, name)
    return found


def too_large() -> OSError:
    return OSError(f"unpacked, it is over the limit of {MAX_SHARED_BYTES // 1_000_000} MB")


def open_source(path: Path) -> IO[bytes]:
    """Opens a file of records as UTF-8, so that it can be read line by line from an offset."""
    if path.suffix.lower() == ".gz":
        return cast(IO[bytes], gzip.open(path))
    file = path.open("rb")
    # We write JSON objects from the first byte on. Another program, such as PowerShell, may have saved the rest.
    if file.peek(2).startswith(b'{"') or path.stem == JOURNAL:
        return file
    with file:
        if os.fstat(file.fileno()).st_size > MAX_SHARED_BYTES:
            raise too_large()
        return io.BytesIO(encode(decode(file.read())))

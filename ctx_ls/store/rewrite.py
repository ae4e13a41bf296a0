"""Moves records to a new file, for archiving and redaction. Lines that we cannot parse are kept whole."""

import gzip
import json
import secrets
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ctx_ls.base.clock import from_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode
from ctx_ls.store.cold import YEARLY, ColdStorage
from ctx_ls.store.files import PRIVATE, once_closed, remove_leftovers, replace_file, writing
from ctx_ls.store.layout import Layout
from ctx_ls.store.sources import MAX_SHARED_BYTES, open_source, too_large
from ctx_ls.store.transcripts import TranscriptCache


def lines_of(path: Path) -> list[bytes]:
    try:
        with open_source(path) as file:
            # A few kilobytes of gzip can unpack to more than the machine's memory.
            if path.suffix.lower() == ".gz" and file.seek(MAX_SHARED_BYTES + 1) > MAX_SHARED_BYTES:
                raise too_large()
            file.seek(0)
            lines = (line.removeprefix(b"\xef\xbb\xbf").rstrip() for line in file)
            return [line for line in lines if line]
    except (OSError, EOFError, zlib.error) as error:
        raise CtxError(f"Cannot read all of {path} ({error}); restore it from git, or delete it.") from error


def newest_time(lines: Iterable[bytes]) -> float | None:
    times = []
    for line in lines:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            times.append(from_iso(json.loads(line)["timestamp"]))
    return max(times, default=None)


def without_intents(intents: Collection[str], lines: Iterable[bytes]) -> Iterator[bytes]:
    """Drops these intents' records, and the copies of their requests in later turns. Tombstones stay."""
    for line in lines:
        try:
            record = json.loads(decode(line))
            is_named = record.get("intent", record.get("id")) in intents and record.get("type") != "tombstone"
            if not is_named and record.get("request_from") in intents:
                rest = {key: value for key, value in record.items() if key not in ("request", "request_from", "plan")}
                line = json.dumps(rest, separators=(",", ":")).encode()
        except (ValueError, AttributeError, TypeError, RecursionError):
            is_named = any(intent.encode() in line for intent in intents)
        if not is_named:
            yield line


def lines_left(path: Path, intents: Collection[str]) -> list[bytes] | None:
    """Returns a file's lines without these intents, or None if it holds nothing of them."""
    lines = lines_of(path)
    return kept if (kept := list(without_intents(intents, lines))) != lines else None


def as_file(lines: Iterable[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def remove_temporary_files(layout: Layout) -> None:
    """Cleans up after killed writers of shared files. The caller holds the worktree's lock for publishing."""
    for folder in filter(None, (layout.scratch(), ColdStorage(layout).folder)):
        remove_leftovers(folder)


def erase_cold(layout: Layout, intents: Collection[str]) -> Iterator[Path]:
    """Erases intents from archives outside the repository. These keep their names, which other clones list."""
    cold = ColdStorage(layout)
    for path in cold.folder.glob("*.jsonl.gz") if cold.folder else []:
        if YEARLY.fullmatch(path.name) and (kept := lines_left(path, intents)) is not None:
            replace_file(path, gzip.compress(as_file(kept), mtime=0), durable=True)
            yield path


def erase_from_transcript_cache(layout: Layout, intents: Collection[str]) -> None:
    """The transcripts themselves belong to other tools, and stay as they are."""
    cache = TranscriptCache(layout)
    for source in cache.sources():
        if (kept := lines_left(source.path, intents)) is not None:
            replace_file(source.path, as_file(kept), mode=PRIVATE)
    for index in cache.folder.glob("index-*"):
        once_closed(partial(index.unlink, missing_ok=True))


def supersede(layout: Layout, old: Collection[Path], folder: Path, stem: str, suffix: str, lines: list[bytes]) -> Path:
    """Writes the lines under a fresh name, and only then removes the files that they came from."""
    new = folder / f"{stem}_{secrets.token_hex(4)}{suffix}"
    if lines:
        # One more space of indentation keeps git from seeing a rename, which would conflict in a merge.
        data = b"".join(b" %b\n" % line for line in dict.fromkeys(lines))
        with writing(folder):
            folder.mkdir(exist_ok=True)
        scratch = layout.scratch() if folder.is_relative_to(layout.root) else None
        data = gzip.compress(data, mtime=0) if suffix.endswith(".gz") else data
        replace_file(new, data, durable=True, scratch=scratch)
    added = [new.name] if lines and YEARLY.fullmatch(new.name) else []
    ColdStorage(layout).relist(added=added, removed=[path.name for path in old])
    for path in old:
        with writing(path):
            once_closed(partial(path.unlink, missing_ok=True))
    return new

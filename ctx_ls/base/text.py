"""Decodes and reads files, splits and diffs lines, makes text printable, and computes stamps and digests."""

import os
import re
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from ctx_ls.base.errors import CtxError, cause

MAX_FILE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000
MAX_REPORT_BYTES = 200_000_000
_SNIFFED = 8000
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE_WITH_END = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# These are terminal controls, and the overrides that reorder what is displayed.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class NotText(CtxError):
    """The file is binary or too large to be source code."""

    def __init__(self, message: str, *, is_binary: bool = False) -> None:
        super().__init__(message)
        self.is_binary = is_binary
        """False for a text that is only too long."""


# Decoding and reading files


def decode(data: bytes) -> str:
    """Turns bytes into text, as a browser does: UTF-8, unless a byte order mark names UTF-16.

    The mark is dropped, and a byte that is not valid becomes U+FFFD.
    """
    return data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")


def encode(text: str) -> bytes:
    """Encodes as UTF-8, with `?` for a lone surrogate so that columns stay in place."""
    return text.encode("utf-8", "replace")


def encode_like(original: bytes, text: str) -> bytes:
    """Encodes an edited copy of `original` so that its mark, its encoding and its unchanged lines keep their bytes.

    Raises UnicodeError if the edit touches a line that could not be decoded.
    """
    import webencodings  # queries/conversations.py uses this module where no library is installed.

    exact, encoding = webencodings.decode(original, "utf-8", "surrogateescape")
    to_bytes = partial(webencodings.encode, encoding=encoding, errors="surrogateescape")
    exact_parts, old, new = (re.split(r"(\r?\n)", each) for each in (exact, decode(original), text))
    same = matching_lines(old, new)
    if any(exact_parts[number] != old[number] for number in {*range(len(old))} - {*same.values()}):
        raise UnicodeError("a changed line is not valid UTF-8")
    edited = "".join(exact_parts[same[number]] if number in same else part for number, part in enumerate(new))
    return original.removesuffix(to_bytes(exact)) + to_bytes(edited)


def read_text(path: Path, name: str) -> str:
    """`name` is what an error calls the file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NotText(f"Skipped {name}: it is not a regular file.", is_binary=True)
        if status.st_size > _limit(name):
            with path.open("rb") as file:
                raise _too_large(name, decode(file.read(_SNIFFED)))
        return require_text(name, decode(path.read_bytes()))
    except OSError as error:
        raise CtxError(f"Cannot read {name}: {cause(error)}.") from error


def require_text(name: str, text: str) -> str:
    if len(text) > _limit(name):
        raise _too_large(name, text)
    if "\0" in text[:_SNIFFED]:
        raise NotText(f"Skipped {name}: it is a binary file.", is_binary=True)
    return text


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _limit(name: str) -> int:
    """A little code in a notebook can have huge outputs."""
    return MAX_NOTEBOOK_BYTES if is_notebook(name) else MAX_FILE_BYTES


def _too_large(name: str, start: str) -> NotText:
    message = f"Skipped {name}: it is over the limit of {_limit(name) // 1_000_000} MB."
    return NotText(message, is_binary="\0" in start[:_SNIFFED])


def read_limited(file: IO[bytes], name: str) -> bytes:
    """Reads a report, which may be far larger than source code."""
    data = bytearray()
    while chunk := file.read(1_000_000):
        data += chunk
        if len(data) > MAX_REPORT_BYTES:
            raise CtxError(f"{name} is over the limit of {MAX_REPORT_BYTES // 1_000_000} MB; split it.")
    return bytes(data)


def file_path(uri: str) -> str:
    """Returns the path of a `file:` URI, and any other text unchanged."""
    if not uri.startswith("file:"):
        return uri
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(uri).path)
    return path[1:] if path[2:3] == ":" else path


# Lines and diffs


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this splits only at LF, CRLF and CR, as editors do."""
    lines = _LINE_END.split(text) if "\r" in text else text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def lines_with_ends(text: str) -> list[str]:
    return _LINE_WITH_END.findall(text)


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """Returns each range of `old` that a diff replaces, with the range of `new` that replaces it."""
    from rapidfuzz.distance import Indel

    found, a, b = [], 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        if (a, b) != (same.a, same.b):
            found.append((range(a, same.a), range(b, same.b)))
        a, b = same.a + same.size, same.b + same.size
    return found


def same_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Maps the index of each line of `new` that is unchanged, white space aside, to its index in `old`."""
    if old == new:
        return {line: line for line in range(len(new))}
    return matching_lines(*(["".join(line.split()) for line in lines] for lines in (old, new)))


def matching_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    from rapidfuzz.distance import Indel

    blocks = Indel.opcodes(old, new).as_matching_blocks()
    return {block.b + offset: block.a + offset for block in blocks for offset in range(block.size)}


# Printable text


def without_surrogates(text: str) -> str:
    """Replaces lone surrogates, which JSON allows but SQLite and terminals do not, with `?`."""
    return encode(text).decode()


def is_unicode(name: str) -> bool:
    """Returns False for a file name whose bytes are not UTF-8, which cannot be stored or shown."""
    return name.isascii() or without_surrogates(name) == name


def printable(text: str) -> str:
    """Removes what could move a terminal's cursor or disguise the text."""
    if text.isprintable():
        return text
    return _CONTROL.sub(" ", _ESCAPE_SEQUENCE.sub("", without_surrogates(text)))


def one_line(text: str, limit: int) -> str:
    """Returns one printable line of at most `limit` characters, cut between words."""
    line = " ".join(printable(text[: limit * 8]).split())
    if len(line) <= limit:
        return line
    cut = line.rfind(" ", limit * 2 // 3, limit)
    return line[: cut if cut > 0 else limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


# Stamps and digests


def file_stamp(path: Path | str) -> tuple[int, int, int] | None:
    """Returns a value that changes when the file is written or replaced."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def digest(*parts: object) -> str:
    import hashlib  # It loads OpenSSL, which is a quarter of the memory of `ctx mcp`.

    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:16]

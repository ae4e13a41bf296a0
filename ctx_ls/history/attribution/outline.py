"""Describes each line by what stays when its value is edited. Stored hashes depend on every detail here."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from ctx_ls.base import lazy
from ctx_ls.base.text import encode
from ctx_ls.history.attribution.tokens import line_hash, tokenize

# A string may lack its end, so that the search never starts again inside it.
_PART = lazy.regex(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1?|(?<![\w)\]])-?\d[\w.]*|\w+|=>|[=!<>]=+|::|\S""")
_CONSTANTS = frozenset(("true", "false", "yes", "no", "on", "off", "none", "null", "nil"))
_IMPORT = lazy.regex(r"\s*(?:import|from|#include)\s")
_SECTION = lazy.regex(r"\[+[^\[\]]+\]")
_COMMENT_MARKS = ("#", "//", "/*", "*", "--")
_MAX_WIDTH = 1000
_VALUE = "\0"
_ARITHMETIC = lazy.regex(f"(?<={_VALUE}) [-+*/] {_VALUE}")


class NamedLine(NamedTuple):
    """A line that has tokens."""

    number: int
    hash: int
    name: int
    """The hash of the line without its values."""
    scope: int
    """The hash of the names of the lines that enclose it."""


class Name(NamedTuple):
    tokens: list[str]
    hash: int
    is_assigned: bool
    """Whether the line gives this name a value, as `limit = 3` does and `sleep(3)` does not."""


@lru_cache(8192)
def name_of(line: str) -> Name:
    """Returns what stands before a line's `=` or `:`, or else the line without its literals and its comment."""
    code = line.strip()[:_MAX_WIDTH]
    parts = [found[0] for found in _PART.finditer(code)]
    is_code = not code.startswith(_COMMENT_MARKS) or re.match(r"--\w|#define", code)
    is_verbatim = _IMPORT.match(line) or _SECTION.match(line)
    if is_code and not is_verbatim:
        parts = parts[: next((at for at in range(1, len(parts)) if _opens_comment(parts, at)), None)]
    sign = next((at for at, part in enumerate(parts[:-1]) if at and part in ("=", ":")), None)
    if is_verbatim:
        kept, sign = parts, None
    elif sign and is_code:
        kept = parts[:sign]
    else:
        kept, sign = list(_without_literals(parts)), None
    tokens = tokenize(_ARITHMETIC.sub("", " ".join(kept)))
    # An emptied value leaves its sign behind.
    tokens = tokens[:-1] if tokens[-1:] in ([":"], ["="]) else tokens
    return Name(tokens, crc32(encode(" ".join(tokens))), sign is not None)


def _opens_comment(parts: list[str], at: int) -> bool:
    return parts[at] == "#" or (parts[at : at + 2] == ["/", "/"] and parts[at - 1] != ":")


def _without_literals(parts: list[str]) -> Iterator[str]:
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        # The string in `set("port", 80)` or `env["PORT"]` says what the line is about.
        is_label = (before, after) in (("(", ","), ("[", "]")) or after == ":" != parts[-1]
        is_string = part[0] in "\"'`" and not is_label
        is_constant = part.lower() in _CONSTANTS or (before == "." and part.isupper() and after not in ("(", "."))
        yield _VALUE if is_string or is_constant or part.lstrip("-")[:1].isdigit() else part


class LineOutline:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.entries: list[NamedLine] = []
        self.by_name: dict[int, list[int]] = defaultdict(list)
        """The positions in `entries`."""
        enclosing = [(-2, 0)]
        for number, line in enumerate(lines):
            if not (hashed := line_hash(line)):
                continue
            name, body = name_of(line), line.lstrip()
            # A section of TOML or INI encloses lines that are not indented.
            depth = -1 if _SECTION.match(line) else len(line) - len(body)
            is_aside = body.startswith(_COMMENT_MARKS) or body[0] in ")]"
            while not is_aside and enclosing[-1][0] >= depth:
                enclosing.pop()
            scope = next(scope for outer, scope in reversed(enclosing) if outer < depth)
            self.by_name[name.hash].append(len(self.entries))
            self.entries.append(NamedLine(number, hashed, name.hash, scope))
            if not is_aside:
                enclosing.append((depth, crc32(encode(_title(body, name)), scope)))


def _title(line: str, name: Name) -> str:
    """A function keeps its title when its parameters change or are wrapped."""
    head, bracket, _ = line.partition("(")
    return " ".join(tokenize(head) if bracket and "=" not in head else name.tokens)

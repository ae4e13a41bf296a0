"""Finds where a library is imported, in any language and without parsing."""

import re
from functools import cache


@cache
def _statement(library: str) -> re.Pattern[str]:
    name = "[-_]".join(map(re.escape, re.split("[-_]", library)))
    return re.compile(
        rf"(?im)^[ \t]*(?:pub )?(?:import|from|use|using|extern crate)[ \t]+"
        rf"(?:\w+[.\\]){{0,3}}{name}(?![\w-])(?!.* from )|"
        rf"""\b(?:from|import|require)[ (]+["']@?{name}["'/]|(?<![\w:]){name}::|"""
        rf"""^(?:import |\t)(?:\w+ )?"(?:[\w.-]+/)*{name}(?:/[\w./-]+)?"$"""
    )


def import_line(library: str, text: str) -> int | None:
    """Returns the 1-based line of the first import."""
    # Most files lack the name altogether, which is much quicker to tell.
    if max(re.split("[-_]", library.lower()), key=len) not in text.lower():
        return None
    found = _statement(library).search(text.replace("\r\n", "\n"))
    return found.string.count("\n", 0, found.start()) + 1 if found else None

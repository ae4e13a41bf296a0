"""Simulates a `sed -i` command, as far as it substitutes plain text."""

import re
from itertools import pairwise
from typing import NamedTuple

from ctx_ls.base import lazy

_IN_PLACE = lazy.regex(r"-[Ernsz]*i|--in-place")
_SUBSTITUTION = lazy.regex(
    r"(?:\A|[;\n])\s*(?:(?P<first>\d{1,9}|\$)(?:,(?P<last>\d{1,9}|\$))?|/(?P<holding>(?>(?:\\.|[^/\\\n])*))/)? *"
    r"s(?P<mark>[^\w\s\\])(?P<old>(?>(?:\\.|(?!(?P=mark)).)*))(?P=mark)(?P<new>(?>(?:\\.|(?!(?P=mark)).)*))(?P=mark)(?P<flags>\w*)"
)
_BACK_REFERENCE = lazy.regex(r"(?<!\\)&|\\[\dULEul]")
# A dot is taken to match only itself, which is how it is nearly always meant.
_BASIC_SYNTAX = lazy.regex(r"(?<!\\)[*\[]|\\[(){}+?|<>a-su-zA-Z\d]")
_EXTENDED_SYNTAX = lazy.regex(r"(?<!\\)[*\[(){}+?|]|\\[<>a-su-zA-Z\d]")


class Substitution(NamedTuple):
    old: str
    new: str
    at_start: bool
    at_end: bool
    everywhere: bool
    first: str
    last: str
    holding: str
    """Text that a line must contain. `first` and `last` are line numbers or `$`. Any of the three may be empty."""

    def applied(self, lines: list[str]) -> list[str]:
        first, last = (len(lines) if each == "$" else int(each or 0) for each in (self.first, self.last or self.first))
        pattern = re.compile("^" * self.at_start + re.escape(self.old) + r"\Z" * self.at_end)
        return [
            pattern.sub(lambda _: self.new, line, count=0 if self.everywhere else 1)
            if self.holding in line and (not self.first or first <= number <= max(first, last))
            else line
            for number, line in enumerate(lines, 1)
        ]


class Sed(NamedTuple):
    files: list[str]
    substitutions: list[Substitution]
    is_complete: bool
    """Whether the substitutions are all that the script does, and their patterns are plain text."""

    def applied(self, text: str) -> str:
        lines = text.removesuffix("\n").split("\n") if text else []
        for each in self.substitutions:
            lines = each.applied(lines)
        return "\n".join(lines) + "\n" * text.endswith("\n")


def sed_in_place(arguments: list[str]) -> Sed | None:
    if not any(map(_IN_PLACE.match, arguments)):
        return None
    scripts = [word for flag, word in pairwise(arguments) if flag in ("-e", "--expression")]
    files = [word for word in arguments if word and not word.startswith("-") and word not in scripts]
    if not scripts:
        scripts, files = files[:1], files[1:]
    options = "".join(word for word in arguments if re.fullmatch(r"-[a-zA-Z]+|--regexp-extended", word))
    syntax = _EXTENDED_SYNTAX if {*options} & {"E", "r"} else _BASIC_SYNTAX
    script = "\n".join(scripts)
    found = [each for each in _SUBSTITUTION.finditer(script) if not _BACK_REFERENCE.search(each["new"])]
    is_complete = not _SUBSTITUTION.sub("", script).strip("; \t\n") and len(found) == len(_SUBSTITUTION.findall(script))
    is_complete &= not re.search(r"-[Ers]*[nzf]", options) and all(
        each["old"] and each["flags"] in ("", "g") and not syntax.search(f"{each['old']} {each['holding'] or ''}")
        for each in found
    )
    return Sed(files, list(map(_substitution, found)), is_complete)


def _substitution(found: re.Match[str]) -> Substitution:
    old = found["old"]
    at_start, at_end = old.startswith("^"), old.endswith("$") and not old.endswith("\\$")
    texts = (_unescaped(old[at_start : len(old) - at_end]), _unescaped(found["new"]))
    address = (found["first"] or "", found["last"] or "", _unescaped(found["holding"] or ""))
    return Substitution(*texts, at_start, at_end, "g" in found["flags"], *address)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)

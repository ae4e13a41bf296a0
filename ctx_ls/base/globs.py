"""Matches paths against the patterns that people write in settings, decisions and ignore files."""

import re
from collections.abc import Callable, Iterable, Sequence

_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MAX_EXPANSIONS = 256


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Matches as `.gitignore` does, so `src/api/*` covers subfolders too; and `*.{c,h}` means both."""
    return ignore_matcher([each for glob in globs for each in _expansions(glob)])


def _expansions(glob: str) -> list[str]:
    """Expands braces and commas. The glob itself is kept too, since a file's name may hold them."""
    found = [glob, *(re.split(r",\s*", glob) if "," in glob and "{" not in glob else [])]
    for each in found:
        if len(found) < _MAX_EXPANSIONS and (choice := _CHOICE.search(each)):
            found += [each[: choice.start()] + one.strip() + each[choice.end() :] for one in choice[1].split(",")]
    return found


def ignore_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    def is_valid(glob: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([glob])
        except (ValueError, re.error):
            return False  # Git, too, lets a malformed pattern match nothing.
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, (each for glob in globs for each in _readings(glob)))).match_file


def _readings(glob: str) -> Iterable[str]:
    """A backslash may escape, or separate Windows folders. Brackets may be a set, or part of a name like `[id]`."""
    slashed = glob.replace("\\", "/")
    readings = (glob, slashed, re.sub(r"[\[\]]", r"\\\g<0>", slashed))
    return dict.fromkeys(re.sub(r"^\./", "/", each) for each in readings)

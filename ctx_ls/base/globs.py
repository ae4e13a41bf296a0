"""Path patterns, as people write them in settings and decisions."""

import re
from collections.abc import Callable, Iterable, Sequence

_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MAX_SPELLINGS = 256


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Matches as `.gitignore` does, so `src/api/*` covers subfolders too; and `*.{c,h}` means both."""
    return ignore_matcher([spelling for glob in globs for spelling in _spellings(glob)])


def _spellings(glob: str) -> list[str]:
    """It is among them: a name may hold braces or commas."""
    found = [glob, *(re.split(r",\s*", glob) if "," in glob and "{" not in glob else [])]
    for each in found:
        if len(found) < _MAX_SPELLINGS and (choice := _CHOICE.search(each)):
            found += [each[: choice.start()] + one.strip() + each[choice.end() :] for one in choice[1].split(",")]
    return found


def ignore_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """For the lines of an ignore file."""
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    def is_valid(glob: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([glob])
        except (ValueError, re.error):
            return False  # git, too, lets a malformed pattern match nothing
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, (each for glob in globs for each in _readings(glob)))).match_file


def _readings(glob: str) -> Iterable[str]:
    """A backslash may escape, or part folders as on Windows; brackets may be a set, or in a name such as `[id]`."""
    slashed = glob.replace("\\", "/")
    readings = (glob, slashed, re.sub(r"[\[\]]", r"\\\g<0>", slashed))
    return dict.fromkeys(re.sub(r"^\./", "/", each) for each in readings)

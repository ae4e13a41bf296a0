"""Path patterns, as people write them in settings and decisions."""

import re
from collections.abc import Callable, Sequence

_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MAX_SPELLINGS = 256


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Matches as `.gitignore` does, so `src/api/*` covers subfolders too; and `*.{c,h}` means both."""
    return ignore_matcher([spelling for glob in globs for spelling in _spellings(glob)])


def _spellings(glob: str) -> list[str]:
    """It is among them: a name may hold braces."""
    found = [glob]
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

    spelled = (re.sub(r"^\./", "/", glob.replace("\\", "/")) for glob in globs)
    return GitIgnoreSpec.from_lines(filter(is_valid, spelled)).match_file

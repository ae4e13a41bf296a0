"""Path patterns, as people write them in settings and decisions."""

import re
from collections.abc import Callable, Sequence


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Matches as `.gitignore` does, so `src/api/*` covers subfolders too."""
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

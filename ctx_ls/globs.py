"""Path patterns, as people write them in settings and decisions."""

import re
from collections.abc import Callable, Sequence


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Matches as `.gitignore` does, so `src/api/*` covers subfolders too."""
    if not globs:
        return lambda path: False
    from pathspec import GitIgnoreSpec, Pattern

    patterns: list[Pattern] = []
    for glob in globs:
        try:
            patterns += GitIgnoreSpec.from_lines([re.sub(r"^\./", "/", glob.replace("\\", "/"))]).patterns
        except ValueError:
            continue  # git, too, lets a malformed pattern match nothing
    return GitIgnoreSpec(patterns).match_file

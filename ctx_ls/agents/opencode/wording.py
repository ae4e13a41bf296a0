"""Lists what opencode and Kilo Code send with the user's role. Most of it is also marked as synthetic."""

import re

from ctx_ls.agents.common.wording import Wording

WORDING = Wording(
    openings=(
        ("approval", r"The plan at .{1,500} has been approved, you can now edit files"),
        ("notice", r"<task id=\"ses_"),
    ),
)


def as_typed(text: str) -> str:
    """`opencode run` puts an argument that has a space in quotes, and escapes only the quotes within."""
    is_quoted = len(text) > 2 and text[0] == text[-1] == '"' and " " in text
    return text[1:-1].replace('\\"', '"') if is_quoted and not re.search(r'(?<!\\)"', text[1:-1]) else text

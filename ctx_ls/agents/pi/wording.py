"""Lists what pi adds to a person's message."""

import re

from ctx_ls.agents.common.wording import Wording

_SKILL_END = "\n</skill>"


def _as_typed(text: str) -> str:
    """A skill's text replaces the command that named it, and files named with `@` come before the message."""
    if (skill := re.match(r'<skill name="([^"]+)" location="', text)) and _SKILL_END in text:
        return f"/skill:{skill[1]} {text.partition(_SKILL_END)[2].strip()}"
    return text.rpartition("</file>")[2] if text.startswith('<file name="') else text


WORDING = Wording(unwrap=_as_typed)

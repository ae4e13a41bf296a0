"""Lists what Cline sends with the user's role."""

import re

from ctx_ls.agents.common.wording import Wording

_CONTEXT = "hook_context|mode_notice"


def _as_typed(text: str) -> str:
    if wrapper := re.match(r'<(user_input) mode="\w+">|<(user_command) slash="([^"]*)">', text):
        inner = text[wrapper.end() :].rpartition(f"</{wrapper[1] or wrapper[2]}>")[0] or text[wrapper.end() :]
        if inner.lstrip().startswith("<mode_notice>"):
            inner = inner.partition("</mode_notice>")[2]
        return f"/{wrapper[3]}" if wrapper[2] else inner
    return text


WORDING = Wording(before=_CONTEXT, after=_CONTEXT, unwrap=_as_typed, openings=(("nudge", r"\[SYSTEM\] "),))

"""Lists what Gemini CLI sends with the user's role."""

import re
from functools import partial

from ctx_ls.agents.common.wording import Wording

_CONTEXT = r"hook_context|session_context|loaded_context|state_snapshot"
WORDING = Wording(
    before=_CONTEXT,
    after=_CONTEXT,
    unwrap=partial(re.sub, r"(?s)--- Content from referenced (?:files|context) ---.*", ""),
    openings=(
        ("answer", r"User (?:steering update|hints):\n<user_input>\n(?:- )?(.*)</user_input>"),
        ("nudge", r"I ran the following shell command:|System: (?:Please continue|Potential loop)|\[System: "),
        ("nudge", r"Please continue\.$|This is the Gemini CLI\."),
        (
            "nudge",
            r"Here is (?:the|a summary of changes in the) user's editor context",
        ),
        ("nudge", r"(?:Plan approved|User has manually exited Plan Mode)\. Switching to "),
        ("notice", r"Background execution update:\n<background_output>"),
        ("other", r"You are an AI agent that brings the power of Gemini directly into the terminal"),
    ),
)

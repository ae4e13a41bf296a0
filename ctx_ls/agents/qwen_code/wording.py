"""Lists what Qwen Code adds to a person's message."""

import re
from functools import partial

from ctx_ls.agents.common.wording import Wording

_ADDED = r"(?ms)^(?:<qwen:user-prompt-submit-context>|--- Content from referenced files ---).*"
WORDING = Wording(
    before="system-reminder",
    unwrap=partial(re.sub, _ADDED, ""),
    openings=(("nudge", r"I ran the following shell command:|Please continue\.$"),),
)

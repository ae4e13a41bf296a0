"""Lists what Kiro sends with the user's role."""

from ctx_ls.agents.common.wording import Wording

_OWN = (
    r"You took too long to respond - try to split|The generated tool was too large, try again|"
    r"The user interrupted the tool execution\.|I deny this tool request\. Ask a follow up|"
    r"In a few words, summarize our conversation so far\.|The conversation history has overflowed"
)
WORDING = Wording(openings=(("nudge", _OWN),))

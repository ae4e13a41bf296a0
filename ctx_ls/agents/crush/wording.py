"""Lists what Crush sends with the user's role."""

from ctx_ls.agents.common.wording import Wording

WORDING = Wording(openings=(("nudge", r"The previous session was interrupted because it got too long"),))

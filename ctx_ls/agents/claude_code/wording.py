"""Lists what Claude Code sends with the user's role."""

import re
from functools import partial

from ctx_ls.agents.common.wording import Wording

_CONTEXT = (
    r"ide_(?:opened_file|selection|diagnostics)|system[-_](?:reminder|note)|user-prompt-submit-hook|session-start-hook|"
    r"local-command-\w+|hook_context|new-diagnostics|browser_instruction|[\w-]+-selected-element"
)
WORDING = Wording(
    before=_CONTEXT,
    after=_CONTEXT,
    unwrap=partial(re.sub, r'</?pasted_content id="\w+"[^<>\n]*>\n?', ""),
    openings=(
        ("plan", r"Implement the following plan:\n\n(#.*)"),
        ("nudge", r"\[Request interrupted by user|\[Image(?::? source)?:[^\n]*\]\Z|Caveat: The messages below"),
        ("nudge", r"Operation stopped by hook|\w+ hook (?:feedback|blocking error)[: ]|Tool loaded\.$"),
        ("nudge", r"This session is being continued from|Unknown (?:slash command|skill): "),
        ("nudge", r"Base directory for this skill:|Continue from where you left off\.$"),
        ("notice", r"\[SYSTEM NOTIFICATION - NOT USER INPUT\]"),
        ("notice", r'\{(?=.*"task_id": ?")(?=.*"(?:tool_use_id": ?"toolu_|task_type": ?"(?:local|remote)_)).*\}\Z'),
        ("other", r"<(?:bash-\w+|user-memory-input|tick|channel source=)[\s>\"]"),
        ("other", r"<(?:agent-message|cross-session-message|coordinator-task|webhook-payload)[\s>]|<<autonomous-loop"),
        ("other", r"(?:Another Claude|A peer) session sent a message|Activity was observed in the bound conversation"),
    ),
)

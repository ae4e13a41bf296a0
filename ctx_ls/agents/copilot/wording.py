"""Lists what Copilot sends with the user's role, in VS Code and in its CLI."""

import re
from functools import partial

from ctx_ls.agents.common.wording import Wording

_CONTEXT = r"current_datetime|system_reminder|reminderInstructions|editorContext|tagged_files|skill-context"
WORDING = Wording(
    before=_CONTEXT,
    after=_CONTEXT,
    unwrap=partial(re.sub, r"\A\[\[PLAN\]\]", ""),
    openings=(
        ("approval", r"(?:@agent )?(Start [Ii]mplementation)\Z"),
        ("approval", r"#createFile the plan as is into an untitled file"),
        ("nudge", r'@\w+ (?:Continue|Try Again|Pause|Cancel|Accept|Enable)\b(?:: ".*")?$'),
        ("nudge", r"You have not yet marked the task as complete using the task_complete tool"),
        ("notice", r"\[Terminal \S+ notification|<system_notification>"),
        ("other", r"\[Scheduled prompt #\d"),
    ),
)

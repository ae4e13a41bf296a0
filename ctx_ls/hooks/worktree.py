"""Which worktree an event is about. An agent may work outside the one that it was started in."""

import os

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.shell.effects import roles_in
from ctx_ls.base.hook_address import store_root


def root_of(event: HookEvent) -> str | None:
    """That of the file which it edits, or of the folder which its command enters; or else the agent's own."""
    places = [os.path.join(event.cwd, edit.path) for edit in event.edits[:1]] or _entered(event)
    return next(filter(None, (store_root(place.replace("\0", "")) for place in [*places, event.cwd])), None)


def _entered(event: HookEvent) -> list[str]:
    if "cd " not in event.command:
        return []
    working = (step for step, role in roles_in(event.command, event.cwd) if role != "reads" or step.outputs)
    return [step.folder for step in working if step.folder][:1]

"""Finds the worktree that an event is about. An agent may work outside the one that it was started in."""

import os

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.shell.effects import roles_in
from ctx_ls.base.hook_address import store_root


def root_of(event: HookEvent) -> str | None:
    """Returns the root above the edited file, the folder that the command enters, or else the agent's folder."""
    paths = [os.path.join(event.cwd, edit.path) for edit in event.edits[:1]] or _entered(event)
    return next(filter(None, (store_root(path.replace("\0", "")) for path in [*paths, event.cwd])), None)


def _entered(event: HookEvent) -> list[str]:
    if "cd " not in event.command:
        return []
    working = (step for step, role in roles_in(event.command, event.cwd) if role != "reads" or step.outputs)
    return [step.folder for step in working if step.folder][:1]

"""Finds the worktree that an event is about. An agent may work outside the one that it was started in."""

import os
from itertools import chain

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.agents.common.prompts import is_about_a_fault
from ctx_ls.agents.common.shell.effects import only_reads, roles_in
from ctx_ls.base.hook_address import store_root


def root_of(event: HookEvent) -> str | None:
    """Returns the root above the edited file, the folder that the command enters, or else the agent's folder."""
    paths = [os.path.join(event.cwd, edit.path) for edit in event.edits[:1]] or _entered(event)
    places = [path.replace("\0", "") for path in [*paths, event.cwd]]
    # Without a store, only a call that may change a file, or a prompt about a fault, can get an answer.
    may_edit = event.kind in ("before", "after") and (event.edits or not only_reads(event.command))
    needs_no_store = may_edit or (event.kind == "prompt" and is_about_a_fault(event.prompt))
    roots = chain(map(store_root, places), [store_root(places[0], or_worktree=True)] if needs_no_store else [])
    return next(filter(None, roots), None)


def _entered(event: HookEvent) -> list[str]:
    if "cd " not in event.command:
        return []
    working = (step for step, role in roles_in(event.command, event.cwd) if role != "reads" or step.outputs)
    return [step.folder for step in working if step.folder][:1]

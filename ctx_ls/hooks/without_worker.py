"""Answers a hook's event in the hook's own process, when no worker does, and starts one for the next."""

import gc
import os
from contextlib import closing
from functools import partial
from pathlib import Path

from ctx_ls.agents.registry import empty_reply, parse_event
from ctx_ls.base.errors import Notices
from ctx_ls.base.hook_faults import note_fault
from ctx_ls.hooks.worktree import root_of


def answer_without_worker(route: str, data: bytes) -> bytes:
    gc.disable()
    event = parse_event(route, data, os.environ)
    if event.kind == "other" or (root := root_of(event)) is None:
        return empty_reply(route, data)
    from ctx_ls.hooks.respond import respond
    from ctx_ls.project import Project
    from ctx_ls.worker.starter import starting_worker

    project = Project(Path(root), Notices(partial(note_fault, root)))
    with closing(project), starting_worker(project, "ctx_ls.hooks.started_worker"):
        return respond(project, event, without_worker=True) or empty_reply(route, data)

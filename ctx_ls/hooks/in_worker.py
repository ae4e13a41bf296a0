"""Answers a hook's event inside the worker, which received it on its socket."""

import os

from ctx_ls.agents.registry import empty_reply, parse_event
from ctx_ls.base.hook_address import ANSWERED, NOT_MINE, PASSED_ON
from ctx_ls.base.hook_faults import note_fault
from ctx_ls.hooks.respond import respond
from ctx_ls.hooks.worktree import root_of
from ctx_ls.project import Project


def answer_in_worker(project: Project, request: bytes, *, captures_at_stop: bool = False) -> bytes:
    """The request holds the hook's arguments, some of its environment and the event, separated by NUL."""
    route, data = "", b""
    try:
        *header, data = request.split(b"\0", len(PASSED_ON) + 1)
        route, *values = map(os.fsdecode, header)
        event = parse_event(route, data, dict(zip(PASSED_ON, values, strict=True)))
        if root_of(event) != str(project.root):
            return NOT_MINE
        reply = respond(project, event, without_worker=captures_at_stop and event.kind == "stop")
        return ANSWERED + (reply or empty_reply(route, data))
    except Exception as error:
        note_fault(project.root, error)
        return ANSWERED + empty_reply(route, data)

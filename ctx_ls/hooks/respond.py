"""Builds the reply to a hook's event, either in the worker or in the hook's own process."""

import json
import os
from contextlib import suppress

from ctx_ls.agents.common.hook_events import HookEvent
from ctx_ls.base.text import encode
from ctx_ls.briefing.budget import Section, compose
from ctx_ls.hooks.after_tool import after_tool
from ctx_ls.hooks.before_tool import before_tool
from ctx_ls.hooks.context import HookContext
from ctx_ls.hooks.on_prompt import on_prompt
from ctx_ls.hooks.on_start import on_start
from ctx_ls.project import Project
from ctx_ls.store.files import limited_waits
from ctx_ls.store.index_upkeep import IndexUnfinished

# Claude Code cuts what a hook says above 10,000 characters, and Codex at about as many bytes.
MAX_BYTES = 9_000
_LOCK_WAIT_SECONDS = 2


def respond(project: Project, event: HookEvent, *, without_worker: bool) -> bytes:
    """Returns the reply to print, if any. `without_worker` says that no worker keeps the store up to date."""
    hook = HookContext(project, event, without_worker=without_worker)
    if not hook.settings.enabled:
        return b""
    with limited_waits(_LOCK_WAIT_SECONDS):
        if _is_echo(hook):
            return b""
        sections, deny = _sections(hook)
        if event.kind in hook.dialect.unheard:
            return b""  # Nothing is recorded as sent, so it can be said at a later event.
        text, notes = compose(sections, _budget(hook), MAX_BYTES)
        states = hook.pending | {note.key: note.state for note in notes if note.key}
        hook.attempt(lambda: hook.memory.record_sent(event.conversation, states))
    if without_worker and project.index.was_left_behind:
        from ctx_ls.worker.background_index import start_indexing

        hook.attempt(lambda: start_indexing(project))
    reply = text and hook.dialect.reply(event, text, deny=deny)
    # PowerShell may read our output in another encoding.
    return encode(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=os.name == "nt"))


def _is_echo(hook: HookContext) -> bool:
    """Tells whether another of our hooks has taken this event. An edit is always judged, since that repeats nothing."""
    event, claimed = hook.event, list[bool]()
    if event.kind != "before":
        hook.attempt(lambda: claimed.append(hook.memory.claim_event(event.fingerprint, event.route)))
    return claimed == [False]


def _budget(hook: HookContext) -> int:
    # A denial must never be dropped to fit a budget.
    if hook.event.kind == "before":
        return MAX_BYTES
    most = MAX_BYTES if hook.event.max_tokens is None else hook.event.max_tokens
    return min(most, hook.settings.brief_tokens) if hook.event.kind == "start" else most


def _sections(hook: HookContext) -> tuple[list[Section], bool]:
    """Returns the parts of the reply, and whether they are a denial."""
    project, event = hook.project, hook.event
    if event.kind == "start":
        return on_start(hook), False
    if not (project.layout.initialised or event.kind in ("before", "after", "prompt")):
        return [], False
    if event.kind == "prompt":
        return on_prompt(hook), False
    if event.kind == "before":
        return before_tool(hook)
    if event.kind == "after":
        return after_tool(hook), False
    if event.kind == "compact":
        hook.memory.forget_sent(event.conversation)
        hook.pending["brief"] = "due"
    if event.kind == "stop" and hook.without_worker and hook.may_capture:
        hook.catch_up()
        with suppress(IndexUnfinished):  # The index's builder publishes when it is done.
            project.publisher.publish(thorough=False)
    return [], False

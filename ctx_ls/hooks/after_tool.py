"""Reports what a tool call broke or undid, and records the call in the working memory."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from ctx_ls.agents.common.shell.effects import authored_paths, has_failed, only_reads
from ctx_ls.agents.common.shell.results import error_summary
from ctx_ls.base.text import MAX_FILE_BYTES, file_stamp, one_line
from ctx_ls.briefing.budget import Section
from ctx_ls.briefing.memory import Activity
from ctx_ls.findings.running.inspector import Inspection
from ctx_ls.history.capture.shell_edits import ShellCall
from ctx_ls.history.guard.undone_intents import FormerText
from ctx_ls.hooks import edit_preview, guard, reported_findings, snapshots
from ctx_ls.hooks.background_checks import start_check
from ctx_ls.hooks.before_tool import edits_in, unsaved_warnings
from ctx_ls.hooks.context import HookContext
from ctx_ls.queries.undone import FileEditText
from ctx_ls.store.layout import is_within

_MAX_CHECKED = 20
_RECENT_SECONDS = 120


class _ChangedFile(NamedTuple):
    path: str
    before: FormerText | None
    text: str
    is_authored: bool = True
    """Whether the agent wrote the change, rather than git, a formatter or a test run."""


def after_tool(hook: HookContext) -> list[Section]:
    event, settings = hook.event, hook.settings
    changes: list[_ChangedFile] = []
    checks: dict[str, Future[Inspection]] = {}

    def check(path: str, text: str | None, reuse_since: float = math.inf, base: str | None = None) -> None:
        has_room = path not in checks and len(checks) < _MAX_CHECKED
        if settings.findings and text and has_room and hook.project.findings.publisher.is_on:
            service = hook.project.findings_since(base) if base else hook.project.findings
            checks[path] = start_check(service.inspector, path, text, reuse_since=reuse_since)

    def find_changes() -> None:
        snapshot = snapshots.recall(hook)
        event.cwd = (snapshot and snapshot.cwd) or event.cwd
        # A problem counts as new even if the command has already committed it.
        base = snapshot.head if snapshot and snapshot.head and snapshot.head != hook.project.git.head() else None
        if base:
            guard.note_own_commits(hook, base)
        for change in _by_command(hook, snapshot) if event.command else _by_edits(hook, snapshot):
            changes.append(change)
            check(change.path, change.text, base=base if change.is_authored else None)
        if event.command and snapshot and settings.shell_edits and hook.may_capture:
            hook.attempt(lambda: _keep_for_blame(hook, snapshot, changes))
        for path in _recently_changed(hook, snapshot)[:_MAX_CHECKED] if event.command and settings.findings else []:
            check(path, hook.text(path), snapshot.since if snapshot else math.inf)

    if (event.edits and not event.failed) or not only_reads(event.command):
        hook.attempt(find_changes)
    if hook.remembers:
        hook.attempt(lambda: _remember(hook, changes))
    edits = [FileEditText(each.path, each.before, each.text) for each in changes if each.before]
    authored = {each.path for each in changes[:_MAX_CHECKED] if each.is_authored}
    undone = hook.attempt(lambda: guard.questions(hook, edits, authored)) if settings.guard and edits else []
    if event.read:
        hook.attempt(lambda: guard.prepare(hook, [event.read or ""]))
    may_have_edited = event.edits or event.command
    found = hook.attempt(lambda: _findings(hook, checks)) if settings.findings and may_have_edited else []
    return found + undone + (hook.attempt(lambda: unsaved_warnings(hook, edits_in(hook))) if changes else [])


def _by_edits(hook: HookContext, snapshot: snapshots.Snapshot | None) -> Iterator[_ChangedFile]:
    moved = {edit.moved_from for edit in hook.event.edits}
    for path, edit in edits_in(hook):
        if (text := hook.text(path)) is None or edit.path in moved:
            continue
        if len(text) > MAX_FILE_BYTES:
            yield _ChangedFile(path, None, text)  # A huge notebook is checked, but not compared with its past.
        elif snapshot and path in snapshot.files and edit.original is None:
            quoted = "\n".join(replacement.old for replacement in edit.replacements)
            before = snapshots.before_of(hook, snapshot, path, text, quoted, edit_preview.before(edit, text))
            yield _ChangedFile(path, before, text)
        else:
            old = edit_preview.before(edit, text)
            old = (hook.project.git.show(path) or "") if old is None and not snapshot else old
            yield _ChangedFile(path, FormerText.of(old or ""), text)


def _by_command(hook: HookContext, snapshot: snapshots.Snapshot | None) -> Iterator[_ChangedFile]:
    if snapshot is None:
        return
    authored = authored_paths(hook.event.command, hook.event.cwd)
    named, excepted = ([*filter(None, map(hook.relative, each))] for each in authored)
    for path in dict.fromkeys([*snapshot.files, *snapshots.named_files(hook)]):
        stamp, was = file_stamp(hook.project.root / path), snapshot.files.get(path)
        is_created = not was and snapshot.is_whole and stamp and stamp[2] / 1e9 >= snapshot.since
        if ((was and was[0] != str(stamp)) or is_created) and (text := hook.text(path)) is not None:
            before = snapshots.before_of(hook, snapshot, path, text) if was else FormerText.of("")
            is_reformatted = was and was[1] == snapshots.token_digest(text)
            is_written = not is_reformatted and is_within(path, named) and not is_within(path, excepted)
            yield _ChangedFile(path, before, text, is_written if stamp else path in snapshot.removed)


def _recently_changed(hook: HookContext, snapshot: snapshots.Snapshot | None) -> list[str]:
    """Returns the files that changed while the command ran, newest first. A script need not name them."""
    project, since = hook.project, snapshot.since if snapshot else time.time() - _RECENT_SECONDS
    paths = project.git.status().changed if project.git.dirs else project.tree.files()
    times = {path: stamp[2] / 1e9 for path in paths if (stamp := file_stamp(project.root / path))}
    recent = [path for path in times if times[path] >= since and not project.editors.saved_since(path, since)]
    return sorted(filter(project.tree.is_own, recent), key=times.__getitem__, reverse=True)


def _keep_for_blame(hook: HookContext, snapshot: snapshots.Snapshot, changes: list[_ChangedFile]) -> None:
    project, event = hook.project, hook.event
    unsaved = {*snapshot.unsaved, *hook.unsaved}
    written = {
        each.path: ("\n".join([*each.before.lines, ""]), each.text)
        for each in changes
        if each.before and each.text and each.is_authored and each.path not in unsaved
        if not project.editors.saved_since(each.path, snapshot.since)
    }
    if kept := [path for path in written if not project.tree.is_ignored(path)]:
        prompt = project.memory.sent(replace(event, subagent="").conversation).get("prompt", "")
        call = ShellCall(event.agent, event.session, event.transcript, event.call, prompt, snapshot.time, time.time())
        project.importer.shell_edited(call, {path: written[path] for path in kept})


def _remember(hook: HookContext, changes: list[_ChangedFile]) -> None:
    event, policy = hook.event, hook.policy
    activities = [Activity("tool", one_line(event.tool, 80), failed=event.failed)]
    if event.read and not event.failed and (path := hook.relative(event.read)):
        activities.append(Activity("file", path, "read"))
    for each in changes:
        action = "deleted" if not each.text else "wrote" if each.before and each.before.lines else "created"
        activities.append(Activity("file", each.path, action))
    if event.command:
        failed = has_failed(event)
        first_line = policy.storable(event.command.strip().partition("\n")[0], 200)
        detail = error_summary(policy.storable(event.output[-8000:])) if failed else ""
        activities.append(Activity("command", first_line, detail, failed, event.exit_code))
    hook.project.memory.record(event.conversation, activities)


def _findings(hook: HookContext, checks: dict[str, Future[Inspection]]) -> Iterator[Section]:
    project, service = hook.project, hook.project.findings
    if not service.publisher.is_on:
        return
    paths, found = list(checks), [finding for check in checks.values() for finding in check.result().findings]
    if hook.without_worker and paths:
        hook.attempt(lambda: _update_store(hook, paths))
    for path, check in checks.items():
        if check.result().complete:
            reported_findings.forget_fixed(hook, path, check.result().findings)
        else:
            hook.pending[f"edited {path}"] = ""
    # A slow checker's findings for an earlier edit are sent with the next tool call.
    edited = {*paths, *(key.removeprefix("edited ") for key in hook.sent if key.startswith("edited "))}
    yield hook.findings_section("ctx-ls found new problems:", project.finding_queries.urgent_after_edit(found, edited))


def _update_store(hook: HookContext, paths: list[str]) -> None:
    """Checks the files and publishes the findings, as the worker would have."""
    service = hook.project.findings
    service.disk.check(hook.project.tree.kept(paths))
    service.publisher.write_agent_files()

"""Denies an edit that would break a constraint, or that touches a file with unsaved changes."""

from collections.abc import Iterator
from pathlib import Path

from ctx_ls.agents.common.hook_events import FileEdit
from ctx_ls.agents.common.shell.effects import only_reads
from ctx_ls.agents.common.shell.planned_edits import planned_edits
from ctx_ls.briefing.budget import Item, Section
from ctx_ls.briefing.wording import plain
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.model import cell_label
from ctx_ls.hooks import edit_preview, guard, reported_findings, snapshots
from ctx_ls.hooks.context import HookContext
from ctx_ls.queries.constraints import violations
from ctx_ls.store.layout import CONTEXT

_MAX_PREPARED = 5
_BROKEN = "ctx-ls denied this edit, and nothing was changed. It would break the team's constraints:"


def before_tool(hook: HookContext) -> tuple[list[Section], bool]:
    """Returns the sections of the reply, and whether they deny the call."""
    edits = edits_in(hook)
    denials = hook.attempt(lambda: _violations(hook, edits)) if hook.settings.constraints else []
    if not any(each.items for each in denials) and hook.settings.unsaved:
        denials = hook.attempt(lambda: _unsaved_denials(hook, edits))
    if any(each.items for each in denials):
        return denials, True
    if hook.settings.findings and (edits or not only_reads(hook.event.command)):
        hook.attempt(lambda: reported_findings.forget_fixed_elsewhere(hook))
    hook.attempt(lambda: guard.prepare(hook, [edit.path for _, edit in edits[:_MAX_PREPARED]]))
    hook.attempt(lambda: snapshots.take(hook, edits))
    return hook.attempt(lambda: unsaved_warnings(hook, edits)) if hook.dialect.takes_context_before_tool else [], False


def edits_in(hook: HookContext) -> list[tuple[str, FileEdit]]:
    """Returns the path and edit for each of a tool's edits, including those predicted from a shell command."""

    def files_in(folder: Path) -> list[Path]:
        inside = hook.relative(folder)
        return [hook.project.root / path for path in hook.project.tree.files(inside)] if inside else []

    edits = [*hook.event.edits, *planned_edits(hook.event.command, hook.event.cwd, files_in)]
    return [(path, edit) for edit in edits if (path := hook.relative(edit.path))]


def _violations(hook: HookContext, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    project, notes = hook.project, []
    texts: dict[str, str | None] = {}
    for path, edit in edits:
        governing = [each for each in project.constraints.governing(path) if each.is_enforced]
        if not governing or path.startswith(f"{CONTEXT}/"):
            continue
        service = project.findings
        if "constraints" in service.context.settings.disabled_checkers or not service.inspector.may_check(path):
            continue
        frozen = {each.id for each in governing if each.freeze and not each.forbid}
        found = _new_violations(hook, path, edit, frozen, texts)
        for problem, fix in found if found and not project.tree.is_ignored(path) else []:
            remedy = f" Fix: {plain(service.inspector.redacted(fix.title), 200)}" if fix else ""
            rule = f"[{plain(problem.code, 60)}] {plain(problem.message, 400)}"
            notes.append(Item(f"- {plain(path, 200)}:{problem.line}{cell_label(problem)} {rule}{remedy}"))
    yield Section(_BROKEN, notes[:20], unlisted=len(notes[20:]))


def _new_violations(
    hook: HookContext, path: str, edit: FileEdit, frozen: set[str], texts: dict[str, str | None]
) -> list[Reported]:
    """Returns the blocking violations that the edit adds. Under a freeze, any further change is one.

    `texts` holds the files as the call's earlier edits leave them, with None where that is unknown.
    """
    checker = ConstraintChecker(hook.project.findings.context)
    source = hook.relative(edit.moved_from or edit.path)
    old = texts[source] if source in texts else hook.text(source) if source else None
    is_shown = edit.replacements or edit.content is not None or edit.rewrite or edit.moved_from
    texts[path] = new = edit_preview.after(edit, old) if is_shown and old is not None else None
    if edit.deletes and hook.project.git.dirs and checker.context.committed(path) is None and old is not None:
        return []  # Deleting an uncommitted file restores the frozen state.
    if edit.deletes or old is None or not is_shown:
        return [each for each in checker.check_unreadable(path) if each.problem.blocking]
    if new is None or (new == old and not edit.moved_from):
        return []
    return [each for each, is_new in violations(checker, path, old, new, frozen) if is_new and each.problem.blocking]


def _unsaved_denials(hook: HookContext, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    # Once the person has saved, their next unsaved changes cause a new denial.
    saved = [path for path, _ in edits if path not in hook.unsaved and hook.sent.get(f"refused {path}") == ""]
    hook.pending |= {f"{what} {path}": "saved" for path in saved for what in ("refused", "warned")}
    notes = [
        Item(
            f"ctx-ls denied this edit: the person has unsaved changes to {plain(path, 200)} in their editor. "
            "Ask them to save first. If it cannot wait, make the same edit again, and it will go through.",
            f"refused {path}",
        )
        for path in dict.fromkeys(path for path, _ in edits)
        if path in hook.unsaved
    ]
    yield Section("", notes)


def unsaved_warnings(hook: HookContext, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    notes = [
        Item(
            f"Warning: the person has unsaved changes to {plain(path, 200)}. Tell them that you changed it on disk.",
            f"warned {path}",
        )
        for path in dict.fromkeys(path for path, _ in edits)
        if hook.settings.unsaved and hook.sent.get(f"refused {path}") == "" and path in hook.unsaved
    ]
    yield Section("", notes)

"""Before a tool runs: the two reasons to deny an edit."""

from collections.abc import Iterator
from pathlib import Path

from ctx_ls.briefing.budget import Note, Section
from ctx_ls.briefing.hooks import projection, snapshots, told
from ctx_ls.briefing.hooks.commands import only_reads
from ctx_ls.briefing.hooks.dialects import takes_context
from ctx_ls.briefing.hooks.events import FileEdit
from ctx_ls.briefing.hooks.foreseen import foreseen_edits
from ctx_ls.briefing.hooks.scene import Scene
from ctx_ls.briefing.wording import plain
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.novelty import are_new
from ctx_ls.store.layout import CONTEXT
from ctx_ls.text import split_lines

_BROKEN = "ctx-ls denied this edit, and nothing was changed. It would break the team's constraints:"


def before_tool(scene: Scene) -> tuple[list[Section], bool]:
    """And whether they are a denial."""
    edits = edits_in(scene)
    denials = scene.attempt(lambda: _violations(scene, edits)) if scene.settings.constraints else []
    if not any(each.notes for each in denials) and scene.settings.unsaved:
        denials = scene.attempt(lambda: _first_refusal(scene, edits))
    if any(each.notes for each in denials):
        return denials, True
    if scene.settings.findings and (edits or not only_reads(scene.event.command)):
        scene.attempt(lambda: told.forget_mended_elsewhere(scene))
    scene.attempt(lambda: snapshots.take(scene, edits))
    return scene.attempt(lambda: unsaved_warnings(scene, edits)) if takes_context(scene.event) else [], False


def edits_in(scene: Scene) -> list[tuple[str, FileEdit]]:
    """By path: a tool's own edits, and those that a shell command's words show."""

    def files_in(folder: Path) -> list[Path]:
        inside = scene.relative(folder)
        return [scene.project.root / path for path in scene.project.tree.files(inside)] if inside else []

    edits = [*scene.event.edits, *foreseen_edits(scene.event.command, scene.event.cwd, files_in)]
    return [(path, edit) for edit in edits if (path := scene.relative(edit.path))]


def _violations(scene: Scene, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    project, notes = scene.project, []
    texts: dict[str, str | None] = {}
    for path, edit in edits:
        governing = [each for each in project.constraints.governing(path) if each.is_enforced]
        desk = project.findings if governing and not path.startswith(f"{CONTEXT}/") else None
        if not desk or "constraints" in desk.around.settings.disabled_checkers or not desk.inspector.may_check(path):
            continue
        frozen = {each.id for each in governing if each.freeze and not each.forbid}
        found = _added(ConstraintChecker(desk.around), scene, path, edit, frozen, texts)
        for problem, fix in found if found and not project.tree.is_ignored(path) else []:
            remedy = f" Fix: {plain(desk.inspector.redacted(fix.title), 200)}" if fix else ""
            rule = f"[{plain(problem.code, 60)}] {plain(problem.message, 400)}"
            notes.append(Note(f"- {plain(path, 200)}:{problem.line} {rule}{remedy}"))
    yield Section(_BROKEN, notes[:20], unlisted=len(notes[20:]))


def _added(
    checker: ConstraintChecker, scene: Scene, path: str, edit: FileEdit, frozen: set[str], texts: dict[str, str | None]
) -> list[Reported]:
    """The blocking violations that the edit adds. Under a freeze, each further change is one.

    `texts` holds the files as the call's earlier edits leave them, with None where that is unknown.
    """
    source = scene.relative(edit.moved_from or edit.path)
    old = texts[source] if source in texts else scene.text(source) if source else None
    is_shown = edit.swaps or edit.content is not None or edit.rewrite or edit.moved_from
    texts[path] = new = projection.after(edit, old) if is_shown and old is not None else None
    if edit.deletes and scene.project.git.dirs and checker.around.committed(path) is None and old is not None:
        return []  # it brings the folder back to what was frozen
    if edit.deletes or old is None or not is_shown:
        return [each for each in checker.check_unreadable(path) if each.problem.blocking]
    if new is None or (new == old and not edit.moved_from):
        return []
    if found := [each for each in checker.check(path, new) if each.problem.blocking]:
        known = [each.problem for each in checker.check(path, old) if each.problem.code not in frozen]
        flags = are_new([each.problem for each in found], split_lines(new), known, split_lines(old))
        return [each for each, is_new in zip(found, flags, strict=True) if is_new]
    return []


def _first_refusal(scene: Scene, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    # Once they have saved, their next unsaved changes are spared afresh.
    saved = [path for path, _ in edits if path not in scene.unsaved and scene.said.get(f"refused {path}") == ""]
    scene.marks |= {f"{what} {path}": "saved" for path in saved for what in ("refused", "warned")}
    notes = [
        Note(
            f"ctx-ls denied this edit: the person has unsaved changes to {plain(path, 200)} in their editor. "
            "Ask them to save first. If it cannot wait, make the same edit again, and it will go through.",
            f"refused {path}",
        )
        for path in dict.fromkeys(path for path, _ in edits)
        if path in scene.unsaved
    ]
    yield Section("", notes)


def unsaved_warnings(scene: Scene, edits: list[tuple[str, FileEdit]]) -> Iterator[Section]:
    notes = [
        Note(
            f"Warning: the person has unsaved changes to {plain(path, 200)}. Tell them that you changed it on disk.",
            f"warned {path}",
        )
        for path in dict.fromkeys(path for path, _ in edits)
        if scene.settings.unsaved and scene.said.get(f"refused {path}") == "" and path in scene.unsaved
    ]
    yield Section("", notes)

"""Dismisses findings from the editor, lists the dismissals, and undoes them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import types as lsp

from ctx_ls.base.clock import DAY, to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, is_notebook, lines_with_ends, one_line, printable, split_lines
from ctx_ls.editor.session import EditorSession
from ctx_ls.findings.dismissing import anchor_in
from ctx_ls.findings.identity import marks_of
from ctx_ls.findings.model import Finding, Observed
from ctx_ls.findings.ranking.scoring import Situation, score
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.edits import command_action
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Buffer, Workspace
from ctx_ls.project import Project
from ctx_ls.store.tree import saved_text

_MAX_CHOICES = 20
_MAX_ON_A_LINE = 3
# Another server's diagnostic gets this code if it has none.
_NO_RULE = "error"


@dataclass(eq=False)
class Dismissals:
    _workspace: Workspace
    _client: Client
    _pool: Pool

    async def dismiss(self, command: str, uri: str | None, id: str) -> None:
        session, buffer = self._workspace.session_for(uri), self._workspace.find_shown(uri or "")
        shown = buffer.checked.findings if buffer and buffer.checked else []
        await self._pool.run(_dismiss, session, command, id, shown)
        session.documents.changed()

    async def restore(self, uri: str | None, id: str | None) -> None:
        """Without an id, the person is asked to choose."""
        session = self._workspace.session_for(uri)
        if id := id or await self._choose(session.project, uri):
            if not await self._pool.run(session.project.findings.habits.restore, id):
                raise CtxError(f"{one_line(id, 80)} is not dismissed.")
            session.documents.changed()

    async def _choose(self, project: Project, uri: str | None) -> str | None:
        buffer, listed = self._workspace.find_shown(uri or ""), await self._pool.run(listing, project)
        if not listed:
            self._client.inform("Nothing is dismissed.")
            return None
        listed.sort(key=lambda each: each["file"] != (buffer and buffer.path))
        choices = {
            printable(f"{number}. {one_line(str(each['label']), 100)}"): str(each["id"])
            for number, each in enumerate(listed[:_MAX_CHOICES], 1)
        }
        rest = len(listed) - len(choices)
        question = "Restore which finding?" + f" `ctx findings restore` lists {rest} more." * bool(rest)
        try:
            return choices.get(await self._client.ask(question, *choices) or "")
        except CtxError:
            self._client.inform(f"Restore one with a code action on its line: {' '.join(choices)}")
            return None


def listing(project: Project) -> list[dict[str, object]]:
    """Returns the dismissals and snoozes that are in force, the latest first."""
    return [
        {"id": key, "label": each.label, "file": each.file, "until": each.until and to_iso(each.until)}
        for key, each in reversed(project.findings.habits.in_force().items())
    ]


def _dismiss(session: EditorSession, command: str, id: str, shown: Sequence[Finding]) -> None:
    project = session.project
    finding = next((each for each in shown if each.id == id), None)
    if (finding := finding or next((each for each in session.checker.overview() if each.id == id), None)) is None:
        return  # It was fixed, or dismissed, since the editor last asked.
    habits, until = project.findings.habits, time.time() + DAY if command in (names.SNOOZE, names.SNOOZE_RULE) else None
    if command in (names.DISMISS, names.SNOOZE):
        text = session.documents.text_of(finding.file) or saved_text(project.layout, finding.file) or ""
        habits.dismiss(finding, until, anchor_in(text, finding))
    else:
        habits.dismiss_rule(finding.code, until)


def follow_edit(buffer: Buffer, before: Document, changes: Sequence[lsp.TextDocumentContentChangeEvent]) -> None:
    """Moves the anchors that a diff would misplace, as when a copy of a dismissed line is put just above it."""
    if buffer.checked is None or is_notebook(buffer.path):
        return
    habits = buffer.session.project.findings.habits
    edits = [each for each in changes if isinstance(each, lsp.TextDocumentContentChangePartial)]
    if len(edits) < len(changes) or not (anchors := habits.anchors(buffer.path)):
        return
    # This runs at each keystroke, and only an edit that makes or touches such a copy matters.
    rows = (slice(each.range.start.line, each.range.start.line + each.text.count("\n") + 1) for each in edits)
    touched = {marks_of([line]) for each in rows for line in buffer.document.lines[each]}
    if not (anchors := {id: each for id, each in anchors.items() if each.mark in touched}):
        return
    lines = split_lines(buffer.document.text)
    old_marks, marks = marks_of(split_lines(before.text)), marks_of(lines)
    for id, anchor in anchors.items():
        if (was := anchor.row_in(old_marks)) is None:
            continue
        row, indent = was, len(before.lines[was]) - len(before.lines[was].lstrip())
        for edit in edits:
            start, end = edit.range.start, edit.range.end
            if (end.line, end.character) <= (row, indent):
                row += len(lines_with_ends(f"{edit.text}.")) - 1 - (end.line - start.line)
        is_same_line = marks_of(lines[row : row + 1]) == marks_of(before.lines[was : was + 1])
        if is_same_line and anchor.row_in(marks) != row:
            habits.move_anchor(id, anchor.model_copy(update={"marks": marks, "row": row}))


def hiding_actions(uri: str, finding: Finding, *, for_agents: bool) -> Iterator[lsp.CodeAction]:
    """`for_agents` says that another server shows the finding, and will go on doing so."""
    code, whom = one_line(finding.code, 60), " for agents" * for_agents
    titles = {names.DISMISS: f"Dismiss this {code}{whom}", names.SNOOZE: f"Snooze this {code}{whom} for a day"}
    if finding.category != "security" and finding.code != _NO_RULE:
        titles[names.DISMISS_RULE] = f"Dismiss every {code}{whom}"
        titles[names.SNOOZE_RULE] = f"Snooze every {code}{whom} for a day"
    for command, title in titles.items():
        yield command_action(title, command, uri, finding.id, kind=lsp.CodeActionKind.QuickFix)


def restoring_actions(buffer: Buffer, uri: str, first: int, last: int) -> list[lsp.CodeAction]:
    """Offers what is hidden on these lines by name, and the rest through a list."""
    habits = buffer.session.project.findings.habits
    if not (dismissed := habits.in_force()):
        return []
    titles = {}
    for each in _hidden_on(buffer, range(first + 1, last + 2))[:_MAX_ON_A_LINE]:
        code = one_line(each.code, 60)
        if each.id in dismissed:
            titles[each.id] = f"Restore this {code}: {one_line(each.message, 60)}"
        else:
            titles[f"rule:{each.code}"] = f"Restore every {code}"
    found = [command_action(title, names.RESTORE, uri, id) for id, title in titles.items()]
    if dismissed.keys() - titles.keys():
        found.append(command_action(f"Restore a finding… ({count(len(dismissed), 'dismissal')})", names.RESTORE, uri))
    return found


def forwarded_findings(buffer: Buffer, text: str) -> list[Finding]:
    """Returns what only other servers report. A cell's are dismissed from a list of findings instead."""
    found = [] if is_notebook(buffer.path) else buffer.session.checker.forwarded_only(buffer.path, text)
    return [score(each, Situation()) for each in buffer.session.project.findings.habits.unhidden(found)]


def _hidden_on(buffer: Buffer, lines: range) -> list[Observed]:
    if is_notebook(buffer.path):
        return []
    checker, text = buffer.session.checker, buffer.document.text
    hides = buffer.session.project.findings.habits.adjustments().hides
    found = [*checker.inspection(buffer.path, text).hidden, *filter(hides, checker.forwarded_only(buffer.path, text))]
    return [each for each in found if each.line in lines]

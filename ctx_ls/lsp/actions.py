"""Builds code actions: fixes, which the editor applies and can undo, and actions that run our commands."""

import asyncio
from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import differences, is_notebook, one_line, split_lines
from ctx_ls.findings.model import Finding, Fix, Replacement
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.findings.running.duplicates import is_same_rule
from ctx_ls.findings.silent_fixes import applied, silent_fixes
from ctx_ls.lsp import names
from ctx_ls.lsp.annotations import decision_label
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.diagnostics import to_diagnostic
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.drafts import drafted_from, has_commit
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Buffer, BufferView, CellBuffer, CheckedDocument
from ctx_ls.queries.undone import UndoneFix

_CHECK_WAIT_SECONDS = 5
_MAX_DECISIONS = 2


async def for_findings(
    buffer: Buffer, params: lsp.CodeActionParams, client: Client, pool: Pool
) -> list[lsp.CodeAction]:
    uri, document, only = params.text_document.uri, buffer.document, params.context.only
    if buffer.check and not (buffer.checked and buffer.checked.document is document):
        await asyncio.wait([buffer.check], timeout=_CHECK_WAIT_SECONDS)
    # A fix for another version of the text would damage this one.
    if buffer.checked is None or buffer.checked.document is not document:
        return []
    _, findings, fixes = buffer.checked
    if not isinstance(buffer, CellBuffer) and (
        others := buffer.session.forwarded.on_screen(buffer.path, document.text)
    ):
        # A tool's own server offers the same fix.
        findings = [each for each in findings if not any(is_same_rule(each, other) for other in others.of(each))]
    selected = _findings_in(params.range, findings, document)
    found: list[lsp.CodeAction] = []
    if _is_wanted(lsp.CodeActionKind.QuickFix, params):
        found += _quick_fixes(uri, document, selected, fixes, client)
    if _is_wanted(lsp.CodeActionKind.SourceFixAll, params) and any(each.auto_fixable for each in findings):
        is_cells = is_notebook(buffer.path)
        edits = _own_safe_fixes(buffer.checked) if is_cells else await _fix_all_edits(buffer, document, pool)
        if edits:
            edit = workspace_edit(uri, document, edits, client)
            found.append(lsp.CodeAction("Fix all that can be fixed safely", lsp.CodeActionKind.SourceFixAll, edit=edit))
    # An editor that asks only for quick fixes may apply a single one without showing it.
    questions = buffer.session.guard.shown
    for finding in selected if not only else ():
        if fix := questions.get(finding.id):
            found += _answers(uri, finding, fix, has_store=buffer.session.project.layout.initialised)
    if not only and (first := next((each for each in selected if each.id not in questions), None)):
        found += _dismissals(uri, first)
    return found if buffer.document is document else []


def workspace_edit(uri: str, document: Document, edits: list[lsp.TextEdit], client: Client) -> lsp.WorkspaceEdit:
    if not client.supports("workspace.workspace_edit.document_changes"):
        return lsp.WorkspaceEdit(changes={uri: edits})
    target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(text_document=target, edits=edits)])


def _is_wanted(kind: lsp.CodeActionKind, params: lsp.CodeActionParams) -> bool:
    only = [each.value if isinstance(each, lsp.CodeActionKind) else each for each in params.context.only or []]
    return not only or any(f"{kind.value}.".startswith(f"{each}.") or each == f"{kind.value}.ctx" for each in only)


def _findings_in(span: lsp.Range, findings: list[Finding], document: Document) -> list[Finding]:
    """Returns the findings on the lines of `span`, with those under the cursor first."""
    start, end = document.point(span.start), document.point(span.end)
    _, last_line = document.lines_of(span)
    found = [f for f in findings if f.line - 1 <= last_line and f.end_line - 1 >= start[0]]
    found.sort(key=lambda f: not ((f.line - 1, f.column - 1) <= end and (f.end_line - 1, f.end_column) >= start))
    return found


def _quick_fixes(
    uri: str, document: Document, findings: list[Finding], fixes: dict[str, Fix], client: Client
) -> Iterator[lsp.CodeAction]:
    offered = []
    for finding in findings:
        if (fix := fixes.get(finding.id)) is None or fix in offered:
            continue
        offered.append(fix)
        caution = "" if fix.safe or finding.category in ("constraint", "intent") else "; may change behaviour"
        yield lsp.CodeAction(
            title=f"{fix.title} ({finding.code}{caution})",
            kind=lsp.CodeActionKind.QuickFix,
            diagnostics=[to_diagnostic(finding, document, client)],
            is_preferred=fix.safe,
            edit=workspace_edit(uri, document, document.edits(fix.replacements), client),
        )


async def _fix_all_edits(buffer: Buffer, document: Document, pool: Pool) -> list[lsp.TextEdit]:
    """Replaces only the lines that differ, so that the cursor and the editor's marks stay where they are."""
    if buffer.fix_all_result is None or buffer.fix_all_result[0] is not document:
        text = await pool.attempt(_with_safe_fixes, buffer, document)
        buffer.fix_all_result = (document, document.text if text is None else text)
    old, new = split_lines(document.text), split_lines(buffer.fix_all_result[1])
    return document.edits(
        Replacement((was.start, 0), (was.stop, 0), "".join(f"{new[number]}\n" for number in now))
        for was, now in differences(old, new)
    )


def _own_safe_fixes(checked: CheckedDocument) -> list[lsp.TextEdit]:
    """Makes one pass, because a linter's next would change other cells than the one that was asked about."""
    document, findings, fixes = checked
    chosen = [fix for _, fix in silent_fixes(findings, fixes, {each.category for each in findings}, len(fixes))]
    # Two deletions could leave a block empty.
    deleting = [
        fix for fix in chosen if not (edit := fix.replacements[0]).text and document.lines[edit.start[0]][:1].isspace()
    ]
    return document.edits(each for fix in chosen if fix not in deleting[1:] for each in fix.replacements)


def _with_safe_fixes(buffer: Buffer, document: Document) -> str:
    """Applies the fixes that slow checkers stored, and then those of the quick checkers."""
    project, findings = buffer.session.project, buffer.session.checker.inspection(buffer.path, document.text).findings
    stored = {finding.id: finding.fix for finding in findings if finding.fix}
    chosen = silent_fixes(findings, stored, {finding.category for finding in findings}, len(stored))
    text = applied(document.text, (each for _, fix in chosen for each in fix.replacements))
    return project.findings.inspector.fix_all(buffer.path, text, project.preferences.current().hide_sources)


def _command(title: str, command: str, *arguments: object, kind: str | None = None) -> lsp.CodeAction:
    return lsp.CodeAction(title, kind, command=lsp.Command(title=title, command=command, arguments=arguments))


def _dismissals(uri: str, finding: Finding) -> Iterator[lsp.CodeAction]:
    code = one_line(finding.code, 60)
    titles = {names.DISMISS: f"Dismiss this {code}", names.SNOOZE: f"Snooze this {code} for a day"}
    if finding.category != "security":
        titles |= {names.DISMISS_RULE: f"Dismiss every {code}", names.SNOOZE_RULE: f"Snooze every {code} for a day"}
    for command, title in titles.items():
        yield _command(title, command, uri, finding.id, kind=lsp.CodeActionKind.QuickFix)


def _answers(uri: str, finding: Finding, fix: UndoneFix, *, has_store: bool) -> Iterator[lsp.CodeAction]:
    """Yields the answers to the guard's question, besides restoring the lines."""
    kind = lsp.CodeActionKind.QuickFix
    if fix.commit:
        yield _command(f"Show the commit {fix.commit.sha[:7]}", names.OPEN_COMMIT, uri, fix.commit.sha, kind=kind)
    if fix.intent:
        yield _command("Show the prompt that wrote these lines", names.OPEN_INTENT, uri, fix.intent.id, kind=kind)
    yield _command("This is meant", names.DISMISS, uri, finding.id, kind=kind)
    if has_store:
        line = finding.line - 1
        yield _command("This is meant: record why…", names.RECORD_WHY, uri, line, line, kind=kind)


def for_lines(file: BufferView, uri: str, first: int, last: int) -> Iterator[lsp.CodeAction]:
    project, _, history, outline, _ = file
    last = min(last, len(history.lines) - 1)
    explained = [span.start - 1 for span in history.ranges_near(first, last) if span.intent]
    if explained or any(each.story.summary for each in file.stories(range(first, min(last, first + 100) + 1))):
        yield _command("Why is this here?", names.WHY, uri, first, last)
    if project.layout.initialised and any(map(str.strip, history.lines)):
        yield _command("Record why this is here…", names.RECORD_WHY, uri, first, last)
    drafts = drafted_from(file, first)
    if project.layout.initialised and not drafts and (explained or has_commit(file, first)):
        title = f"Draft a decision from this line's {'prompt' if explained else 'commit'}"
        yield _command(title, names.DRAFT_DECISION, uri, explained[0] if explained else first)
    cited = [mention.decision for mention in outline.mentions(range(first, max(first, last) + 1))]
    decisions = {each.path: each for each in [*cited, *drafts, *project.decisions.governing(history.path)]}
    for decision in list(decisions.values())[:_MAX_DECISIONS]:
        yield _command(f"Open {decision_label(decision)}", names.OPEN_DECISION, uri, decision.id)


def for_modes(current: str) -> Iterator[lsp.CodeAction]:
    return (_command(f"Switch ctx-ls to {mode} mode", names.SET_MODE, mode) for mode in DEFAULTS if mode != current)

"""Builds code actions: fixes, which the editor applies and can undo, and actions that run our commands."""

import asyncio
from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.findings.model import Finding, Fix
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.findings.running.duplicates import is_same_rule
from ctx_ls.lsp import dismissals, first_run, fix_all, names
from ctx_ls.lsp.annotations import decision_label
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.diagnostics import to_diagnostic
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.drafts import drafted_from, has_commit
from ctx_ls.lsp.edits import command_action, workspace_edit
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Buffer, BufferView, CellBuffer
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
    own = findings
    others = None if isinstance(buffer, CellBuffer) else buffer.session.forwarded.on_screen(buffer.path, document.text)
    if others:
        # A tool's own server offers the same fix.
        findings = [each for each in findings if not any(is_same_rule(each, other) for other in others.of(each))]
    selected = _findings_in(params.range, findings, document)
    found: list[lsp.CodeAction] = []
    if _is_wanted(lsp.CodeActionKind.QuickFix, params):
        found += _quick_fixes(uri, document, selected, fixes, client)
    if _is_wanted(lsp.CodeActionKind.SourceFixAll, params) and any(each.auto_fixable for each in findings):
        found += await fix_all.action(buffer, uri, client, pool, is_asked_for=bool(only))
    # An editor that asks only for quick fixes may apply a single one without showing it.
    if only:
        return found if buffer.document is document else []
    questions = buffer.session.guard.shown
    for finding in selected:
        if fix := questions.get(finding.id):
            found += _answers(uri, finding, fix, has_store=buffer.session.project.layout.initialised)
    forwarded = await pool.attempt(dismissals.forwarded_findings, buffer, document.text) if others else None
    narrowest_first = sorted([*own, *(forwarded or [])], key=lambda f: (f.end_line - f.line, f.end_column - f.column))
    candidates = _findings_in(params.range, narrowest_first, document)
    if first := next((each for each in candidates if each.id not in questions), None):
        found += dismissals.hiding_actions(uri, first, for_agents=bool(others and any(others.of(first))))
    if params.context.trigger_kind != lsp.CodeActionTriggerKind.Automatic:
        found += await pool.attempt(dismissals.restoring_actions, buffer, uri, *document.lines_of(params.range)) or []
    return found if buffer.document is document else []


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


def _answers(uri: str, finding: Finding, fix: UndoneFix, *, has_store: bool) -> Iterator[lsp.CodeAction]:
    """Yields the answers to the guard's question, besides restoring the lines."""
    kind = lsp.CodeActionKind.QuickFix
    if fix.commit:
        yield command_action(f"Show the commit {fix.commit.sha[:7]}", names.OPEN_COMMIT, uri, fix.commit.sha, kind=kind)
    if fix.intent:
        yield command_action("Show the prompt that wrote these lines", names.OPEN_INTENT, uri, fix.intent.id, kind=kind)
    yield command_action("This is meant", names.DISMISS, uri, finding.id, kind=kind)
    if has_store:
        line = finding.line - 1
        yield command_action("This is meant: record why…", names.RECORD_WHY, uri, line, line, kind=kind)


def for_lines(file: BufferView, uri: str, first: int, last: int) -> Iterator[lsp.CodeAction]:
    project, _, history, outline, _ = file
    last = min(last, len(history.lines) - 1)
    explained = [span.start - 1 for span in history.ranges_near(first, last) if span.intent]
    if explained or any(each.story.summary for each in file.stories(range(first, min(last, first + 100) + 1))):
        yield command_action("Why is this here?", names.WHY, uri, first, last)
    if project.layout.initialised and any(map(str.strip, history.lines)):
        yield command_action("Record why this is here…", names.RECORD_WHY, uri, first, last)
    drafts = drafted_from(file, first)
    if project.layout.initialised and not drafts and (explained or has_commit(file, first)):
        title = f"Draft a decision from this line's {'prompt' if explained else 'commit'}"
        yield command_action(title, names.DRAFT_DECISION, uri, explained[0] if explained else first)
    cited = [mention.decision for mention in outline.mentions(range(first, max(first, last) + 1))]
    decisions = {each.path: each for each in [*cited, *drafts, *project.decisions.governing(history.path)]}
    for decision in list(decisions.values())[:_MAX_DECISIONS]:
        yield command_action(f"Open {decision_label(decision)}", names.OPEN_DECISION, uri, decision.id)
    yield command_action("Ask the history a question…", names.ASK, uri)
    if not project.layout.consent_file.exists():
        yield command_action(first_run.ACTION, names.INIT, uri)


def for_modes(current: str) -> Iterator[lsp.CodeAction]:
    return (
        command_action(f"Switch ctx-ls to {mode} mode", names.SET_MODE, mode) for mode in DEFAULTS if mode != current
    )

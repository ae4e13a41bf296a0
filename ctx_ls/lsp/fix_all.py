"""Offers "Fix all", as an edit, or as a command where the project's own tools would hold up the menu."""

from lsprotocol import types as lsp

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import differences, is_notebook, split_lines
from ctx_ls.findings.model import Replacement
from ctx_ls.findings.silent_fixes import silent_fixes
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.edits import command_action, workspace_edit
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Buffer, CheckedDocument, Workspace

_TITLE = "Fix all that can be fixed safely"


async def action(buffer: Buffer, uri: str, client: Client, pool: Pool, *, is_asked_for: bool) -> list[lsp.CodeAction]:
    document, kind = buffer.document, lsp.CodeActionKind.SourceFixAll
    if not is_asked_for and client.supports("workspace.apply_edit") and await pool.attempt(_is_slow, buffer, document):
        return [command_action(_TITLE, names.FIX_ALL, uri, kind=kind)]
    edits = await _edits(buffer, document, pool)
    return [lsp.CodeAction(_TITLE, kind, edit=workspace_edit(uri, document, edits, client))] if edits else []


async def run(workspace: Workspace, uri: str, client: Client, pool: Pool) -> None:
    if (buffer := workspace.find_shown(uri)) is None:
        raise CtxError("Open the file that you want fixed.")
    document = buffer.document
    edits = await _edits(buffer, document, pool)
    if buffer.document is not document:
        raise CtxError(f"{buffer.path} changed while it was being fixed, so it is left as it is.")
    if not edits:
        client.inform(f"Nothing in {buffer.path} can be fixed safely.")
    elif not await client.apply(workspace_edit(uri, document, edits, client), _TITLE):
        raise CtxError(f"The editor did not apply the fixes to {buffer.path}.")


def _is_slow(buffer: Buffer, document: Document) -> bool:
    if is_notebook(buffer.path):
        return False
    findings = buffer.session.checker.inspection(buffer.path, document.text).findings
    return bool(buffer.session.project.findings.fixer.slow_fixers(buffer.path, findings))


async def _edits(buffer: Buffer, document: Document, pool: Pool) -> list[lsp.TextEdit]:
    """Replaces only the lines that differ, so that the cursor and the editor's marks stay where they are."""
    if is_notebook(buffer.path):
        return _in_one_pass(buffer.checked) if buffer.checked and buffer.checked.document is document else []
    if buffer.fix_all_result is None or buffer.fix_all_result[0] is not document:
        text = await pool.attempt(_fixed, buffer, document)
        buffer.fix_all_result = (document, document.text if text is None else text)
    old, new = split_lines(document.text), split_lines(buffer.fix_all_result[1])
    return document.edits(
        Replacement((was.start, 0), (was.stop, 0), "".join(f"{new[number]}\n" for number in now))
        for was, now in differences(old, new)
    )


def _fixed(buffer: Buffer, document: Document) -> str:
    project, findings = buffer.session.project, buffer.session.checker.inspection(buffer.path, document.text).findings
    hidden = project.preferences.current().hide_sources
    return project.findings.fixer.fixed(buffer.path, document.text, findings, hidden)


def _in_one_pass(checked: CheckedDocument) -> list[lsp.TextEdit]:
    """In a notebook, a linter's next pass would change other cells than the one that was asked about."""
    document, findings, fixes = checked
    chosen = [fix for _, fix in silent_fixes(findings, fixes, {each.category for each in findings}, len(fixes))]
    # Two deletions could leave a block empty.
    deleting = [
        fix for fix in chosen if not (edit := fix.replacements[0]).text and document.lines[edit.start[0]][:1].isspace()
    ]
    return document.edits(each for fix in chosen if fix not in deleting[1:] for each in fix.replacements)

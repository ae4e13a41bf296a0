"""Fixes as code actions. The editor applies them, so it can undo them; we never write a source file."""

from collections.abc import Iterable, Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import differences, split_lines
from ctx_ls.findings.model import Finding, Fix, Replacement
from ctx_ls.lsp.diagnostics import to_diagnostic
from ctx_ls.lsp.document import Document


def is_wanted(kind: str, params: lsp.CodeActionParams) -> bool:
    only = params.context.only
    return not only or any(
        f"{kind}.".startswith(f"{wanted}.") or wanted == f"{kind}.ctx" for wanted in map(_plain, only)
    )


def _plain(kind: str) -> str:
    return kind.value if isinstance(kind, lsp.CodeActionKind) else kind


def text_edits(document: Document, replacements: Iterable[Replacement]) -> list[lsp.TextEdit]:
    """With the document's own line ends."""
    line_end = "\r\n" if document.lines[0].endswith("\r\n") else "\n"
    edits = []
    for start, end, text in sorted(replacements):
        text = text.replace("\r\n", "\n")
        # To Neovim, a break after an unended last line is one more line.
        if start[0] < len(document.lines) <= end[0] and document.lines[-1]:
            text = text.removesuffix("\n")
        edits.append(lsp.TextEdit(document.range(start, end), text.replace("\n", line_end)))
    return edits


def workspace_edit(
    uri: str, document: Document, edits: list[lsp.TextEdit], client: lsp.ClientCapabilities
) -> lsp.WorkspaceEdit:
    workspace = client.workspace
    if not (workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes):
        return lsp.WorkspaceEdit(changes={uri: edits})
    target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(text_document=target, edits=edits)])


class Actions:
    def __init__(self, params: lsp.CodeActionParams, document: Document, client: lsp.ClientCapabilities) -> None:
        self._params = params
        self._document = document
        self._client = client

    def here(self, findings: list[Finding]) -> list[Finding]:
        """Those on the requested lines, the ones under the cursor first."""
        start, end = (self._document.point(each) for each in (self._params.range.start, self._params.range.end))
        _, last_line = self._document.lines_of(self._params.range)
        here = [f for f in findings if f.line - 1 <= last_line and f.end_line - 1 >= start[0]]
        here.sort(key=lambda f: not ((f.line - 1, f.column - 1) <= end and (f.end_line - 1, f.end_column) >= start))
        return here

    def quick_fixes(self, findings: list[Finding], fixes: dict[str, Fix]) -> Iterator[lsp.CodeAction]:
        offered = []
        for finding in self.here(findings):
            if (fix := fixes.get(finding.id)) is None or fix in offered:
                continue
            offered.append(fix)
            edits = text_edits(self._document, fix.replacements)
            caution = "" if fix.safe or finding.category == "constraint" else "; may change behaviour"
            yield lsp.CodeAction(
                title=f"{fix.title} ({finding.code}{caution})",
                kind=lsp.CodeActionKind.QuickFix,
                diagnostics=[to_diagnostic(finding, self._document, self._client)],
                is_preferred=fix.safe,
                edit=self._edit(edits),
            )

    def fix_all(self, fixed: str) -> Iterator[lsp.CodeAction]:
        """Only the lines that differ are replaced, so that the cursor and marks stay where they are."""
        old, new = (split_lines(text) for text in (self._document.text, fixed))
        changes = [
            Replacement((was.start, 0), (was.stop, 0), "".join(f"{new[number]}\n" for number in now))
            for was, now in differences(old, new)
        ]
        edits = text_edits(self._document, changes)
        if edits:
            yield lsp.CodeAction(
                "Fix all that can be fixed safely", lsp.CodeActionKind.SourceFixAll, edit=self._edit(edits)
            )

    def _edit(self, edits: list[lsp.TextEdit]) -> lsp.WorkspaceEdit:
        return workspace_edit(self._params.text_document.uri, self._document, edits, self._client)

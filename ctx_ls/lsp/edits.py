"""Wraps edits of one version of a buffer, and our commands, in the forms that the editor takes."""

from lsprotocol import types as lsp

from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document


def workspace_edit(uri: str, document: Document, edits: list[lsp.TextEdit], client: Client) -> lsp.WorkspaceEdit:
    if not client.supports("workspace.workspace_edit.document_changes"):
        return lsp.WorkspaceEdit(changes={uri: edits})
    target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(text_document=target, edits=edits)])


def command_action(title: str, command: str, *arguments: object, kind: str | None = None) -> lsp.CodeAction:
    return lsp.CodeAction(title, kind, command=lsp.Command(title=title, command=command, arguments=arguments))

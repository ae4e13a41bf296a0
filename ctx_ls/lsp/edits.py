"""Wraps edits of one version of a buffer in the form that the editor takes."""

from lsprotocol import types as lsp

from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document


def workspace_edit(uri: str, document: Document, edits: list[lsp.TextEdit], client: Client) -> lsp.WorkspaceEdit:
    if not client.supports("workspace.workspace_edit.document_changes"):
        return lsp.WorkspaceEdit(changes={uri: edits})
    target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=document.version)
    return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(text_document=target, edits=edits)])

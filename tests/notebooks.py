"""Notebooks as programs save them, and an editor's notebook for the tests."""

import json
from itertools import count

from lsprotocol import types as lsp

TOKEN = "ghp_" + "k9Zq2Lm8Xv4Bn7Rt1Yw5Hd3Fg6Js0Pa2Ce8U"
RULES = """\
constraints:
  technical:
    - id: NO-PRINT
      rule: Use the logger.
      forbid: [{pattern: "print($$$ARGS)", language: python, fix: "log($$$ARGS)"}]
    - id: NO-REQUESTS
      rule: Use the shared client.
      forbid: [{import: requests}]
    - id: NO-CARDS
      rule: Keep cards out.
      forbid: [{regex: card_number}]
"""


def markdown(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source, *outputs):
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": list(outputs), "source": source}


def printed(text):
    return {"name": "stdout", "output_type": "stream", "text": text.splitlines(True)}


def notebook(*cells, language="python", whole=False, **spelling):
    """A text is a code cell. With `whole`, each source is one string."""
    cells = [code(each) if isinstance(each, str) else each for each in cells]
    cells = [each if whole else each | {"source": each["source"].splitlines(True)} for each in cells]
    data = {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(data, **{"indent": 1, "ensure_ascii": False} | spelling) + "\n"


def line_of(text, words):
    return next(number for number, line in enumerate(text.split("\n"), 1) if words in line)


class OpenNotebook:
    """Sends what VS Code does. Its `cells` are URIs, which the editor's methods take as paths."""

    def __init__(self, editor, path):
        self.editor, self.uri, self._numbers = editor, editor.uri(path), count(1)
        saved = json.loads(editor.repo.read(path))
        language = saved["metadata"]["kernelspec"]["language"]
        new = [self._new("".join(each["source"]), language, each["cell_type"] == "code") for each in saved["cells"]]
        self.cells = [cell.document for cell, _ in new]
        document = lsp.NotebookDocument(self.uri, "jupyter-notebook", 0, [cell for cell, _ in new])
        editor.client.notebook_document_did_open(lsp.DidOpenNotebookDocumentParams(document, [item for _, item in new]))

    def _new(self, text, language="python", is_code=True):
        uri = f"{self.uri.replace('file://', 'vscode-notebook-cell:')}#W{next(self._numbers)}"
        self.editor.versions[uri] = 1
        kind = lsp.NotebookCellKind.Code if is_code else lsp.NotebookCellKind.Markup
        return lsp.NotebookCell(kind, uri), lsp.TextDocumentItem(uri, language if is_code else "markdown", 1, text)

    def _change(self, **changes):
        event = lsp.NotebookDocumentChangeEvent(cells=lsp.NotebookDocumentCellChanges(**changes))
        target = lsp.VersionedNotebookDocumentIdentifier(next(self._numbers), self.uri)
        self.editor.client.notebook_document_did_change(lsp.DidChangeNotebookDocumentParams(target, event))

    def splice(self, start, deleted, *texts):
        new, gone = [self._new(text) for text in texts], self.cells[start : start + deleted]
        self.cells[start : start + deleted] = [cell.document for cell, _ in new]
        array = lsp.NotebookCellArrayChange(start, deleted, [cell for cell, _ in new])
        opened, closed = [item for _, item in new], list(map(lsp.TextDocumentIdentifier, gone))
        self._change(structure=lsp.NotebookDocumentCellChangeStructure(array, opened, closed))

    def reverse(self):
        self.cells.reverse()
        cells = [lsp.NotebookCell(lsp.NotebookCellKind.Code, uri) for uri in self.cells]
        self._change(
            structure=lsp.NotebookDocumentCellChangeStructure(lsp.NotebookCellArrayChange(0, len(cells), cells))
        )

    def set_kind(self, cell, kind):
        self._change(data=[lsp.NotebookCell(kind, cell)])

    def type(self, cell, where, text):
        self.editor.versions[cell] += 1
        target = lsp.VersionedTextDocumentIdentifier(self.editor.versions[cell], cell)
        changes = [lsp.TextDocumentContentChangePartial(where, text)]
        self._change(text_content=[lsp.NotebookDocumentCellContentChanges(target, changes)])

    def saved(self):
        params = lsp.DidSaveNotebookDocumentParams(lsp.NotebookDocumentIdentifier(self.uri))
        self.editor.client.notebook_document_did_save(params)

    def close(self):
        cells = list(map(lsp.TextDocumentIdentifier, self.cells))
        params = lsp.DidCloseNotebookDocumentParams(lsp.NotebookDocumentIdentifier(self.uri), cells)
        self.editor.client.notebook_document_did_close(params)

    def codes(self):
        return [sorted(each.code for each in self.editor.shown(cell)) for cell in self.cells]

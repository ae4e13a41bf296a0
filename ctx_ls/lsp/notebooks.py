"""Keeps the cells of open notebooks. Together they make one buffer, whose text is a sketch of the notebook."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lsprotocol import types as lsp

from ctx_ls.base.text import is_notebook
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.diagnostics import DiagnosticsPublisher
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.uris import real_path
from ctx_ls.lsp.workspace import Buffer, CellBuffer, CellPlace, Workspace, notebook_key
from ctx_ls.syntax.notebooks import sketch_of


@dataclass(eq=False)
class OpenNotebooks:
    _workspace: Workspace
    _client: Client
    _diagnostics: DiagnosticsPublisher
    _encoding: str

    def opened(self, params: lsp.DidOpenNotebookDocumentParams) -> None:
        given, file = params.notebook_document, real_path(params.notebook_document.uri)
        self.closed(given.uri)
        if file and is_notebook(file.name):
            notebook = Buffer(notebook_key(given.uri), file, Document.of("", given.version, self._encoding))
            self._open_cells(notebook, params.cell_text_documents)
            notebook.cells = self._listed(given.cells)
            self._sketch(notebook, given.version)
            self._workspace.add(notebook)

    def changed(self, params: lsp.DidChangeNotebookDocumentParams) -> None:
        notebook, change = self._find(params.notebook_document.uri), params.change.cells
        if notebook is None or change is None:
            return
        if structure := change.structure:
            self._close_cells(each.uri for each in structure.did_close or ())
            self._open_cells(notebook, structure.did_open or ())
            array = structure.array
            notebook.cells[array.start : array.start + array.delete_count] = self._listed(array.cells or ())
        self._listed(change.data or ())
        for edit in change.text_content or ():
            if cell := self._workspace.cells.get(edit.document.uri):
                cell.document = cell.document.changed(edit.changes, edit.document.version)
        before = notebook.document
        self._sketch(notebook, params.notebook_document.version)
        # Running a cell changes its data, which is no edit.
        if notebook.document.text != before.text:
            notebook.session.documents.edited(notebook.path)
        self._diagnostics.recheck(notebook)

    def saved(self, uri: str) -> None:
        if notebook := self._find(uri):
            notebook.session.documents.saved(notebook.path)

    def closed(self, uri: str) -> None:
        if notebook := self._find(uri):
            self._close_cells([cell.uri for cell in self._workspace.cells.values() if cell.notebook is notebook])
            self._workspace.close(notebook)

    def _find(self, uri: str) -> Buffer | None:
        return self._workspace.buffers.get(notebook_key(uri))

    def _open_cells(self, notebook: Buffer, items: Iterable[lsp.TextDocumentItem]) -> None:
        for item in items:
            document = Document.of(item.text, item.version, self._encoding)
            language = item.language_id.value if isinstance(item.language_id, lsp.LanguageKind) else item.language_id
            cell = CellBuffer(item.uri, notebook.file, document, notebook=notebook, language=language)
            self._workspace.cells[item.uri] = cell

    def _close_cells(self, uris: Iterable[str]) -> None:
        for uri in uris:
            if self._workspace.cells.pop(uri, None):
                self._client.server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))

    def _listed(self, given: Iterable[lsp.NotebookCell]) -> list[str]:
        """Notes each cell's kind, and returns their URIs."""
        uris = []
        for each in given:
            uris.append(each.document)
            if cell := self._workspace.cells.get(each.document):
                # VS Code shows a raw cell as code in the language `raw`.
                cell.is_code = each.kind == lsp.NotebookCellKind.Code and cell.language != "raw"
        return uris

    def _sketch(self, notebook: Buffer, version: int) -> None:
        cells = [self._workspace.cells.get(uri) for uri in notebook.cells]
        sources = [
            (cell.language if cell.is_code else None, cell.document.text) if cell else (None, "") for cell in cells
        ]
        languages = Counter(language for language, _ in sources if language)
        kernel = "python" if "python" in languages else max(languages, key=languages.__getitem__, default="python")
        notebook.document = Document.of(sketch_of(sources, kernel), version, self._encoding)
        notebook.open_cells = list(filter(None, cells))
        for index, cell in enumerate(cells):
            if cell:
                cell.place = CellPlace(notebook.document, index, cell.document)

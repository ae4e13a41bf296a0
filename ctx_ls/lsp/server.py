"""Routes each LSP message to its handler, and ends the server process cleanly."""

import gc
import logging
import os
import signal
import threading
from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NoReturn

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from ctx_ls import __version__
from ctx_ls.base import processes
from ctx_ls.lsp import names
from ctx_ls.lsp.protocol import Protocol, free_what_attrs_leaves, lenient_converter

if TYPE_CHECKING:
    from ctx_ls.lsp.service import Service

Handler = Callable[["Service", Any], Any]
_CLOSE_SECONDS = 3
# These finish before the next message is read, so edits are applied in order.
_SYNC_HANDLERS: dict[str, Handler] = {
    lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: lambda service, _: service.folders_changed(),
    lsp.TEXT_DOCUMENT_DID_OPEN: lambda service, params: service.opened(params.text_document),
    lsp.TEXT_DOCUMENT_DID_CHANGE: lambda service, params: service.changed(params),
    lsp.TEXT_DOCUMENT_DID_CLOSE: lambda service, params: service.closed(params.text_document.uri),
    lsp.NOTEBOOK_DOCUMENT_DID_OPEN: lambda service, params: service.notebooks.opened(params),
    lsp.NOTEBOOK_DOCUMENT_DID_CHANGE: lambda service, params: service.notebooks.changed(params),
    lsp.NOTEBOOK_DOCUMENT_DID_SAVE: lambda service, params: service.notebooks.saved(params.notebook_document.uri),
    lsp.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda service, params: service.notebook_closed(params.notebook_document.uri),
    names.DIAGNOSTICS: lambda service, params: service.diagnostics_forwarded(params),
    names.TABS: lambda service, params: service.tabs_reported(params),
    names.FOCUS: lambda service, params: service.focus_reported(params),
}
_ASYNC_HANDLERS: dict[str, Handler] = {
    lsp.INITIALIZED: lambda service, _: service.reconfigure(at_start=True),
    lsp.WORKSPACE_DID_CHANGE_CONFIGURATION: lambda service, params: service.reconfigure(params.settings),
    lsp.TEXT_DOCUMENT_WILL_SAVE_WAIT_UNTIL: lambda service, params: service.saving.will_save(params),
    lsp.TEXT_DOCUMENT_DID_SAVE: lambda service, params: service.saving.saved(params.text_document.uri),
    lsp.TEXT_DOCUMENT_HOVER: lambda service, params: service.hover(params),
    lsp.TEXT_DOCUMENT_CODE_ACTION: lambda service, params: service.code_actions(params),
    lsp.TEXT_DOCUMENT_COMPLETION: lambda service, params: service.reading.complete(params),
    lsp.TEXT_DOCUMENT_CODE_LENS: lambda service, params: service.reading.lenses(params.text_document.uri),
    lsp.TEXT_DOCUMENT_INLAY_HINT: lambda service, params: service.reading.hints(params),
    lsp.TEXT_DOCUMENT_DOCUMENT_LINK: lambda service, params: service.reading.links(params.text_document.uri),
    lsp.TEXT_DOCUMENT_DEFINITION: lambda service, params: service.definition(params),
}
_OPTIONS = {
    lsp.TEXT_DOCUMENT_CODE_ACTION: lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.SourceFixAll])
}
# With no cells named, an editor sends them all. Markdown cells can hold secrets, and have stories.
_NOTEBOOKS = lsp.NotebookDocumentSyncOptions([lsp.NotebookDocumentFilterWithNotebook("jupyter-notebook")], save=True)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__(
            "ctx-ls",
            __version__,
            protocol_cls=Protocol,
            converter_factory=lenient_converter,
            notebook_document_sync=_NOTEBOOKS,
        )
        self.start_params: lsp.InitializeParams | None = None
        self.was_shut_down = False
        # We keep the documents ourselves: see document.py.
        for kind, event in product(("textDocument", "notebookDocument"), ("didOpen", "didChange", "didClose")):
            del self.protocol.fm.builtin_features[f"{kind}/{event}"]

    @cached_property
    def service(self) -> "Service":
        """The service is imported only after `initialize` is answered, because editors wait for that answer."""
        free_what_attrs_leaves()
        from ctx_ls.lsp.service import Service

        # A full garbage collection would otherwise walk every module, in the middle of some request.
        gc.freeze()
        assert self.start_params, "the first message must be `initialize`"
        return Service(self, self.start_params, self.exit_now)

    def report_server_error(self, error: Exception, source: object) -> None:
        logging.getLogger(__name__).error("%s", error)

    def close_service(self) -> None:
        if "service" in vars(self):
            closing = threading.Thread(target=self.service.close, daemon=True)
            closing.start()
            closing.join(_CLOSE_SECONDS)

    def exit_now(self) -> NoReturn:
        """Ends the process at once: a normal exit would wait for threads that read stdin or a hung checker."""
        try:
            self.close_service()
        finally:
            processes.kill_all()
            os._exit(0 if self.was_shut_down else 1)

    def shutdown(self) -> None:
        """pygls calls this when the connection ends."""
        self.exit_now()


def serve() -> None:
    server = Server()
    _register(server)
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: threading.Thread(target=server.exit_now).start())
    server.start_io()


def _register(server: Server) -> None:
    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        server.start_params = params

    @server.feature(lsp.SHUTDOWN)
    def shutdown(params: None) -> None:
        # Some editors kill the server a moment after `exit`, so everything is settled before this reply.
        server.close_service()
        server.was_shut_down = True

    def add_sync(method: str, handle: Handler) -> None:
        server.feature(method)(lambda params: handle(server.service, params))

    def add_async(method: str, handle: Handler) -> None:
        @server.feature(method, _OPTIONS.get(method))
        async def answer(params: Any) -> object:
            return await handle(server.service, params)

    def add_query(method: str) -> None:
        add_async(method, lambda service, params: service.answer(method, params))

    def add_command(name: str) -> None:
        @server.command(name)
        async def execute(*arguments: Any) -> None:
            await server.service.commands.execute(name, arguments)

    server.feature(lsp.EXIT)(lambda _: server.exit_now())
    for method, handle in _SYNC_HANDLERS.items():
        add_sync(method, handle)
    for method, handle in _ASYNC_HANDLERS.items():
        add_async(method, handle)
    for method in names.QUERIES:
        add_query(method)
    for name in names.COMMANDS:
        add_command(name)

"""The protocol's entry points, and the life of the process."""

import gc
import logging
import os
import signal
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from ctx_ls import __version__
from ctx_ls.base import processes
from ctx_ls.lsp import names
from ctx_ls.lsp.protocol import Protocol

if TYPE_CHECKING:
    from ctx_ls.lsp.service import Service

_GOODBYE_SECONDS = 3
log = logging.getLogger(__name__)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("ctx-ls", __version__, protocol_cls=Protocol)
        self.start_params: lsp.InitializeParams | None = None
        self.was_shut_down = False
        # We keep the documents ourselves: see document.py.
        for method in (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE):
            del self.protocol.fm.builtin_features[method]

    @cached_property
    def service(self) -> "Service":
        """Imported only after `initialize` is answered, which editors wait for."""
        from ctx_ls.lsp.service import Service

        # A full collection would otherwise walk every module, in the middle of some request.
        gc.freeze()
        assert self.start_params, "the first message must be `initialize`"
        return Service(self, self.start_params, self.leave)

    def report_server_error(self, error: Exception, source: object) -> None:
        log.error("%s", error)

    def say_goodbye(self) -> None:
        if "service" in vars(self):
            closing = threading.Thread(target=self.service.shut, daemon=True)
            closing.start()
            closing.join(_GOODBYE_SECONDS)

    def leave(self) -> NoReturn:
        """Ends the process at once: a normal exit would wait for threads that read stdin or a hung checker."""
        try:
            self.say_goodbye()
        finally:
            processes.kill_all()
            os._exit(0 if self.was_shut_down else 1)

    def shutdown(self) -> None:
        """pygls calls this when the connection ends."""
        self.leave()


def serve() -> None:
    server = Server()
    _register(server)
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: threading.Thread(target=server.leave).start())
    server.start_io()


def _register(server: Server) -> None:
    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        server.start_params = params

    @server.feature(lsp.INITIALIZED)
    async def initialized(params: lsp.InitializedParams) -> None:
        await server.service.reconfigure(at_start=True)

    @server.feature(lsp.SHUTDOWN)
    def shutdown(params: None) -> None:
        # Some editors kill the server a moment after `exit`, so everything is settled before this reply.
        server.say_goodbye()
        server.was_shut_down = True

    @server.feature(lsp.EXIT)
    def exit_(params: None) -> None:
        server.leave()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
    async def reconfigure(params: lsp.DidChangeConfigurationParams) -> None:
        await server.service.reconfigure(params.settings)

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        server.service.folders_changed()

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        server.service.opened(params.text_document)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        server.service.changed(params)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    async def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        await server.service.saved(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_WILL_SAVE_WAIT_UNTIL)
    async def will_save(params: lsp.WillSaveTextDocumentParams) -> list[lsp.TextEdit]:
        return await server.service.will_save(params)

    @server.feature(lsp.TEXT_DOCUMENT_COMPLETION)
    async def complete(params: lsp.CompletionParams) -> list[lsp.CompletionItem] | None:
        return await server.service.complete(params)

    def add_command(name: str) -> None:
        @server.command(name)
        async def execute(*arguments: Any) -> None:
            await server.service.commands.execute(name, arguments)

    def add_query(method: str) -> None:
        @server.feature(method)
        async def answer(params: Any) -> object:
            return await server.service.answer(method, params)

    for name in names.COMMANDS:
        add_command(name)
    for method in names.QUERIES:
        add_query(method)

    @server.feature(names.DIAGNOSTICS)
    def forwarded(params: Any) -> None:
        server.service.forwarded(params)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        server.service.closed(params.text_document.uri)

    @server.feature(names.FOCUS)
    def focused(params: Any) -> None:
        server.service.focus_reported(params)

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        return await server.service.hover(params)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: lsp.CodeLensParams) -> list[lsp.CodeLens] | None:
        return await server.service.reading.lenses(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_INLAY_HINT)
    async def hints(params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        return await server.service.reading.hints(params)

    @server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_LINK)
    async def links(params: lsp.DocumentLinkParams) -> list[lsp.DocumentLink] | None:
        return await server.service.reading.links(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        return await server.service.reading.definition(params)

    kinds = [lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.SourceFixAll]

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=kinds))
    async def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        return await server.service.code_actions(params)

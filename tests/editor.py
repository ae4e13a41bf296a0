"""An editor for the tests: pytest-lsp's client around the real server process."""

import ast
import asyncio
import inspect
import time
from pathlib import Path

import pytest_lsp
from lsprotocol import types as lsp
from pygls.protocol.json_rpc import JsonRPCResponseMessage

from ctx_ls.base.text import file_path
from tests.sandbox import BIN


async def until(condition, seconds=30):
    """Waits for a condition to give something true, and returns it."""
    deadline = time.monotonic() + seconds
    while True:
        is_last_try = time.monotonic() > deadline
        try:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
        except (FileNotFoundError, LookupError, TypeError):
            # It looked into a report or a list that the server has yet to fill.
            if is_last_try:
                raise
        assert not is_last_try, f"never came true: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.03)


def span(line, character, end_line=None, end_character=None):
    end = (line, character) if end_line is None else (end_line, end_character)
    return lsp.Range(lsp.Position(line, character), lsp.Position(*end))


class Editor:
    def __init__(self, repo):
        self.repo = repo
        self.client = pytest_lsp.make_test_lsp_client()
        # pygls would turn the answers to our own requests into named tuples.
        self.client.protocol._converter.register_structure_hook(JsonRPCResponseMessage, lambda data, kind: kind(**data))
        self.publications = []
        self.versions = {}
        self.client.protocol.fm.features[lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self.publications.append
        self.refreshes = []
        self.answer(lsp.WORKSPACE_CODE_LENS_REFRESH, self.refreshes, None)
        self.answer(lsp.WORKSPACE_INLAY_HINT_REFRESH, self.refreshes, None)
        self.questions, self.answers = [], []
        self.client.protocol.fm.features[lsp.WINDOW_SHOW_MESSAGE_REQUEST] = self._choose

    def _choose(self, question):
        """Gives the next of `answers`. Once they run out, it closes each question."""
        self.questions.append(question)
        title = self.answers.pop(0) if self.answers else None
        return next((each for each in question.actions if each.title == title), None)

    async def start(
        self, *, capabilities=None, encodings=None, roots=None, name="test", options=None, prefix=(), **params
    ):
        capabilities = capabilities or pytest_lsp.client_capabilities("neovim")
        if capabilities.workspace:
            capabilities.workspace.workspace_edit.document_changes = True
        if encodings:
            capabilities.general.position_encodings = encodings
        roots = [self.repo.root] if roots is None else roots
        await self.client.start_io(
            *map(str, [*prefix, BIN / "ctx-ls", "--stdio"]), env=self.repo.env, cwd=self.repo.home
        )
        self.started = await self.client.initialize_session(
            lsp.InitializeParams(
                capabilities=capabilities,
                client_info=lsp.ClientInfo(name),
                workspace_folders=[lsp.WorkspaceFolder(root.as_uri(), root.name) for root in roots] or None,
                initialization_options=options,
                **params,
            )
        )

    @property
    def process(self):
        return self.client._server

    async def stop(self):
        if self.process.returncode is None:
            await self.client.shutdown_session()
        await self.client.stop()

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    async def told(self, words):
        """Waits for a message with these words. Background work speaks too, so it need not be the last."""
        await until(lambda: any(words in message for message in self.messages))

    def uri(self, path):
        return path if ":" in str(path) else (self.repo.root / path).as_uri()

    def open(self, path, text=None):
        self.versions[path] = 1
        item = lsp.TextDocumentItem(self.uri(path), "", 1, self.repo.read(path) if text is None else text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def change(self, path, text, where=None):
        self.versions[path] = self.versions.get(path, 1) + 1
        whole, part = lsp.TextDocumentContentChangeWholeDocument, lsp.TextDocumentContentChangePartial
        target = lsp.VersionedTextDocumentIdentifier(self.versions[path], self.uri(path))
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(target, [part(where, text) if where else whole(text)])
        )

    def save(self, path, text):
        self.change(path, text)
        self.repo.write(path, text)
        self.saved(path)

    def saved(self, path):
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self._identifier(path)))

    async def will_save(self, path):
        params = lsp.WillSaveTextDocumentParams(self._identifier(path), lsp.TextDocumentSaveReason.Manual)
        return list(await self.client.text_document_will_save_wait_until_async(params) or [])

    async def execute(self, action):
        # lsprotocol takes an action that has a command for a bare command, whose name is then that command's repr.
        await self.client.workspace_execute_command_async(
            lsp.ExecuteCommandParams(*map(ast.literal_eval(action.command).get, ("command", "arguments")))
        )

    async def command(self, name, *arguments):
        await self.client.workspace_execute_command_async(lsp.ExecuteCommandParams(name, list(arguments)))

    async def ask(self, method, **params):
        """The plain JSON of the answer to one of the server's own requests."""
        return await self.client.protocol.send_request_async(method, params)

    def forward(self, path, *diagnostics, **params):
        params = {"uri": self.uri(path), "diagnostics": list(diagnostics), **params}
        self.client.protocol.notify("ctx/diagnostics", params)

    @property
    def page(self):
        """The file that the server had the editor open last."""
        return Path(file_path(self.client.shown_documents[-1].uri))

    def answer(self, method, received, reply):
        self.client.protocol.fm.features[method] = lambda params: received.append(params) or reply

    def close(self, path):
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self._identifier(path)))

    def configure(self, **settings):
        self.client.workspace_did_change_configuration(lsp.DidChangeConfigurationParams({"ctx": settings}))

    def _identifier(self, path):
        return lsp.TextDocumentIdentifier(self.uri(path))

    def published(self, path):
        return [each for each in self.publications if each.uri == self.uri(path)]

    def shown(self, path):
        return list(self.published(path)[-1].diagnostics)

    async def diagnostics(self, path):
        """Those of the newest version."""
        await until(lambda: any(each.version == self.versions[path] for each in self.published(path)))
        return self.shown(path)

    async def codes(self, path):
        return sorted(diagnostic.code for diagnostic in await self.diagnostics(path))

    async def hover(self, path, line, character=0):
        """The text for a line counted from 1; empty if there is no hover."""
        answer = await self.client.text_document_hover_async(
            lsp.HoverParams(self._identifier(path), lsp.Position(line - 1, character))
        )
        return answer.contents.value if answer else ""

    async def hover_with(self, words, path, line):
        """Waits for a hover with these words, because the first may come from `git blame` alone."""

        async def has_them():
            return words in (text := await self.hover(path, line)) and text

        return await until(has_them)

    async def definition(self, path, line, character):
        params = lsp.DefinitionParams(self._identifier(path), lsp.Position(line - 1, character))
        return await self.client.text_document_definition_async(params)

    async def lenses(self, path):
        return list(await self.client.text_document_code_lens_async(lsp.CodeLensParams(self._identifier(path))))

    async def hints(self, path):
        params = lsp.InlayHintParams(self._identifier(path), span(0, 0, 999, 0))
        return list(await self.client.text_document_inlay_hint_async(params))

    async def links(self, path):
        return await self.client.text_document_document_link_async(lsp.DocumentLinkParams(self._identifier(path)))

    async def actions(self, path, where, only=None, trigger=None):
        params = lsp.CodeActionParams(self._identifier(path), where, lsp.CodeActionContext([], only, trigger))
        return list(await self.client.text_document_code_action_async(params))

    def apply(self, path, action):
        (change,) = action.edit.document_changes
        assert change.text_document.version == self.versions[path]
        self.edit(path, change.edits)

    def edit(self, path, edits):
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            self.change(path, edit.new_text, edit.range)

"""Describes the connected editor, and sends it messages, documents and progress from any thread."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ctx_ls.base.errors import CtxError, Notices, contained
from ctx_ls.base.progress import Advance, unreported
from ctx_ls.base.text import one_line, printable


class Client:
    def __init__(self, server: LanguageServer, info: lsp.ClientInfo | None) -> None:
        self.server = server
        self.name = one_line(info.name, 80) if info else "editor"
        self.is_agent = False
        """Whether a coding agent runs this server, so that its open files say nothing about the person."""
        self.notice = Notices(self.show_message)
        # Helix shows documents, but does not say so.
        self.can_show = self.supports("window.show_document.support") or self.name == "helix"
        self.can_ask = self.supports("window.show_message")
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()

    def supports(self, capability: str) -> bool:
        """Looks up a dotted path in the editor's capabilities, where any part may be missing."""
        value: object = self.server.client_capabilities
        for name in capability.split("."):
            value = value and getattr(value, name)
        return bool(value)

    def soon(self, action: Callable[[], object]) -> None:
        """Runs `action` on the event loop, which owns the connection and the buffers."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(action)

    def wait_for(self, action: Callable[[], Coroutine[object, None, None]]) -> None:
        """Runs `action` on the event loop, and blocks the calling thread until it has ended."""
        with suppress(CancelledError):  # A shutdown cancels it.
            if not self._loop.is_closed():
                asyncio.run_coroutine_threadsafe(action(), self._loop).result()

    def in_background(self, work: Awaitable[None]) -> None:
        """Starts work on the event loop that no request waits for, and shows its error."""

        async def run() -> None:
            with contained(Notices(self.show_message)):
                await work

        self._tasks.add(task := self._loop.create_task(run()))
        task.add_done_callback(self._tasks.discard)

    def show_message(self, message: str, kind: lsp.MessageType = lsp.MessageType.Warning) -> None:
        params = lsp.ShowMessageParams(type=kind, message=f"ctx-ls: {printable(message)}")
        self.soon(lambda: self.server.window_show_message(params))

    def inform(self, message: str) -> None:
        self.show_message(message, lsp.MessageType.Info)

    async def ask(self, question: str, *choices: str) -> str | None:
        """Returns the choice, or None if the person made none."""
        # VS Code would make a link of `[text](command:...)`.
        text = "\n".join(map(printable, question.replace("](", "] (").split("\n")))
        actions = [lsp.MessageActionItem(each) for each in choices]
        try:
            params = lsp.ShowMessageRequestParams(lsp.MessageType.Info, f"ctx-ls: {text}", actions)
            answer = await self.server.window_show_message_request_async(params)
        except JsonRpcException as error:
            raise CtxError(f"This editor could not ask you a question: {one_line(question, 200)}") from error
        return answer.title if answer else None

    async def show(self, file: Path, selection: lsp.Range | None = None) -> bool:
        """Asks the editor to open a file, and returns whether it did."""
        if not self.can_show:
            return False
        try:
            params = lsp.ShowDocumentParams(file.as_uri(), take_focus=True, selection=selection)
            return (await self.server.window_show_document_async(params)).success
        except JsonRpcException:
            return False

    async def apply(self, edit: lsp.WorkspaceEdit, label: str | None = None) -> bool:
        """Asks the editor to make an edit, and returns whether it did."""
        try:
            return (await self.server.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit, label))).applied
        except JsonRpcException:
            return False

    @contextmanager
    def progress(self, title: str) -> Iterator[Advance]:
        """Shows a progress bar. It blocks for the editor's answer, so only background threads may use it."""
        token, bar = str(uuid.uuid4()), self.server.work_done_progress
        if not self._create_progress(token):
            yield unreported
            return
        shown = 0

        def report(done: int, total: int) -> None:
            nonlocal shown
            if (percentage := 100 * done // max(total, 1)) != shown:
                shown = percentage
                self.soon(lambda: bar.report(token, lsp.WorkDoneProgressReport(percentage=percentage)))

        self.soon(lambda: bar.begin(token, lsp.WorkDoneProgressBegin(title=title, percentage=0)))
        try:
            yield report
        finally:
            self.soon(lambda: bar.end(token, lsp.WorkDoneProgressEnd()))

    def _create_progress(self, token: str) -> bool:
        if not self.supports("window.work_done_progress"):
            return False
        created = asyncio.run_coroutine_threadsafe(self.server.work_done_progress.create_async(token), self._loop)
        try:
            return created.exception(timeout=2) is None
        except (TimeoutError, CancelledError):  # A shutdown cancels it.
            return False

"""What we say to the editor unasked. Any thread may call this."""

import asyncio
import uuid
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ctx_ls.base.text import printable


class Client:
    def __init__(self, server: LanguageServer, name: str) -> None:
        self._server = server
        window = server.client_capabilities.window
        # Helix shows documents, but does not say so.
        self.can_show = bool(window and window.show_document and window.show_document.support) or name == "helix"
        self._loop = asyncio.get_running_loop()

    def soon(self, action: Callable[[], object]) -> None:
        """Runs `action` on the event loop, which owns the connection and the buffers."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(action)

    def wait_for(self, action: Callable[[], Coroutine[object, None, None]]) -> None:
        """Runs `action` on the event loop, and blocks the calling thread until it has ended."""
        with suppress(CancelledError):  # A shutdown cancels it.
            if not self._loop.is_closed():
                asyncio.run_coroutine_threadsafe(action(), self._loop).result()

    def tell(self, message: str, kind: lsp.MessageType = lsp.MessageType.Warning) -> None:
        params = lsp.ShowMessageParams(type=kind, message=f"ctx-ls: {printable(message)}")
        self.soon(lambda: self._server.window_show_message(params))

    async def show(self, file: Path) -> bool:
        """On the event loop only. False if the editor did not open it."""
        if not self.can_show:
            return False
        try:
            params = lsp.ShowDocumentParams(file.as_uri(), take_focus=True)
            return (await self._server.window_show_document_async(params)).success
        except JsonRpcException:
            return False

    @contextmanager
    def progress(self, title: str) -> Iterator[Callable[[int, int], None]]:
        """For background threads only: it waits for the editor's answer."""
        token, bar = str(uuid.uuid4()), self._server.work_done_progress
        if not self._create_progress(token):
            yield lambda done, total: None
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
        window = self._server.client_capabilities.window
        if not (window and window.work_done_progress):
            return False
        created = asyncio.run_coroutine_threadsafe(self._server.work_done_progress.create_async(token), self._loop)
        try:
            return created.exception(timeout=2) is None
        except (TimeoutError, CancelledError):  # a shutdown cancels it
            return False

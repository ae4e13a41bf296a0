"""The requests that only read a buffer: each takes its story to a thread."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lsprotocol import types as lsp

from ctx_ls.base.errors import Notices
from ctx_ls.lsp import annotations, command_actions
from ctx_ls.lsp.buffer_view import BufferView, view_of
from ctx_ls.lsp.hover import hover, style_for
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.store.configuration import Preferences

T = TypeVar("T")


class ReadRequests:
    def __init__(
        self,
        workspace: Workspace,
        requests: Pool,
        preferences: Preferences,
        client: lsp.ClientCapabilities,
        editor: str,
        notice: Notices,
        *,
        command_links: bool,
    ) -> None:
        self._workspace = workspace
        self._requests = requests
        self._preferences = preferences
        self._capabilities = client
        self._hover_style = style_for(client, editor, command_links=command_links)
        # An edit brings several requests for what is drawn. In turn, they share one attribution and leave hover free.
        self.drawing = Pool("drawing", notice, threads=1)

    async def _answer(self, pool: Pool, uri: str, render: Callable[[BufferView], T]) -> T | None:
        """Answers in a thread. What is drawn uses the newest text, as the editor would drop an older answer."""
        if (buffer := self._workspace.find(uri)) is None:
            return None
        project, path, asked = buffer.session.project, buffer.path, buffer.document
        return await pool.attempt(
            lambda: render(view_of(project, path, buffer.document if pool is self.drawing else asked))
        )

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        render = partial(hover, position=params.position, style=self._hover_style)
        return await self._answer(self._requests, params.text_document.uri, render)

    async def lenses(self, uri: str) -> list[lsp.CodeLens] | None:
        if not self._preferences.current().code_lens:
            return []
        return await self._answer(self.drawing, uri, partial(annotations.lenses, uri=uri))

    async def hints(self, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        if not self._preferences.current().inlay_hints:
            return []
        return await self._answer(
            self.drawing, params.text_document.uri, partial(annotations.hints, wanted=params.range)
        )

    async def links(self, uri: str) -> list[lsp.DocumentLink] | None:
        return await self._answer(self.drawing, uri, partial(annotations.links, client=self._capabilities))

    async def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        render = partial(annotations.definition, position=params.position)
        return await self._answer(self._requests, params.text_document.uri, render)

    async def command_actions(self, uri: str, first: int, last: int) -> list[lsp.CodeAction] | None:
        return await self._answer(
            self._requests, uri, lambda file: [*command_actions.about_lines(file, uri, first, last)]
        )

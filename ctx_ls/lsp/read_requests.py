"""Answers the requests that only read a buffer, such as hover and code lenses, in a thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from lsprotocol import types as lsp

from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.lsp import actions, annotations
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.completion import completions
from ctx_ls.lsp.hover import hover
from ctx_ls.lsp.hover_styles import HoverStyle
from ctx_ls.lsp.pools import Pool, Pools
from ctx_ls.lsp.workspace import BufferView, Workspace
from ctx_ls.queries.outline import Outline

T = TypeVar("T")


@dataclass(eq=False)
class ReadRequests:
    _workspace: Workspace
    _client: Client
    _pools: Pools
    _hover_style: HoverStyle

    async def _answer(self, pool: Pool, uri: str, render: Callable[[BufferView], T]) -> T | None:
        if (buffer := self._workspace.find_shown(uri)) is None:
            return None
        session, requested = buffer.session, buffer.current()
        project = session.project

        def work() -> T:
            # Lenses, hints and links use the newest text, because the editor would drop an older answer.
            file = buffer.current() if pool is self._pools.drawing else requested
            document, history = file.document, file.history()
            assert document
            return render(BufferView(project, document, history, Outline(history, project.decisions), session.origins))

        return await pool.attempt(work)

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        uri = params.text_document.uri
        render = partial(hover, uri=uri, position=params.position, style=self._hover_style)
        return await self._answer(self._pools.requests, uri, render)

    async def lenses(self, uri: str) -> list[lsp.CodeLens] | None:
        if not self._workspace.preferences.current().code_lens:
            return []
        return await self._answer(self._pools.drawing, uri, partial(annotations.lenses, uri=uri))

    async def hints(self, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        if not self._workspace.preferences.current().inlay_hints:
            return []
        render = partial(annotations.hints, wanted=params.range)
        return await self._answer(self._pools.drawing, params.text_document.uri, render)

    async def links(self, uri: str) -> list[lsp.DocumentLink] | None:
        return await self._answer(self._pools.drawing, uri, partial(annotations.links, client=self._client))

    async def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        render = partial(annotations.definition, position=params.position)
        return await self._answer(self._pools.requests, params.text_document.uri, render)

    async def line_actions(self, uri: str, first: int, last: int) -> list[lsp.CodeAction] | None:
        return await self._answer(self._pools.requests, uri, lambda file: [*actions.for_lines(file, uri, first, last)])

    async def complete(self, params: lsp.CompletionParams) -> list[lsp.CompletionItem] | None:
        buffer = self._workspace.find(params.text_document.uri)
        if buffer is None or buffer.path not in OWN_FILES:
            return None
        lines, (line, column) = buffer.document.lines, buffer.document.point(params.position)
        work = partial(completions, buffer.session.project, buffer.path, lines[:line], lines[line][:column])
        return await self._pools.requests.attempt(work)

"""The requests that only read a buffer: each takes its story to a thread."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lsprotocol import types as lsp

from ctx_ls.base.errors import Notices
from ctx_ls.base.text import require_text
from ctx_ls.lsp import annotations, command_actions
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.hover import hover, style_for
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.queries.file_history import FileHistory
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

    async def _from_story(self, uri: str, tell: Callable[[FileHistory, Document], T]) -> T | None:
        if (buffer := self._workspace.find(uri)) is None:
            return None
        project, path, document = buffer.session.project, buffer.path, buffer.document
        return await self._requests.attempt(
            lambda: tell(FileHistory(project, path, require_text(path, document.text)), document)
        )

    async def _drawn(self, uri: str, tell: Callable[[FileHistory, Document], T]) -> T | None:
        """For the newest text when its turn comes: the editor will drop an answer about an older one."""
        if (buffer := self._workspace.find(uri)) is None:
            return None
        project, path = buffer.session.project, buffer.path

        def draw() -> T:
            document = buffer.document
            return tell(FileHistory(project, path, require_text(path, document.text)), document)

        return await self.drawing.attempt(draw)

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        uri, position = params.text_document.uri, params.position
        return await self._from_story(uri, partial(hover, position=position, style=self._hover_style))

    async def lenses(self, uri: str) -> list[lsp.CodeLens] | None:
        if not self._preferences.current().code_lens:
            return []
        return await self._drawn(uri, lambda story, document: annotations.lenses(story, uri, document))

    async def hints(self, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        if not self._preferences.current().inlay_hints:
            return []
        return await self._drawn(params.text_document.uri, partial(annotations.hints, wanted=params.range))

    async def links(self, uri: str) -> list[lsp.DocumentLink] | None:
        return await self._drawn(uri, partial(annotations.links, client=self._capabilities))

    async def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        return await self._from_story(
            params.text_document.uri, partial(annotations.definition, position=params.position)
        )

    async def offers(self, uri: str, first: int, last: int) -> list[lsp.CodeAction] | None:
        return await self._from_story(uri, lambda story, _: list(command_actions.about_lines(story, uri, first, last)))

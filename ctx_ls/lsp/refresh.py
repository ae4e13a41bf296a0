"""Tells the editor when what it asked for earlier may have changed."""

import asyncio
from collections.abc import Iterable

from pygls.lsp.server import LanguageServer

from ctx_ls.editor.session import EditorSession
from ctx_ls.lsp import names
from ctx_ls.lsp.pools import Pool

_COALESCE_SECONDS = 0.25


class RefreshNotifier:
    def __init__(self, server: LanguageServer, pool: Pool, *, notify_changes: bool) -> None:
        self._server = server
        self._pool = pool
        self._notify_changes = notify_changes
        workspace = server.client_capabilities.workspace
        self._lenses = bool(workspace and workspace.code_lens and workspace.code_lens.refresh_support)
        self._hints = bool(workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support)
        self._is_due = False
        self._history: object = None
        self._findings: object = None

    def changed(self) -> None:
        if self._notify_changes and not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_later(_COALESCE_SECONDS, self._tell)

    def _tell(self) -> None:
        self._is_due = False
        self._server.protocol.notify(names.CHANGED, {})

    async def look(self, sessions: Iterable[EditorSession]) -> None:
        """For what other processes did: an agent's turn, a commit, a pull, a check."""
        if not (self._notify_changes or self._lenses or self._hints):
            return
        known = list(sessions)
        stamps = await self._pool.attempt(lambda: ([*map(_history, known)], [*map(_findings, known)]))
        if stamps is None or stamps == (self._history, self._findings):
            return
        self.changed()
        if stamps[0] != self._history:
            if self._lenses:
                self._server.workspace_code_lens_refresh(None)
            if self._hints:
                self._server.workspace_inlay_hint_refresh(None)
        self._history, self._findings = stamps


def _history(session: EditorSession) -> object:
    project = session.project
    project.index.refresh_unless_bulky()
    return (
        project,
        project.index.generation(),
        project.git.head(),
        project.decisions.all(),
        project.preferences.current(),
    )


def _findings(session: EditorSession) -> object:
    return session.project.findings.table.generation(), session.forwarded.generation, session.live.conditions

"""Notifies the editor when the lenses, hints or findings that it fetched earlier may have changed."""

import asyncio
from dataclasses import dataclass

from ctx_ls.editor.session import EditorSession
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.pools import Pool

_COALESCE_SECONDS = 0.25


@dataclass(eq=False)
class RefreshNotifier:
    _client: Client
    _pool: Pool
    _notify_changes: bool

    def __post_init__(self) -> None:
        self._lenses = self._client.supports("workspace.code_lens.refresh_support")
        self._hints = self._client.supports("workspace.inlay_hint.refresh_support")
        self._is_due = False
        self._history: object = None
        self._findings: object = None

    def changed(self) -> None:
        if self._notify_changes and not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_later(_COALESCE_SECONDS, self._notify)

    def _notify(self) -> None:
        self._is_due = False
        self._client.server.protocol.notify(names.CHANGED, {})

    async def poll(self, sessions: list[EditorSession]) -> None:
        """Detects changes by other processes, such as an agent's turn, a commit or a check."""
        if not (self._notify_changes or self._lenses or self._hints):
            return
        stamps = await self._pool.attempt(lambda: ([*map(_history_stamp, sessions)], [*map(_findings_stamp, sessions)]))
        if stamps is None or stamps == (self._history, self._findings):
            return
        self.changed()
        if stamps[0] != self._history:
            if self._lenses:
                self._client.server.workspace_code_lens_refresh(None)
            if self._hints:
                self._client.server.workspace_inlay_hint_refresh(None)
        self._history, self._findings = stamps


def _history_stamp(session: EditorSession) -> object:
    project, index = session.project, session.project.index
    index.refresh_if_quick()
    history = (index.generation(), project.git.head(), session.origins.generation)
    return project, history, project.decisions.all(), project.preferences.current()


def _findings_stamp(session: EditorSession) -> object:
    return session.project.findings.table.generation(), session.forwarded.generation, session.live.conditions

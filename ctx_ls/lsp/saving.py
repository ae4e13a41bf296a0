"""Fixes style findings when a file is saved. The editor applies the edits, so the user can undo them."""

import time
from contextlib import suppress
from dataclasses import dataclass

from lsprotocol import types as lsp

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, split_lines
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.ranking.scoring import Situation, score
from ctx_ls.findings.silent_fixes import silent_fixes
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.edits import workspace_edit
from ctx_ls.lsp.pools import Pools
from ctx_ls.lsp.workspace import Buffer, SaveFixes, Workspace


@dataclass(eq=False)
class SaveFixer:
    _workspace: Workspace
    _client: Client
    _pools: Pools

    async def will_save(self, params: lsp.WillSaveTextDocumentParams) -> list[lsp.TextEdit]:
        buffer, settings = self._workspace.find(params.text_document.uri), self._workspace.preferences.current()
        # An automatic save comes in the middle of typing.
        is_automatic = params.reason == lsp.TextDocumentSaveReason.AfterDelay
        if buffer is None or settings.auto_fix.require_confirmation or is_automatic:
            return []
        buffer.offered = offer = await self._offer(buffer)
        return offer.edits if offer else []

    async def saved(self, uri: str) -> None:
        if (buffer := self._workspace.find(uri)) is None:
            return
        buffer.session.documents.saved(buffer.path)
        offer, buffer.offered = buffer.offered, None
        asks_first = self._workspace.preferences.current().auto_fix.require_confirmation
        if offer:
            if _was_applied(offer, buffer.document.text):
                await self._pools.requests.attempt(_log_fixes, buffer, offer)
        elif asks_first or not self._client.supports("text_document.synchronization.will_save_wait_until"):
            await self._fix_after_save(buffer, ask=asks_first)

    async def _offer(self, buffer: Buffer) -> SaveFixes | None:
        document = buffer.document
        if not rules_of(self._workspace.preferences.current()).silent_categories:
            return None
        offer = await self._pools.checks.attempt(_choose_fixes, buffer, document)
        return offer if buffer.document is document else None

    async def _fix_after_save(self, buffer: Buffer, *, ask: bool) -> None:
        document, client = buffer.document, self._client
        if not client.supports("workspace.apply_edit") or (offer := await self._offer(buffer)) is None:
            return
        question = f"Apply {count(len(offer.edits), 'style change')} to {buffer.path}?"
        with suppress(CtxError):
            if ask and (await client.ask(question, "Apply", "Not now") != "Apply" or buffer.document is not document):
                return
            if await client.apply(workspace_edit(buffer.uri, document, offer.edits, client)):
                await self._pools.requests.attempt(_log_fixes, buffer, offer)


def _choose_fixes(buffer: Buffer, document: Document) -> SaveFixes | None:
    settings = buffer.session.project.preferences.current()
    categories = rules_of(settings).silent_categories
    inspection = buffer.session.checker.inspection(buffer.path, document.text)
    chosen = silent_fixes(inspection.findings, inspection.fixes, categories, settings.auto_fix.max_per_file)
    edits = document.edits(each for _, fix in chosen for each in fix.replacements)
    return SaveFixes([finding for finding, _ in chosen], edits, document.text) if chosen else None


def _was_applied(offer: SaveFixes, text: str) -> bool:
    """An editor drops edits that come late, and other servers may have edited the text too."""
    saved = set(split_lines(text))
    new_lines = (line for edit in offer.edits for line in split_lines(edit.new_text))
    return text != offer.text_before and all(any(line in each for each in saved) for line in new_lines)


def _log_fixes(buffer: Buffer, offer: SaveFixes) -> None:
    project = buffer.session.project
    if project.layout.writable:
        done = {"tier": "auto_fixed", "fixed_at": to_iso(time.time())}
        situation = Situation(frozenset([buffer.path]), rules=rules_of(project.preferences.current()))
        project.findings.table.log_fixes(score(finding, situation).model_dump() | done for finding in offer.findings)
        buffer.session.documents.changed()

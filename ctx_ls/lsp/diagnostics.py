"""Checks open buffers as they change, and publishes their findings as diagnostics."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from lsprotocol import types as lsp

from ctx_ls.findings.model import Finding
from ctx_ls.lsp.cell_places import by_cell
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Buffer, CheckedDocument

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
    "style": lsp.DiagnosticSeverity.Information,
}
_OWN_CHECKERS = ("ruff", "syntax", "secrets", "constraints", "settings", "guard")
_TIER_LIMITS = {
    "immediate": lsp.DiagnosticSeverity.Error,
    "relevant": lsp.DiagnosticSeverity.Warning,
    "background": lsp.DiagnosticSeverity.Hint,
}


def to_diagnostic(finding: Finding, document: Document, client: Client) -> lsp.Diagnostic:
    def supports(feature: str) -> bool:
        return client.supports(f"text_document.publish_diagnostics.{feature}_support")

    url = finding.context.documentation_url
    is_unused = finding.category.startswith("unused_")
    return lsp.Diagnostic(
        range=document.range((finding.line - 1, finding.column - 1), (finding.end_line - 1, finding.end_column)),
        message=finding.message,
        # In LSP, a higher number is a milder severity.
        severity=max(_SEVERITIES[finding.severity], _TIER_LIMITS[finding.tier]),
        code=finding.code,
        code_description=lsp.CodeDescription(href=url) if url and supports("code_description") else None,
        source="ctx" if finding.agent in _OWN_CHECKERS else f"ctx {finding.agent}",
        tags=[lsp.DiagnosticTag.Unnecessary] if is_unused and supports("tag") else None,
        data={"id": finding.id, "tier": finding.tier} if supports("data") else None,
    )


@dataclass(eq=False)
class DiagnosticsPublisher:
    _client: Client
    _pool: Pool
    _on_change: Callable[[], None]

    def recheck(self, buffer: Buffer) -> None:
        """Checks a buffer soon. It has one check at a time, and only the result for its newest text is shown."""
        buffer.wants_check = True
        if buffer.check is None or buffer.check.done():
            buffer.check = asyncio.create_task(self._check(buffer))

    async def _check(self, buffer: Buffer) -> None:
        while buffer.wants_check and buffer.is_open:
            if buffer.checked and buffer.checked.document is not buffer.document:
                await asyncio.sleep(buffer.session.project.preferences.current().debounce_ms / 1000)
            buffer.wants_check = False
            document = buffer.document
            result = await self._pool.attempt(buffer.session.checker.findings, buffer.path, document.text)
            if buffer.document is document and buffer.is_open:
                buffer.checked, buffer.fix_all_result = CheckedDocument(document, *(result or ([], {}))), None
                self.publish(buffer, buffer.checked)

    def publish(self, buffer: Buffer, checked: CheckedDocument) -> None:
        others = buffer.session.forwarded.on_screen(buffer.path, checked.document.text)
        shown = [finding for finding in checked.findings if not (others and any(others.of(finding)))]
        if not buffer.is_notebook:
            self._send(buffer, checked._replace(findings=shown))
            return
        for cell, share in by_cell(buffer, checked._replace(findings=shown)):
            cell.checked = share
            self._send(cell, share)

    def _send(self, buffer: Buffer, checked: CheckedDocument) -> None:
        diagnostics = [to_diagnostic(finding, checked.document, self._client) for finding in checked.findings]
        params = lsp.PublishDiagnosticsParams(buffer.uri, diagnostics, checked.document.version)
        if params != buffer.published:
            buffer.published = params
            self._on_change()
            self._client.server.text_document_publish_diagnostics(params)

"""Findings as diagnostics."""

from lsprotocol import types as lsp

from ctx_ls.findings.model import Finding
from ctx_ls.lsp.document import Document

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
    "style": lsp.DiagnosticSeverity.Information,
}
_OWN_CHECKERS = ("ruff", "syntax", "secrets", "constraints", "settings", "guard")
_LOUDEST = {
    "immediate": lsp.DiagnosticSeverity.Error,
    "relevant": lsp.DiagnosticSeverity.Warning,
    "background": lsp.DiagnosticSeverity.Hint,
}


def to_diagnostic(finding: Finding, document: Document, client: lsp.ClientCapabilities) -> lsp.Diagnostic:
    support = (client.text_document and client.text_document.publish_diagnostics) or (
        lsp.PublishDiagnosticsClientCapabilities()
    )
    url = finding.context.documentation_url
    is_unused = finding.category.startswith("unused_")
    return lsp.Diagnostic(
        range=document.range((finding.line - 1, finding.column - 1), (finding.end_line - 1, finding.end_column)),
        message=finding.message,
        # In LSP, a higher number is a milder severity.
        severity=max(_SEVERITIES[finding.severity], _LOUDEST[finding.tier]),
        code=finding.code,
        code_description=lsp.CodeDescription(href=url) if url and support.code_description_support else None,
        source="ctx" if finding.agent in _OWN_CHECKERS else f"ctx {finding.agent}",
        tags=[lsp.DiagnosticTag.Unnecessary] if is_unused and support.tag_support else None,
        data={"id": finding.id, "tier": finding.tier} if support.data_support else None,
    )

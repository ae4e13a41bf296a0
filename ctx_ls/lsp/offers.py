"""The code actions that run a command."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.findings.model import Finding
from ctx_ls.lsp import names
from ctx_ls.text import one_line


def _action(title: str, command: str, *arguments: object, kind: str | None = None) -> lsp.CodeAction:
    return lsp.CodeAction(title, kind, command=lsp.Command(title=title, command=command, arguments=arguments))


def dismissals(uri: str, finding: Finding) -> Iterator[lsp.CodeAction]:
    code = one_line(finding.code, 60)
    titles = {names.DISMISS: f"Dismiss this {code}", names.SNOOZE: f"Snooze this {code} for a day"}
    if finding.category != "security":
        titles |= {names.DISMISS_RULE: f"Dismiss every {code}", names.SNOOZE_RULE: f"Snooze every {code} for a day"}
    for command, title in titles.items():
        yield _action(title, command, uri, finding.id, kind=lsp.CodeActionKind.QuickFix)

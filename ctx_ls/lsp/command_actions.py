"""The code actions that run a command."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import one_line
from ctx_ls.findings.model import Finding
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.lsp import names
from ctx_ls.lsp.annotations import decision_label
from ctx_ls.lsp.buffer_view import BufferView

_MAX_DECISIONS = 2


def _action(title: str, command: str, *arguments: object, kind: str | None = None) -> lsp.CodeAction:
    return lsp.CodeAction(title, kind, command=lsp.Command(title=title, command=command, arguments=arguments))


def dismissals(uri: str, finding: Finding) -> Iterator[lsp.CodeAction]:
    code = one_line(finding.code, 60)
    titles = {names.DISMISS: f"Dismiss this {code}", names.SNOOZE: f"Snooze this {code} for a day"}
    if finding.category != "security":
        titles |= {names.DISMISS_RULE: f"Dismiss every {code}", names.SNOOZE_RULE: f"Snooze every {code} for a day"}
    for command, title in titles.items():
        yield _action(title, command, uri, finding.id, kind=lsp.CodeActionKind.QuickFix)


def about_lines(file: BufferView, uri: str, first: int, last: int) -> Iterator[lsp.CodeAction]:
    project, _, history, outline = file
    last = min(last, len(history.lines) - 1)
    explained = [span.start - 1 for span in history.ranges_near(first, last) if span.intent]
    if explained:
        yield _action("Why is this here?", names.WHY, uri, first, last)
    if project.layout.initialised and any(map(str.strip, history.lines[first : last + 1])):
        yield _action("Record why this is here…", names.RECORD_WHY, uri, first, last)
    if project.layout.initialised and explained:
        yield _action("Draft a decision from this line's prompt", names.DRAFT_DECISION, uri, explained[0])
    cited = [mention.decision for mention in outline.mentions(range(first, max(first, last) + 1))]
    decisions = {each.path: each for each in [*cited, *project.decisions.governing(history.path)]}
    for decision in list(decisions.values())[:_MAX_DECISIONS]:
        yield _action(f"Open {decision_label(decision)}", names.OPEN_DECISION, uri, decision.id)


def modes(current: str) -> Iterator[lsp.CodeAction]:
    return (_action(f"Switch ctx-ls to {mode} mode", names.SET_MODE, mode) for mode in DEFAULTS if mode != current)

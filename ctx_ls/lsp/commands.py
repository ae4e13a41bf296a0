"""What a code action can ask the server to do."""

import time
from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.clock import DAY
from ctx_ls.findings.habits import Habits
from ctx_ls.findings.model import Finding
from ctx_ls.lsp.server import COMMANDS
from ctx_ls.text import one_line

DISMISS, SNOOZE, DISMISS_RULE, SNOOZE_RULE = COMMANDS


def dismissals(uri: str, finding: Finding) -> Iterator[lsp.CodeAction]:
    code = one_line(finding.code, 60)
    titles = {DISMISS: f"Dismiss this {code}", SNOOZE: f"Snooze this {code} for a day"}
    if finding.category != "security":
        titles |= {DISMISS_RULE: f"Dismiss every {code}", SNOOZE_RULE: f"Snooze every {code} for a day"}
    for command, title in titles.items():
        call = lsp.Command(title=title, command=command, arguments=[uri, finding.id])
        yield lsp.CodeAction(title, lsp.CodeActionKind.QuickFix, command=call)


def execute(command: str, finding: Finding, habits: Habits) -> None:
    until = time.time() + DAY if command in (SNOOZE, SNOOZE_RULE) else None
    if command in (DISMISS, SNOOZE):
        habits.dismiss(finding, until)
    else:
        habits.dismiss_rule(finding.code, until)

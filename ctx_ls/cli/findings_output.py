"""Prints findings at five levels of detail, or as GitHub Actions annotations."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ctx_ls.base.text import count, one_line, printable
from ctx_ls.cli.arguments import argument, flag
from ctx_ls.cli.terminal import say
from ctx_ls.findings.model import SEVERITIES, TIERS, Finding, cell_label
from ctx_ls.findings.ranking.summary import summary

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "style": "blue"}
_BACKGROUND_SHOWN = 20
_LEVELS = "0 nothing, 1 a count, 2 a summary, 3 a list (the default), 4 every detail"
DETAIL_ARGUMENTS = (
    argument("--level", type=int, choices=range(5), default=3, help=_LEVELS),
    flag("--all", "list background findings too, however many"),
)


def print_findings(found: list[Finding], level: int, *, everything: bool) -> list[Finding]:
    """Prints findings at a level of detail, and returns those that were shown."""
    tiers = {tier: [finding for finding in found if finding.tier == tier] for tier in TIERS}
    if level == 0:
        return []
    if level == 1:
        now = len(tiers["immediate"])
        say(f"[{f'{now:,} now, ' if now else ''}{len(found) - now:,} deferred]")
        return found
    shown = []
    for tier, in_tier in ((tier, in_tier) for tier, in_tier in tiers.items() if in_tier):
        if level == 2:
            say((f"{tier.capitalize()}: ", "bold"), one_line(summary(in_tier), 400))
            shown += in_tier
            continue
        listed = in_tier if tier != "background" or everything else in_tier[:_BACKGROUND_SHOWN]
        say((tier.capitalize(), "bold"), (f" ({len(in_tier):,})", "dim"))
        for finding in listed:
            _say_finding(finding, in_full=level == 4)
        if len(listed) < len(in_tier):
            say((f"and {len(in_tier) - len(listed):,} more; --all lists them", "dim"), indent=2)
        shown += listed
    totals = Counter(note for finding in found for note in _notes(finding))
    details = "".join(f", {number:,} {note}" for note, number in totals.items())
    say(f"{count(len(found), 'finding')}{details}." if found else ("No findings.", "green"))
    return shown


def _say_finding(finding: Finding, *, in_full: bool) -> None:
    say(
        (f"{one_line(finding.file, 400)}:{finding.line}:{finding.column}{cell_label(finding)} ", "cyan"),
        (f"{finding.severity} ", _COLOURS[finding.severity]),
        one_line(finding.message, 300),
        (f" [{one_line(', '.join([finding.code, *_notes(finding)]), 120)}]", "dim"),
        indent=2,
        wrap=False,
    )
    more = {
        "Detail": finding.detail,
        "Suggestion": finding.suggestion,
        "Fix": finding.fix_command,
        "See": finding.context.documentation_url,
        "Id": f"{finding.id}, score {finding.relevance_score:.2f}",
    }
    for label, text in more.items() if in_full else ():
        if text:
            say((f"{label}: ", "magenta"), one_line(text, 400), indent=4, wrap=False)


def _notes(finding: Finding) -> list[str]:
    notes = {"blocking": finding.blocking, "new": finding.is_new, "fixable": finding.auto_fixable}
    return [note for note, applies in notes.items() if applies]


def print_annotations(found: Sequence[Finding], prefix: str) -> None:
    """Prints GitHub Actions annotations. `prefix` is the path from the checkout's top to the project's root."""
    for each in found:
        kind = ("error", "warning", "notice", "notice")[SEVERITIES.index(each.severity)]
        fields = {"file": prefix + each.file, "line": each.line, "endLine": each.end_line}
        fields |= {"col": each.column, "endColumn": each.end_column} if each.line == each.end_line else {}
        print_annotation(kind, fields | {"title": each.code}, each.message + cell_label(each))


def print_annotation(kind: str, fields: Mapping[str, object], message: str) -> None:
    def escaped(text: object, more: str = "") -> str:
        return "".join(f"%{ord(each):02X}" if each in f"%\r\n{more}" else each for each in printable(str(text)))

    properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in fields.items())
    print(f"::{kind} {properties}::{escaped(message)}")

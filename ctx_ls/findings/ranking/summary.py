"""Summarises findings in a few words."""

from collections import Counter
from collections.abc import Sequence

from ctx_ls.base.text import count
from ctx_ls.findings.model import SEVERITIES, Finding

NOUNS = {"error": "error", "warning": "warning", "info": "note", "style": "style issue"}
_MAX_FILES = 3


def by_severity(findings: Sequence[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    return ", ".join(count(totals[severity], NOUNS[severity]) for severity in SEVERITIES if totals[severity])


def deferred(findings: Sequence[Finding]) -> list[Finding]:
    """Returns the new findings that did not interrupt the user."""
    return [finding for finding in findings if finding.is_new and finding.tier != "immediate"]


def summary(findings: Sequence[Finding]) -> str:
    files = list(dict.fromkeys(finding.file for finding in findings))
    more = f" and {count(len(files) - _MAX_FILES, 'more file')}" if len(files) > _MAX_FILES else ""
    fixable = sum(finding.auto_fixable for finding in findings)
    amount = by_severity(findings) + (f" ({fixable:,} fixable)" if fixable else "")
    return f"{amount} in {', '.join(files[:_MAX_FILES])}{more}"

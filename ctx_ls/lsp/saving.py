"""Fixes in bulk, and at a save. The editor applies them, so they can be undone, and the disk is never touched by us."""

import time
from typing import NamedTuple

from lsprotocol import types as lsp

from ctx_ls.base.clock import to_iso
from ctx_ls.base.text import split_lines
from ctx_ls.findings.model import Observed
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.ranking.scoring import Situation, score
from ctx_ls.findings.silent_fixes import applied, silent_fixes
from ctx_ls.lsp.actions import text_edits
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.workspace import Buffer


class SaveFixes(NamedTuple):
    findings: list[Observed]
    edits: list[lsp.TextEdit]
    before: str


def offer_for(buffer: Buffer, document: Document) -> SaveFixes | None:
    settings = buffer.session.project.preferences.current()
    categories = rules_of(settings).silent_categories
    inspection = buffer.session.checker.inspection(buffer.path, document.text)
    chosen = silent_fixes(inspection.findings, inspection.fixes, categories, settings.auto_fix.max_per_file)
    if not chosen:
        return None
    replacements = [each for _, fix in chosen for each in fix.replacements]
    return SaveFixes([finding for finding, _ in chosen], text_edits(document, replacements), document.text)


def was_made(offer: SaveFixes, buffer: Buffer) -> bool:
    """An editor drops an answer that comes late; and other servers may have had their say too."""
    saved = set(split_lines(buffer.document.text))
    new_lines = (line for edit in offer.edits for line in split_lines(edit.new_text))
    return buffer.document.text != offer.before and all(any(line in each for each in saved) for line in new_lines)


def all_fixed(buffer: Buffer, document: Document) -> str:
    """With every safe fix: first those that slow checkers left, then the quick checkers' own."""
    project, findings = buffer.session.project, buffer.session.checker.inspection(buffer.path, document.text).findings
    left = {finding.id: finding.fix for finding in findings if finding.fix}
    chosen = silent_fixes(findings, left, {finding.category for finding in findings}, len(left))
    text = applied(document.text, (each for _, fix in chosen for each in fix.replacements))
    return project.findings.inspector.fix_all(buffer.path, text, project.preferences.current().hide_sources)


def log(buffer: Buffer, offer: SaveFixes) -> None:
    """Only for fixes that the editor really made."""
    project = buffer.session.project
    if project.layout.writable:
        done = {"tier": "auto_fixed", "fixed_at": to_iso(time.time())}
        situation = Situation(frozenset([buffer.path]), rules=rules_of(project.preferences.current()))
        project.findings.table.log_fixes(score(finding, situation).model_dump() | done for finding in offer.findings)
        buffer.session.documents.changed()

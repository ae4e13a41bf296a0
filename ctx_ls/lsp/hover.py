"""Builds the hover: a line's story, then the decisions, constraints and terms that apply to it."""

import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lsprotocol import types as lsp

from ctx_ls.base.text import count, file_stamp
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import drafts
from ctx_ls.lsp.hover_story import HoverStory
from ctx_ls.lsp.hover_styles import Block, HoverStyle
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.project import Project
from ctx_ls.queries.glossary_terms import term_at
from ctx_ls.store.layout import CONSTRAINTS_FILE, CONTEXT
from ctx_ls.syntax.symbols import Definition

_MAX_DECISIONS = 2
_MAX_CONSTRAINTS = 2


class _Written(NamedTuple):
    story: list[Block]
    decisions: Block
    records: list[Decision]
    """All decisions, as they were then. Their list is replaced whenever one changes."""


@lru_cache(1)
def _written_for(*state: object) -> dict[tuple[int, Definition | None], _Written]:
    """Returns the parts of hovers that were already written for one text, and one state of the history."""
    return {}


def hover(file: BufferView, uri: str, position: lsp.Position, style: HoverStyle) -> lsp.Hover | None:
    project, document, history, outline, origins = file
    if position.line >= len(history.lines) or not history.lines[position.line].strip():
        return None
    point, path = document.checker_point(position), history.path
    if mention := outline.mention_at(point):
        content = style.content([[*_decision_details(project, mention.decision, style)]])
        return lsp.Hover(content, document.range(mention.start, mention.end)) if content else None
    line, definition = position.line, outline.definition_named_at(point)
    shows_git, minute = project.preferences.current().git_hover, time.time() // 60
    state = (history.text, history.first_line, project.blame.versions(), origins.generation)
    # A decision may govern the names that the saved file defines.
    written = _written_for(origins, uri, state, shows_git, minute, file_stamp(f"{project.root}/{path}"))
    records, parts = project.decisions.all(), written.get((line, definition))
    if parts is None or parts.records is not records:
        story = HoverStory(file, uri, line, style)
        blocks = story.of_line() if shows_git or history.origins_near(line, line)[0].intent else []
        if prompts := story.of_definition(definition) if definition else []:
            blocks = [*(block[:1] for block in blocks), prompts]
        own = drafts.drafted_from(file, line)
        offer = [] if own or definition else drafts.offer(file, uri, line, style)
        decisions = [*_decisions(project, path, history.lines[line], own, style), *offer]
        written[line, definition] = parts = _Written(blocks, decisions, records)
    rules = [*parts.decisions, *_constraints(project, path, style)]
    if term := term_at(project.glossary, history.lines[position.line], point[1]):
        rules.append(style.labelled("Term", style.quote(f"{term.term}: {term.definition}", 300)))
    content = style.content([*parts.story, rules])
    return lsp.Hover(content) if content else None


def _decision_details(project: Project, decision: Decision, style: HoverStyle) -> Iterator[str]:
    yield style.labelled("Decision", _decision_link(project, decision, style))
    if status := ", ".join(filter(None, [decision.status, decision.date])):
        yield style.labelled("Status", style.quote(status, 60))
    if decision.summary:
        yield style.labelled("Decided", style.quote(decision.summary, 400))
    for id in decision.superseded_by[:_MAX_DECISIONS]:
        newer = project.decisions.named(id, near=decision.path)
        yield style.labelled("Superseded by", _decision_link(project, newer, style) if newer else style.quote(id, 80))


def _decision_link(project: Project, decision: Decision, style: HoverStyle) -> str:
    return style.link(f"{decision.id} {decision.title}", project.root, decision.path)


def _decisions(project: Project, path: str, line: str, own: list[Decision], style: HoverStyle) -> Iterator[str]:
    decisions = [*own, *(each for each in project.decisions.governing(path, line) if each not in own)]
    for decision in decisions[:_MAX_DECISIONS]:
        link = _decision_link(project, decision, style)
        status = "" if decision.status in (None, "accepted") else f", {style.quote(decision.status or '', 20)}"
        yield style.labelled("Decision", link + status)
    if rest := decisions[_MAX_DECISIONS:]:
        yield style.labelled(count(len(rest), "more decision"), style.quote(", ".join(each.id for each in rest), 100))


def _constraints(project: Project, path: str, style: HoverStyle) -> Iterator[str]:
    """Lists constraints that forbid nothing first, because no diagnostic will show them."""
    found = [] if path.startswith(f"{CONTEXT}/") else project.constraints.governing(path)
    found.sort(key=lambda constraint: bool(constraint.forbid))
    for constraint in found[:_MAX_CONSTRAINTS]:
        name = style.link(constraint.id, project.root, CONSTRAINTS_FILE)
        decision = project.decisions.named(constraint.decision) if constraint.decision else None
        why = f" {style.link(decision.id, project.root, decision.path)}" if decision else ""
        label = "Frozen" if constraint.freeze else "Rule"
        yield style.labelled(label, f"{name} {style.quote(constraint.rule, 160)}{why}")
    if rest := found[_MAX_CONSTRAINTS:]:
        yield style.labelled(count(len(rest), "more rule"), style.quote(", ".join(each.id for each in rest), 100))

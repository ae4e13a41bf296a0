"""Builds the hover: a line's request, the agent's reason, who and when, then decisions and constraints."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types as lsp

from ctx_ls.base import markdown
from ctx_ls.base.clock import from_iso, local_date
from ctx_ls.base.text import count, one_line
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.project import Project
from ctx_ls.queries.file_history import FileHistory, LineRange
from ctx_ls.queries.glossary_terms import term_at
from ctx_ls.queries.labels import byline
from ctx_ls.store.layout import CONSTRAINTS_FILE, CONTEXT
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.symbols import Definition

_MAX_DECISIONS = 2
_MAX_CONSTRAINTS = 2
_MAX_EARLIER = 2
_MAX_HISTORY = 4


class HoverStyle:
    """Formats a hover as plain text. Subclasses format Markdown."""

    kind = lsp.MarkupKind.PlainText
    separator = "\n"

    def quote(self, text: str, limit: int) -> str:
        return one_line(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def link(self, text: str, root: Path, path: str) -> str:
        return f"{one_line(text, 120)} ({one_line(path, 200)})"

    def code(self, text: str) -> str:
        return one_line(text, 200)

    def page_link(self, text: str, uri: str, intent: Intent) -> str | None:
        """Returns a link that opens the whole intent, if the editor can follow one."""
        return None


class _Markdown(HoverStyle):
    kind = lsp.MarkupKind.Markdown
    # This is a hard line break; paragraphs would double the hover's height.
    separator = "  \n"

    def quote(self, text: str, limit: int) -> str:
        return markdown.literal(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"**{label}:** {text}"

    def link(self, text: str, root: Path, path: str) -> str:
        return markdown.link(text, (root / path).as_uri())

    def code(self, text: str) -> str:
        return markdown.code(text)


class _MarkdownWithoutEscapes(_Markdown):
    def quote(self, text: str, limit: int) -> str:
        return markdown.spanned(text, limit)


class _MarkdownWithCommands(_Markdown):
    def page_link(self, text: str, uri: str, intent: Intent) -> str:
        arguments = quote(json.dumps([uri, intent.id]), safe="")
        return markdown.link(text, f"command:{names.OPEN_INTENT}?{arguments}")


def style_for(client: Client, *, command_links: bool) -> HoverStyle:
    support = client.server.client_capabilities.text_document
    formats = support and support.hover and support.hover.content_format
    if not (formats and formats[0] == lsp.MarkupKind.Markdown):
        return HoverStyle()
    if client.name == "Neovim":
        return _MarkdownWithoutEscapes()  # Neovim highlights Markdown's source, and does not render it.
    return _MarkdownWithCommands() if command_links else _Markdown()


def hover(file: BufferView, position: lsp.Position, style: HoverStyle) -> lsp.Hover | None:
    project, document, history, outline = file
    if position.line >= len(history.lines) or not history.lines[position.line].strip():
        return None
    point, path = document.checker_point(position), history.path
    if mention := outline.mention_at(point):
        text = style.separator.join(_decision_details(project, mention.decision, style))
        return lsp.Hover(lsp.MarkupContent(style.kind, text), document.range(mention.start, mention.end))
    root_uri, definition = project.root.as_uri(), outline.definition_named_at(point)
    lines = list(_symbol_history(root_uri, history, definition, style)) if definition else []
    lines = lines or list(_line_history(root_uri, history.ranges_near(position.line, position.line)[0], style))
    lines += [*_decisions(project, path, history.lines[position.line], style), *_constraints(project, path, style)]
    if term := term_at(project.glossary, history.lines[position.line], point[1]):
        lines.append(style.labelled("Term", style.quote(f"{term.term}: {term.definition}", 300)))
    return lsp.Hover(lsp.MarkupContent(style.kind, style.separator.join(lines))) if lines else None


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


def _symbol_history(root_uri: str, history: FileHistory, definition: Definition, style: HoverStyle) -> Iterator[str]:
    """Lists the prompts behind a whole definition, unless the prompt of its own line is the only one."""
    (own,) = history.ranges_near(definition.line, definition.line)
    contributions = history.contributions(definition.first, definition.last)
    if all(each.intent == own.intent for each in contributions):
        return
    yield style.labelled("History", f"{count(len(contributions), 'prompt')} behind {style.code(definition.name)}")
    # The oldest is always shown, because it explains why the definition exists at all.
    *latest, oldest = contributions
    shown = [*latest[: _MAX_HISTORY - 1], oldest]
    for intent, lines in shown:
        if intent is oldest.intent and len(shown) < len(contributions):
            yield f"… and {len(contributions) - len(shown)} more"
        extent = count(lines, "line") if lines else "since rewritten"
        more = style.page_link(extent, root_uri, intent) or extent
        yield style.labelled(local_date(from_iso(intent.timestamp)), f"{style.quote(intent.headline, 120)} ({more})")


def _line_history(root_uri: str, span: LineRange, style: HoverStyle) -> Iterator[str]:
    if (intent := span.intent) is None:
        return
    yield style.labelled("Plan" if intent.plan else "Why", style.quote(intent.headline, 360))
    if intent.follow_up:
        yield style.labelled("Then", style.quote(intent.prompt, 120))
    if intent.reason:
        yield style.labelled("Agent", style.quote(intent.reason, 300))
    how = f", {span.caveat}" if span.caveat else ""
    page = f" · {link}" if (link := style.page_link("read it all", root_uri, intent)) else ""
    yield style.labelled("By", style.quote(f"{byline(intent)}{how}", 160) + page)
    if span.commit:
        yield style.labelled("Commit", style.quote(span.commit.label, 110))
    earlier = dict.fromkeys(each.headline for each in span.earlier)
    for headline in [each for each in earlier if each != intent.headline][:_MAX_EARLIER]:
        yield style.labelled("Earlier", style.quote(headline, 140))


def _decisions(project: Project, path: str, line: str, style: HoverStyle) -> Iterator[str]:
    decisions = project.decisions.governing(path, line)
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

"""The hover: the request first, then the agent's reason, who and when, then the file's decisions and constraints."""

import json
from collections.abc import Iterator
from urllib.parse import quote

from lsprotocol import types as lsp

from ctx_ls.base import markdown
from ctx_ls.base.clock import from_iso, local_date
from ctx_ls.base.text import count, one_line
from ctx_ls.history.attribution.blame import Origin
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.document import Document, Point
from ctx_ls.lsp.pages import byline
from ctx_ls.project import Project
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.glossary_terms import term_at
from ctx_ls.queries.labels import caveat
from ctx_ls.store.layout import CONSTRAINTS_FILE, CONTEXT
from ctx_ls.store.rows import Intent

_MAX_DECISIONS = 2
_MAX_CONSTRAINTS = 2
_MAX_EARLIER = 2
_MAX_HISTORY = 4


class _Plain:
    kind = lsp.MarkupKind.PlainText
    separator = "\n"

    def quote(self, text: str, limit: int) -> str:
        return one_line(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def link(self, text: str, path: str, uri: str) -> str:
        return f"{one_line(text, 120)} ({one_line(path, 200)})"

    def code(self, text: str) -> str:
        return one_line(text, 200)

    def to_page(self, text: str, uri: str, intent: Intent) -> str | None:
        """A link that opens the whole intent, where the editor can follow one."""
        return None


class _Markdown(_Plain):
    kind = lsp.MarkupKind.Markdown
    # A hard line break: paragraphs would double the hover's height.
    separator = "  \n"

    def quote(self, text: str, limit: int) -> str:
        return markdown.literal(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"**{label}:** {text}"

    def link(self, text: str, path: str, uri: str) -> str:
        return markdown.link(text, uri)

    def code(self, text: str) -> str:
        return markdown.code(text)


class _MarkdownWithoutEscapes(_Markdown):
    def quote(self, text: str, limit: int) -> str:
        return markdown.spanned(text, limit)


class _MarkdownWithCommands(_Markdown):
    def to_page(self, text: str, uri: str, intent: Intent) -> str:
        arguments = quote(json.dumps([uri, intent.id]), safe="")
        return markdown.link(text, f"command:{names.OPEN_INTENT}?{arguments}")


def style_for(client: lsp.ClientCapabilities, editor: str, *, command_links: bool) -> _Plain:
    formats = client.text_document and client.text_document.hover and client.text_document.hover.content_format
    if not (formats and formats[0] == lsp.MarkupKind.Markdown):
        return _Plain()
    if editor == "Neovim":
        return _MarkdownWithoutEscapes()  # it highlights Markdown's source, and renders none
    return _MarkdownWithCommands() if command_links else _Markdown()


def hover(story: FileHistory, document: Document, position: lsp.Position, style: _Plain) -> lsp.Hover | None:
    if position.line >= len(story.lines) or not story.lines[position.line].strip():
        return None
    point, project, path = document.checker_point(position), story.project, story.path
    if mention := story.mention_at(point):
        text = style.separator.join(_mentioned(project, mention.decision, style))
        return lsp.Hover(lsp.MarkupContent(style.kind, text), document.range(mention.start, mention.end))
    lines = list(_whole_history(story, point, style)) or list(
        _history(project, story.origins_of(position.line, position.line)[0], style)
    )
    lines += [*_decisions(project, path, story.lines[position.line], style), *_constraints(project, path, style)]
    if term := term_at(project.glossary, story.lines[position.line], point[1]):
        lines.append(style.labelled("Term", style.quote(f"{term.term}: {term.definition}", 300)))
    return lsp.Hover(lsp.MarkupContent(style.kind, style.separator.join(lines))) if lines else None


def _mentioned(project: Project, decision: Decision, style: _Plain) -> Iterator[str]:
    yield style.labelled("Decision", _decision_link(project, decision, style))
    if standing := ", ".join(filter(None, [decision.status, decision.date])):
        yield style.labelled("Status", style.quote(standing, 60))
    if decision.summary:
        yield style.labelled("Decided", style.quote(decision.summary, 400))
    for id in decision.superseded_by[:_MAX_DECISIONS]:
        newer = project.decisions.named(id, near=decision.path)
        yield style.labelled("Superseded by", _decision_link(project, newer, style) if newer else style.quote(id, 80))


def _decision_link(project: Project, decision: Decision, style: _Plain) -> str:
    return style.link(f"{decision.id} {decision.title}", decision.path, (project.root / decision.path).as_uri())


def _whole_history(story: FileHistory, point: Point, style: _Plain) -> Iterator[str]:
    """On a definition's name, unless its own line's prompt is all there is to tell."""
    if (definition := story.definition_named_at(point)) is None:
        return
    origins = story.origins_of(definition.first, definition.last)
    if {id for each in origins for id in (each.intent, *each.earlier)} <= {
        None,
        origins[point[0] - definition.first].intent,
    }:
        return
    if not (shares := story.shares(definition.first, definition.last)):
        return
    yield style.labelled("History", f"{count(len(shares), 'prompt')} behind {style.code(definition.name)}")
    # The first one tells why it exists at all.
    shown = shares if len(shares) <= _MAX_HISTORY else [*shares[: _MAX_HISTORY - 1], shares[-1]]
    for intent, lines in shown:
        if intent is shares[-1].intent and len(shown) < len(shares):
            yield f"… and {len(shares) - len(shown)} more"
        extent = count(lines, "line") if lines else "since rewritten"
        more = style.to_page(extent, story.project.root.as_uri(), intent) or extent
        yield style.labelled(local_date(from_iso(intent.timestamp)), f"{style.quote(intent.headline, 120)} ({more})")


def _history(project: Project, origin: Origin, style: _Plain) -> Iterator[str]:
    if origin.intent is None:
        return
    intents = project.blame.intents([origin.intent, *origin.earlier])
    if (intent := intents.get(origin.intent)) is None:
        return
    yield style.labelled("Plan" if intent.plan else "Why", style.quote(intent.headline, 360))
    if intent.prompt and intent.prompt != intent.request:
        yield style.labelled("Then", style.quote(intent.prompt, 120))
    if intent.reason:
        yield style.labelled("Agent", style.quote(intent.reason, 300))
    how = f", {note}" if (note := caveat(intent, origin.evidence)) else ""
    page = f" · {link}" if (link := style.to_page("read it all", project.root.as_uri(), intent)) else ""
    yield style.labelled("By", style.quote(f"{byline(intent)}{how}", 160) + page)
    if origin.commit:
        yield style.labelled("Commit", style.quote(f"{origin.commit.sha[:7]} {origin.commit.subject}", 110))
    earlier = dict.fromkeys(intents[id].headline for id in origin.earlier if id in intents)
    for headline in [each for each in earlier if each != intent.headline][:_MAX_EARLIER]:
        yield style.labelled("Earlier", style.quote(headline, 140))


def _decisions(project: Project, path: str, line: str, style: _Plain) -> Iterator[str]:
    decisions = project.decisions.governing(path, line)
    for decision in decisions[:_MAX_DECISIONS]:
        link = _decision_link(project, decision, style)
        status = "" if decision.status in (None, "accepted") else f", {style.quote(decision.status or '', 20)}"
        yield style.labelled("Decision", link + status)
    if rest := decisions[_MAX_DECISIONS:]:
        yield style.labelled(count(len(rest), "more decision"), style.quote(", ".join(each.id for each in rest), 100))


def _constraints(project: Project, path: str, style: _Plain) -> Iterator[str]:
    """Advice comes first: nothing else will show it."""
    found = [] if path.startswith(f"{CONTEXT}/") else project.constraints.governing(path)
    found.sort(key=lambda constraint: bool(constraint.forbid))
    for constraint in found[:_MAX_CONSTRAINTS]:
        name = style.link(constraint.id, CONSTRAINTS_FILE, (project.root / CONSTRAINTS_FILE).as_uri())
        decision = project.decisions.named(constraint.decision) if constraint.decision else None
        why = f" {style.link(decision.id, decision.path, (project.root / decision.path).as_uri())}" if decision else ""
        yield style.labelled(
            "Frozen" if constraint.freeze else "Rule", f"{name} {style.quote(constraint.rule, 160)}{why}"
        )
    if rest := found[_MAX_CONSTRAINTS:]:
        yield style.labelled(count(len(rest), "more rule"), style.quote(", ".join(each.id for each in rest), 100))

"""The hover: the request first, then the agent's reason, who and when, then the file's decisions and constraints."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls import markdown
from ctx_ls.clock import from_iso, local_date
from ctx_ls.history.blame import Origin
from ctx_ls.history.wording import agent_label, caveat
from ctx_ls.lsp.document import Document
from ctx_ls.project import Project
from ctx_ls.store.layout import CONSTRAINTS_FILE, CONTEXT
from ctx_ls.text import count, one_line, require_text

_MAX_DECISIONS = 2
_MAX_CONSTRAINTS = 2
_MAX_EARLIER = 2


class _Plain:
    kind = lsp.MarkupKind.PlainText
    separator = "\n"

    def quote(self, text: str, limit: int) -> str:
        return one_line(text, limit)

    def labelled(self, label: str, text: str) -> str:
        return f"{label}: {text}"

    def link(self, text: str, path: str, uri: str) -> str:
        return f"{one_line(text, 120)} ({one_line(path, 200)})"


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


def hover(
    project: Project, path: str, document: Document, line: int, client: lsp.ClientCapabilities
) -> lsp.Hover | None:
    if line >= len(document.lines) or not document.lines[line].strip():
        return None
    formats = client.text_document and client.text_document.hover and client.text_document.hover.content_format
    style = _Markdown() if formats and formats[0] == lsp.MarkupKind.Markdown else _Plain()
    project.index.refresh()
    origin = project.blame.origins(path, require_text(path, document.text))[line]
    lines = [*_history(project, origin, style), *_decisions(project, path, style), *_constraints(project, path, style)]
    return lsp.Hover(lsp.MarkupContent(style.kind, style.separator.join(lines))) if lines else None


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
    who = intent.author if intent.agent == "manual" else f"{intent.author} with {agent_label(intent.agent)}"
    how = f", {note}" if (note := caveat(intent, origin.evidence)) else ""
    yield style.labelled("By", style.quote(f"{who}, {local_date(from_iso(intent.timestamp))}{how}", 160))
    if origin.commit:
        yield style.labelled("Commit", style.quote(f"{origin.commit.sha[:7]} {origin.commit.subject}", 110))
    earlier = dict.fromkeys(intents[id].headline for id in origin.earlier if id in intents)
    for headline in [each for each in earlier if each != intent.headline][:_MAX_EARLIER]:
        yield style.labelled("Earlier", style.quote(headline, 140))


def _decisions(project: Project, path: str, style: _Plain) -> Iterator[str]:
    decisions = project.decisions.governing(path)
    for decision in decisions[:_MAX_DECISIONS]:
        link = style.link(f"{decision.id} {decision.title}", decision.path, (project.root / decision.path).as_uri())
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

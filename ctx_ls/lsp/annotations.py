"""What an editor draws beside the text: lenses, inlay hints and links."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsprotocol import types as lsp

from ctx_ls.base.text import one_line
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.document import Document
from ctx_ls.queries.file_history import FileHistory

if TYPE_CHECKING:
    from ctx_ls.syntax.symbols import Definition

_MAX_LENSES = 500
_MAX_DECISIONS = 2


def label(text: str, limit: int) -> str:
    """VS Code would draw `$(name)` as an icon."""
    return one_line(text, limit).replace("$(", "$ (")


def decision_label(decision: Decision, limit: int = 60) -> str:
    standing = "" if decision.binds else f" ({label(decision.status or '', 30)})"
    return label(f"{decision.id} {decision.title}", limit) + standing


def lenses(story: FileHistory, uri: str, document: Document) -> list[lsp.CodeLens]:
    governing, mentions = story.project.decisions.governing(story.path), story.mentions()
    if not (story.has_prompts or governing or mentions) or not (definitions := story.definitions[:_MAX_LENSES]):
        return []
    decisions: dict[Definition, list[Decision]] = {}
    for decision in governing:
        # One that is about the whole file is told once.
        for definition in [each for each in definitions if each.name in decision.symbols] or definitions[:1]:
            decisions.setdefault(definition, []).append(decision)
    for mention in mentions:
        around = [each for each in definitions if _top_of(each, story) <= mention.start[0] <= each.last]
        if around and mention.decision not in decisions.setdefault(around[-1], []):
            decisions[around[-1]].append(mention.decision)
    prompts, found = dict(_prompt_titles(story, definitions)), []
    for definition in definitions:
        # Neovim indents a lens to the start of its range.
        text = story.lines[definition.line]
        where = document.range((definition.line, len(text) - len(text.lstrip())), (definition.line, len(text)))
        if title := prompts.get(definition):
            found.append(
                lsp.CodeLens(
                    where,
                    lsp.Command(title=title, command=names.WHY, arguments=[uri, definition.first, definition.last]),
                )
            )
        for decision in decisions.get(definition, [])[:_MAX_DECISIONS]:
            command = lsp.Command(
                title=decision_label(decision, 44), command=names.OPEN_DECISION, arguments=[uri, decision.id]
            )
            found.append(lsp.CodeLens(where, command))
    return found


def _top_of(definition: "Definition", story: FileHistory) -> int:
    """With the comment above it."""
    top = definition.first
    while top > 0 and story.lines[top - 1].lstrip().startswith(("#", "//", "/*", "*")):
        top -= 1
    return top


def _prompt_titles(story: FileHistory, definitions: "list[Definition]") -> "Iterator[tuple[Definition, str]]":
    """The prompt that wrote most of each. Within a class that has only one, its methods do not repeat it."""
    told_until = -1
    for definition in definitions if story.has_prompts else []:
        if definition.last > told_until and (shares := story.shares(definition.first, definition.last)):
            main = max(reversed(shares), key=lambda share: share.lines).intent
            others = f" (+{len(shares) - 1} more)" if shares[1:] else ""
            told_until = told_until if others else definition.last
            yield definition, f"Why: {label(main.headline, 48)}{others}"


def hints(story: FileHistory, document: Document, wanted: lsp.Range) -> list[lsp.InlayHint]:
    """At the end of each line where another prompt takes over."""
    found, previous = [], None
    for line, (origin, text) in enumerate(zip(story.origins[: wanted.end.line + 1], story.lines, strict=False)):
        if not text.strip() or origin.intent == previous:
            continue
        previous = origin.intent
        if line >= wanted.start.line and (intent := story.intent_at(line)):
            end = document.range((line, len(text)), (line, len(text))).end
            found.append(lsp.InlayHint(end, f"why: {label(intent.headline, 48)}", padding_left=True))
    return found


def links(story: FileHistory, document: Document, client: lsp.ClientCapabilities) -> list[lsp.DocumentLink]:
    support = client.text_document and client.text_document.document_link
    return [
        lsp.DocumentLink(
            document.range(start, end),
            (story.project.root / decision.path).as_uri(),
            decision_label(decision, 100) if support and support.tooltip_support else None,
        )
        for start, end, decision in story.mentions()
    ]


def definition(story: FileHistory, document: Document, position: lsp.Position) -> list[lsp.Location] | None:
    if (mention := story.mention_at(document.checker_point(position))) is None:
        return None
    top = lsp.Position(0, 0)
    return [lsp.Location((story.project.root / mention.decision.path).as_uri(), lsp.Range(top, top))]

"""What an editor draws beside the text: lenses, inlay hints and links."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import one_line
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.buffer_view import BufferView
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.syntax.symbols import Definition

_MAX_LENSES = 500
_MAX_DECISIONS = 2


def label(text: str, limit: int) -> str:
    """VS Code would draw `$(name)` as an icon."""
    return one_line(text, limit).replace("$(", "$ (")


def decision_label(decision: Decision, limit: int = 60) -> str:
    standing = "" if decision.binds else f" ({label(decision.status or '', 30)})"
    return label(f"{decision.id} {decision.title}", limit) + standing


def lenses(file: BufferView, uri: str) -> list[lsp.CodeLens]:
    project, document, history, outline = file
    governing = project.decisions.governing(history.path)
    if not (history.has_prompts or governing or outline.mentions()):
        return []
    definitions, decisions = outline.definitions[:_MAX_LENSES], outline.decisions_by_definition(governing)
    prompts, found = dict(_prompt_titles(history, definitions)), []
    for definition in definitions:
        # Neovim indents a lens to the start of its range.
        text = history.lines[definition.line]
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


def _prompt_titles(history: FileHistory, definitions: list[Definition]) -> Iterator[tuple[Definition, str]]:
    """The prompt that wrote most of each. Within a class that has only one, its methods do not repeat it."""
    told_until = -1
    for definition in definitions if history.has_prompts else []:
        if definition.last > told_until and (contributions := history.contributions(definition.first, definition.last)):
            main = max(reversed(contributions), key=lambda each: each.lines).intent
            others = f" (+{len(contributions) - 1} more)" if contributions[1:] else ""
            told_until = told_until if others else definition.last
            yield definition, f"Why: {label(main.headline, 48)}{others}"


def hints(file: BufferView, wanted: lsp.Range) -> list[lsp.InlayHint]:
    """Puts a hint at the end of each line where another prompt takes over."""
    found, previous, lines = [], None, file.history.lines
    for span in file.history.ranges():
        line = next((line for line in range(span.start - 1, span.end) if lines[line].strip()), None)
        if line is None or span.intent == previous:
            continue
        previous = span.intent
        if span.intent and wanted.start.line <= line <= wanted.end.line:
            end = file.document.range((line, len(lines[line])), (line, len(lines[line]))).end
            found.append(lsp.InlayHint(end, f"why: {label(span.intent.headline, 48)}", padding_left=True))
    return found


def links(file: BufferView, client: lsp.ClientCapabilities) -> list[lsp.DocumentLink]:
    support = client.text_document and client.text_document.document_link
    return [
        lsp.DocumentLink(
            file.document.range(start, end),
            (file.project.root / decision.path).as_uri(),
            decision_label(decision, 100) if support and support.tooltip_support else None,
        )
        for start, end, decision in file.outline.mentions()
    ]


def definition(file: BufferView, position: lsp.Position) -> list[lsp.Location] | None:
    if (mention := file.outline.mention_at(file.document.checker_point(position))) is None:
        return None
    top = lsp.Position(0, 0)
    return [lsp.Location((file.project.root / mention.decision.path).as_uri(), lsp.Range(top, top))]

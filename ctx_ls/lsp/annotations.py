"""Builds the code lenses, inlay hints and links that show prompts and decisions beside the code."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import one_line
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.syntax.symbols import Definition

_MAX_LENSES = 500
_MAX_DECISIONS = 2


def _label(text: str, limit: int) -> str:
    """Shortens text to one line, and breaks up `$(name)`, which VS Code would draw as an icon."""
    return one_line(text, limit).replace("$(", "$ (")


def decision_label(decision: Decision, limit: int = 60) -> str:
    status = "" if decision.binds else f" ({_label(decision.status or '', 30)})"
    return _label(f"{decision.id} {decision.title}", limit) + status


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
            arguments = [uri, definition.first, definition.last]
            found.append(lsp.CodeLens(where, lsp.Command(title, command=names.WHY, arguments=arguments)))
        for decision in decisions.get(definition, [])[:_MAX_DECISIONS]:
            command = lsp.Command(
                decision_label(decision, 44), command=names.OPEN_DECISION, arguments=[uri, decision.id]
            )
            found.append(lsp.CodeLens(where, command))
    return found


def _prompt_titles(history: FileHistory, definitions: list[Definition]) -> Iterator[tuple[Definition, str]]:
    """Yields the prompt that wrote most of each definition. Methods do not repeat their class's only prompt."""
    covered_to = -1
    for definition in definitions if history.has_prompts else []:
        if definition.last > covered_to and (contributions := history.contributions(definition.first, definition.last)):
            main = max(reversed(contributions), key=lambda each: each.lines).intent
            others = f" (+{len(contributions) - 1} more)" if contributions[1:] else ""
            covered_to = covered_to if others else definition.last
            yield definition, f"Why: {_label(main.headline, 48)}{others}"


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
            found.append(lsp.InlayHint(end, f"why: {_label(span.intent.headline, 48)}", padding_left=True))
    return found


def links(file: BufferView, client: Client) -> list[lsp.DocumentLink]:
    has_tooltips = client.supports("text_document.document_link.tooltip_support")
    return [
        lsp.DocumentLink(
            file.document.range(start, end),
            (file.project.root / decision.path).as_uri(),
            decision_label(decision, 100) if has_tooltips else None,
        )
        for start, end, decision in file.outline.mentions()
    ]


def definition(file: BufferView, position: lsp.Position) -> list[lsp.Location] | None:
    if (mention := file.outline.mention_at(file.document.checker_point(position))) is None:
        return None
    top = lsp.Position(0, 0)
    return [lsp.Location((file.project.root / mention.decision.path).as_uri(), lsp.Range(top, top))]

"""Builds the code lenses, inlay hints and links that show prompts and decisions beside the code."""

from collections import Counter
from collections.abc import Iterator

from lsprotocol import types as lsp

from ctx_ls.base.text import one_line
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp import names
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.workspace import BufferView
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
    project, document, history, outline, _ = file
    governing = project.decisions.governing(history.path)
    if not (history.has_prompts or governing or outline.mentions()):
        return []
    definitions, decisions = outline.definitions[:_MAX_LENSES], outline.decisions_by_definition(governing)
    prompts, found = dict(_prompt_titles(file, definitions)), []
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


def _prompt_titles(file: BufferView, definitions: list[Definition]) -> Iterator[tuple[Definition, str]]:
    """Yields the summary of most of each definition's prompted lines. Methods do not repeat their class's only one."""
    history, covered_to = file.history, -1
    summaries = _prompted_summaries(file) if history.has_prompts else {}
    for definition in definitions if summaries else []:
        found = Counter(filter(None, map(summaries.get, range(definition.first, definition.last + 1))))
        if definition.last > covered_to and found:
            prompts = len(history.contributions(definition.first, definition.last))
            covered_to = covered_to if prompts > 1 or len(found) > 1 else definition.last
            yield (
                definition,
                f"Why: {_label(found.most_common(1)[0][0], 48)}" + f" (+{prompts - 1} more)" * (prompts > 1),
            )


def _prompted_summaries(file: BufferView) -> dict[int, str]:
    """Lines that only git explains get no lens or hint, which would then be on every definition."""
    history = file.history
    owners = history.origins_near(0, len(history.lines) - 1)
    lines = [line for line, owner in enumerate(owners) if owner.intent and history.lines[line].strip()]
    spans = file.stories(lines) if lines else []
    return {line: story.summary.text for start, end, story in spans if story.summary for line in range(start - 1, end)}


def hints(file: BufferView, wanted: lsp.Range) -> list[lsp.InlayHint]:
    """Puts a hint at the end of each line where another summary takes over."""
    found, previous, summaries = [], None, _prompted_summaries(file)
    for line, text in enumerate(file.history.lines):
        if text.strip() and (summary := summaries.get(line)) != previous:
            previous = summary
            if summary and wanted.start.line <= line <= wanted.end.line:
                end = file.document.range((line, len(text)), (line, len(text))).end
                found.append(lsp.InlayHint(end, f"why: {_label(summary, 48)}", padding_left=True))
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

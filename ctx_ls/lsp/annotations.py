"""Builds the code lenses, inlay hints and links that show prompts and decisions beside the code."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types as lsp

from ctx_ls.base.text import count, one_line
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
    """Yields a title for each definition with prompted lines. Methods do not repeat what wrote their whole class."""
    history, covered_to = file.history, -1
    stories = _prompted_stories(file) if history.has_prompts else {}
    for definition in definitions if stories else []:
        written = [line for line in range(definition.first, definition.last + 1) if history.lines[line].strip()]
        if definition.last <= covered_to or not (told := [stories[line] for line in written if line in stories]):
            continue
        ((intent, size),) = Counter(each.intent for each in told).most_common(1)
        summaries = Counter(each.summary for each in told if each.intent == intent)
        others = len(history.contributions(definition.first, definition.last)) - 1
        if size == len(written) and len(summaries) == 1 and not others:
            covered_to = definition.last
        yield definition, _title(_label(summaries.most_common(1)[0][0], 48), size, len(written), others)


def _title(summary: str, size: int, total: int, others: int) -> str:
    """A prompt explains a definition only if it wrote most of it. Otherwise its share comes first."""
    share, more = f"{size} of {total} lines", f"+{count(others, 'prompt')}" * bool(others)
    lead, remarks = ("Why", [share * (size < total), more]) if 2 * size > total else (share, [more])
    return f"{lead}: {summary}" + (f" ({', '.join(filter(None, remarks))})" if any(remarks) else "")


class _Told(NamedTuple):
    intent: str
    summary: str


def _prompted_stories(file: BufferView) -> dict[int, _Told]:
    """Lines that only git explains get no lens or hint, which would then be on every definition."""
    history = file.history
    owners = history.origins_near(0, len(history.lines) - 1)
    lines = [line for line, owner in enumerate(owners) if owner.intent and history.lines[line].strip()]
    return {
        line: _Told(story.intent.id, story.summary.text)
        for start, end, story in (file.stories(lines) if lines else [])
        if story.intent and story.summary
        for line in range(start - 1, end)
    }


def hints(file: BufferView, wanted: lsp.Range) -> list[lsp.InlayHint]:
    """Puts a hint at the end of each line where another summary takes over."""
    found, previous = [], None
    summaries = {line: told.summary for line, told in _prompted_stories(file).items()}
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

"""Builds the hover: a line's summary, what adds to it, who and when, then decisions and constraints."""

import time
from collections.abc import Iterator
from functools import lru_cache

from lsprotocol import types as lsp

from ctx_ls.base.clock import from_iso, how_long_ago, local_date
from ctx_ls.base.text import count, one_line
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.history.commits.messages import only_tidies
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.lsp.hover_styles import HoverStyle
from ctx_ls.lsp.workspace import BufferView
from ctx_ls.project import Project
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.glossary_terms import term_at
from ctx_ls.queries.labels import makers_of, supporting
from ctx_ls.queries.why import Story
from ctx_ls.store.layout import CONSTRAINTS_FILE, CONTEXT
from ctx_ls.store.rows import Intent
from ctx_ls.syntax.symbols import Definition

_MAX_DECISIONS = 2
_MAX_CONSTRAINTS = 2
_MAX_EARLIER = 1
_MAX_LINES = 12
_MAX_HISTORY = 4


@lru_cache(1)
def _written_for(*state: object) -> dict[tuple[int, Definition | None], list[str]]:
    """Returns the parts of hovers that were already written for one text, and one state of the history."""
    return {}


def hover(file: BufferView, position: lsp.Position, style: HoverStyle) -> lsp.Hover | None:
    project, document, history, outline, origins = file
    if position.line >= len(history.lines) or not history.lines[position.line].strip():
        return None
    point, path = document.checker_point(position), history.path
    if mention := outline.mention_at(point):
        text = style.separator.join(_decision_details(project, mention.decision, style))
        return lsp.Hover(lsp.MarkupContent(style.kind, text), document.range(mention.start, mention.end))
    line, definition = position.line, outline.definition_named_at(point)
    shows_git, minute = project.preferences.current().git_hover, time.time() // 60
    state = (history.text, history.first_line, project.blame.versions(), origins.generation)
    written = _written_for(origins, path, state, shows_git, minute)
    if (line, definition) not in written:
        is_wanted = shows_git or history.origins_near(line, line)[0].intent
        story = _line_story(file, line, style) if is_wanted else []
        prompts = list(_symbol_history(project.root.as_uri(), history, definition, style)) if definition else []
        written[line, definition] = [*story[:1], *prompts] if prompts else story
    rules = [*_decisions(project, path, history.lines[line], style), *_constraints(project, path, style)]
    lines = [*written[line, definition], *rules]
    if term := term_at(project.glossary, history.lines[position.line], point[1]):
        lines.append(style.labelled("Term", style.quote(f"{term.term}: {term.definition}", 300)))
    return lsp.Hover(lsp.MarkupContent(style.kind, style.separator.join(lines[:_MAX_LINES]))) if lines else None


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


def _line_story(file: BufferView, line: int, style: HoverStyle) -> list[str]:
    story = file.stories([line])[0].story
    if story.intent:
        return list(_prompt_story(file.project.root.as_uri(), story, story.intent, style))
    if story.summary is None:
        return ["This file's history is still being read."] if file.origins.known(file.history.path)[1] else []
    return list(_commit_story(story, style)) if story.summary.is_telling else []


def _prompt_story(root_uri: str, story: Story, intent: Intent, style: HoverStyle) -> Iterator[str]:
    yield _summary(story, style)
    yield from (style.labelled(label, style.quote(text, 240)) for label, text in supporting(story, 240))
    by = f"{makers_of(intent)}, {how_long_ago(from_iso(intent.timestamp))}" + (
        f", {story.caveat}" if story.caveat else ""
    )
    links = [*(_links(story.commit, style) if story.commit else ()), style.page_link("read it all", root_uri, intent)]
    yield style.labelled("By", " · ".join(filter(None, [style.quote(by, 160), *links])))
    earlier = dict.fromkeys(each.headline for each in story.earlier)
    for headline in [each for each in earlier if each != intent.headline][:_MAX_EARLIER]:
        yield style.labelled("Earlier", style.quote(headline, 140))


def _commit_story(story: Story, style: HoverStyle) -> Iterator[str]:
    """Yields four lines at most, because nearly every line of a repository has such a story."""
    commit = story.commit
    assert commit
    yield _summary(story, style)
    yield from (style.labelled(label, style.quote(text, 240)) for label, text in supporting(story, 240))
    by = style.quote(f"{one_line(commit.author, 60)}, {how_long_ago(commit.time)}", 160)
    yield style.labelled("By", " · ".join([by, *_links(commit, style)]))
    if story.unseen:
        yield style.quote(story.unseen, 200)
    elif story.is_edited:
        yield style.labelled("Changed", "since the last commit")
    elif (changes := [each for each in story.changes if not only_tidies(each.subject)]) and changes[0] != commit:
        latest, more = changes[0], f", the last of {len(changes)}" if changes[1:] else ""
        text = f"{style.quote(latest.subject, 100)} ({how_long_ago(latest.time)}{more})"
        yield style.labelled("Changed", f"{text} · {style.web_link(latest.sha[:7], latest.url)}")


def _summary(story: Story, style: HoverStyle) -> str:
    """The label says whose words these are, unless they are the person's own or the only ones."""
    assert story.summary
    summary = story.summary
    whose = {"plan": "plan", "reason": "agent", "commit": "commit" if story.intent else ""}.get(summary.lead)
    remarks = ", ".join(filter(None, [whose, "a guess" * summary.is_guess]))
    return style.labelled(f"Why ({remarks})" if remarks else "Why", style.quote(summary.text, 200))


def _links(commit: CommitDetails, style: HoverStyle) -> list[str]:
    return [style.web_link(*each) for each in [(commit.sha[:7], commit.url), *commit.references()][:4]]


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

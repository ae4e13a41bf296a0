"""Writes the page that answers a question, in which each answer leads to its record and to its code."""

import time
from collections.abc import Iterator

from ctx_ls.base import markdown
from ctx_ls.base.progress import ShowProgress
from ctx_ls.base.text import one_line
from ctx_ls.lsp.hover_styles import in_a_row
from ctx_ls.lsp.pages.places import code_today
from ctx_ls.lsp.pages.styles import Page, PageStyle, when
from ctx_ls.project import Project
from ctx_ls.queries.ask import HistoryAnswer, HistoryAnswers
from ctx_ls.queries.records import Whereabouts

_ANSWERS = 5
_MAX_PLACES = 3
_MAX_MISSING = 8
_INDEXING_SECONDS = 20
_TRACING_SECONDS = 4
"""After this long, the remaining answers leave it to their own pages to find their code."""


def answers_page(question: str, style: PageStyle, progress: ShowProgress) -> Page:
    project = style.project
    project.index.refresh()
    found = project.questions.ask(question, _ANSWERS, progress=progress, seconds=_INDEXING_SECONDS)
    caveats = [*_caveats(found, project)]
    parts = [f"## {markdown.literal(question, 200)}", *(markdown.literal(each, 400) for each in caveats)]
    deadline = time.monotonic() + _TRACING_SECONDS
    for answer in found.answers:
        parts += _told(answer, style)
        if answer.files and (whereabouts := _whereabouts(answer, project, deadline - time.monotonic())):
            parts += ["Its code today:" * bool(whereabouts.places), *code_today(whereabouts, style, _MAX_PLACES)]
        elif answer.files and answer.kind != "decision":
            parts.append("Its own page lists its code today.")
    best = [f"{each.excerpt} ({each.kind} {each.id[:8]})" for each in found.answers[:1]]
    return Page(one_line(question, 40), parts, " ".join([*caveats, *best]))


def _caveats(found: HistoryAnswers, project: Project) -> Iterator[str]:
    if not found.confident:
        nowhere = f" Found nowhere: {one_line(', '.join(found.missing[:_MAX_MISSING]), 200)}." if found.missing else ""
        lead = "Nothing matches well, so these are only the nearest records." if found.answers else "Nothing matches."
        yield lead + nowhere
    if not found.is_complete:
        yield "The older history has yet to be indexed; ask again to go on with that."
    if project.git.dirs and project.git.shallow_commits():
        yield "This is a shallow clone, so older commits are not searched."


def _told(answer: HistoryAnswer, style: PageStyle) -> Iterator[str]:
    links = [style.file_link(f"Decision {answer.id}", answer.files[0])] if answer.kind == "decision" else []
    if answer.intent:
        links.append(style.intent_link("Note" if answer.kind == "note" else "Conversation", answer.intent))
    links += [f"Commit {style.commit_link(sha)}" for sha in answer.commits[:2]]
    yield f"### {markdown.literal(answer.title, 120)}"
    yield in_a_row(*links, markdown.literal(answer.author, 60), when(answer.time) if answer.time else "")
    if answer.status:
        successor = f"; see {answer.replaced_by.title}" if answer.replaced_by else ""
        yield f"**{markdown.literal(answer.status.capitalize() + successor, 160)}**"
    if answer.excerpt.strip() != one_line(answer.title, 120):
        yield style.quoted(answer.excerpt)
    elif answer.kind == "conversation" and (reason := style.project.intents.named(answer.id).reason):
        yield style.quoted(reason, "Agent")


def _whereabouts(answer: HistoryAnswer, project: Project, seconds: float) -> Whereabouts | None:
    if seconds <= 0:
        return None
    if answer.kind == "commit":
        return project.records.of_commit(project.commits.details([answer.id])[answer.id], seconds)
    if answer.kind == "decision":
        decision = project.decisions.named(answer.id, near=answer.files[0])
        return project.records.of_decision(decision) if decision else None
    return project.records.of_intent(project.intents.named(answer.id))

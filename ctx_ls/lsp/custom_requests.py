"""Answers the `ctx/...` requests, with the same JSON as the command line prints."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from ctx_ls.base.clock import to_iso
from ctx_ls.editor.session import EditorSession
from ctx_ls.findings.model import TIERS
from ctx_ls.findings.ranking.summary import deferred
from ctx_ls.lsp import dismissals, params
from ctx_ls.lsp.pages.records import intent_page
from ctx_ls.lsp.pages.styles import PageStyle
from ctx_ls.lsp.params import parsed
from ctx_ls.lsp.workspace import ProjectFile, Workspace
from ctx_ls.project import Project
from ctx_ls.queries.cells import quick_stories
from ctx_ls.store.rows import Filters

Json = dict[str, object]


def prepare(workspace: Workspace, method: str, given: object) -> Callable[[], Json]:
    """Reads the buffers on the event loop, and returns the rest of the work, which any thread may run."""
    if method == "ctx/why":
        asked = parsed(params.Origins, method, given)
        return partial(_why, workspace.locate(asked.uri), with_commits=asked.commits)
    session = workspace.session_for(parsed(params.Anywhere, method, given).uri)
    project, uri_of = session.project, workspace.uri_maker(session)
    if method == "ctx/search":
        return partial(_search, project, parsed(params.Search, method, given))
    if method == "ctx/intent":
        id = parsed(params.Named, method, given).id
        return lambda: {"markdown": intent_page(project.intents.named(id), PageStyle(project)).text}
    if method == "ctx/decisions":
        return partial(_decisions, project, uri_of)
    if method == "ctx/dismissals":
        return lambda: {"dismissals": dismissals.listing(project)}
    if method == "ctx/findings":
        return partial(_findings, session, uri_of)
    return partial(_status, session)


def _why(file: ProjectFile, *, with_commits: bool) -> Json:
    project, document = file.session.project, file.document
    ranges: list[Json] = []
    intents = {}
    history = file.history()
    owners = history.origins_near(0, len(history.lines) - 1)
    wanted = [line for line, owner in enumerate(owners) if owner.intent or with_commits]
    committed = file.session.origins.known(file.path)[0] if wanted else None
    by_commit: list[Json] = []
    for start, end, story in quick_stories(project.story_reader, history, committed, wanted):
        if story.intent and story.summary:
            intents[story.intent.id] = story.intent
            fields: Json = {"intent": story.intent.id, "evidence": story.evidence}
            _extend(ranges, {"start": start, "end": end, "summary": story.summary.text}, fields, history.lines)
        elif story.summary and (commit := story.commit or story.origin):
            fields = {"commit": commit.sha, "timestamp": to_iso(commit.time)}
            _extend(by_commit, {"start": start, "end": end, "summary": story.summary.text}, fields, history.lines)
    return {
        "version": document.version if document else None,
        "ranges": ranges,
        "intents": {each.id: asdict(each) for each in project.intents.with_outcomes(intents.values())},
        "commits": by_commit,
    }


def _extend(ranges: list[Any], span: dict[str, Any], fields: Json, lines: list[str]) -> None:
    """An editor draws one range for each prompt, however many commits or earlier prompts lie within it."""
    if not (ranges and (fields | {"end": span["start"] - 1}).items() <= (last := ranges[-1]).items()):
        ranges.append(span | fields)
        return
    # Blank lines are summarised with the paragraph above them, which may be another prompt's.
    is_blank = not any(lines[line].strip() for line in range(last["start"] - 1, last["end"]))
    last.update(end=span["end"], summary=span["summary"] if is_blank else last["summary"])


def _status(session: EditorSession) -> Json:
    project, findings = session.project, session.checker.overview()
    tiers = Counter(finding.tier for finding in findings)
    return {
        "root": str(project.root),
        "initialised": project.layout.initialised,
        "capturing": project.layout.consent_file.exists(),
        "mode": project.preferences.current().mode,
        "counts": {tier: tiers[tier] for tier in TIERS},
        "deferred": len(deferred(findings)),
    }


def _findings(session: EditorSession, uri_of: Callable[[str], str]) -> Json:
    if session.project.findings.publisher.is_on:
        session.project.finding_queries.refresh()
    return {"findings": [each.model_dump() | {"uri": uri_of(each.file)} for each in session.checker.overview()]}


def _decisions(project: Project, uri_of: Callable[[str], str]) -> Json:
    fields = ("id", "title", "status", "date", "path")
    listed = project.decisions.all()
    return {"decisions": [{name: getattr(d, name) for name in fields} | {"uri": uri_of(d.path)} for d in listed]}


def _search(project: Project, asked: params.Search) -> Json:
    project.index.refresh()
    intents, words = project.intents, asked.query.strip()
    found = intents.search(words, Filters(), asked.limit) if words else intents.latest(Filters(), asked.limit)
    return {"intents": list(map(asdict, intents.with_outcomes(found)))}

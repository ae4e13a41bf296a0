"""Answers to our own requests, in the JSON of the command line."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import groupby

from ctx_ls.findings.model import TIERS
from ctx_ls.findings.ranking.summary import deferred
from ctx_ls.lsp import params
from ctx_ls.lsp.pages import intent_named, page_of
from ctx_ls.lsp.params import parsed
from ctx_ls.lsp.workspace import ProjectFile, Session, Workspace
from ctx_ls.project import Project
from ctx_ls.store.rows import Filters

Json = dict[str, object]


def prepared(workspace: Workspace, method: str, given: object) -> Callable[[], Json]:
    """Called on the event loop, which owns the buffers. What it returns may run on any thread."""
    if method == "ctx/why":
        return partial(_why, workspace.locate(parsed(params.File, method, given).uri))
    session = workspace.session_for(parsed(params.Anywhere, method, given).uri)
    project, uri_of = session.project, workspace.speller(session)
    if method == "ctx/search":
        return partial(_search, project, parsed(params.Search, method, given))
    if method == "ctx/intent":
        id = parsed(params.Named, method, given).id
        return lambda: {"markdown": page_of(project, [intent_named(project, id)])}
    if method == "ctx/decisions":
        return partial(_decisions, project, uri_of)
    if method == "ctx/findings":
        return partial(_findings, session, uri_of)
    return partial(_status, session)


def _why(place: ProjectFile) -> Json:
    project, document = place.session.project, place.document
    project.index.refresh_unless_bulky()
    origins = project.blame.origins(place.path, place.text())
    intents = project.blame.intents({each.intent for each in origins if each.intent})
    ranges, start = [], 1
    for (id, evidence), group in groupby(origins, key=lambda origin: (origin.intent, origin.evidence)):
        end = start + len(list(group)) - 1
        if id in intents:
            ranges.append({"start": start, "end": end, "intent": id, "evidence": evidence})
        start = end + 1
    return {
        "version": document.version if document else None,
        "ranges": ranges,
        "intents": {each.id: asdict(each) for each in project.outcomes.settled(intents.values())},
    }


def _status(session: Session) -> Json:
    project, findings = session.project, session.presence.overview()
    tiers = Counter(finding.tier for finding in findings)
    return {
        "root": str(project.root),
        "initialised": project.layout.initialised,
        "capturing": project.layout.consent_file.exists(),
        "mode": project.preferences.current().mode,
        "counts": {tier: tiers[tier] for tier in TIERS},
        "deferred": len(deferred(findings)),
    }


def _findings(session: Session, uri_of: Callable[[str], str]) -> Json:
    service = session.project.findings
    service.disk.check(service.disk.stale() if service.publisher.is_on else [])
    return {"findings": [each.model_dump() | {"uri": uri_of(each.file)} for each in session.presence.overview()]}


def _decisions(project: Project, uri_of: Callable[[str], str]) -> Json:
    fields = ("id", "title", "status", "date", "path")
    listed = project.decisions.all()
    return {"decisions": [{name: getattr(d, name) for name in fields} | {"uri": uri_of(d.path)} for d in listed]}


def _search(project: Project, asked: params.Search) -> Json:
    index = project.index
    index.refresh()
    found = (
        index.search(asked.query, Filters(), asked.limit) if asked.query.strip() else index.log(Filters(), asked.limit)
    )
    return {"intents": [asdict(each) for each in project.outcomes.settled(found)]}

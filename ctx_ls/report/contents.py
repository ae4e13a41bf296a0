"""What the page holds: files with their origins, prompts and decisions."""

import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from ctx_ls import __version__
from ctx_ls.base.clock import to_iso
from ctx_ls.base.text import split_lines
from ctx_ls.base.threads import side_by_side
from ctx_ls.cli.stretches import Stretch, stretches_of
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.project import Project
from ctx_ls.queries.labels import agent_label, caveat
from ctx_ls.report.decisions import decision_entries
from ctx_ls.report.redaction import ReportRedactor
from ctx_ls.store.layout import ARCHIVE, INTENTS
from ctx_ls.store.rows import Filters, Intent
from ctx_ls.store.tree import saved_text

Json = dict[str, Any]
Blamed = tuple[list[str], list[Stretch]]


@dataclass
class Contents:
    about: Json
    files: list[Json]
    sources: list[Json]
    """Of the files that have a prompt. The page parses one only when it is opened."""
    intents: list[Json]
    decisions: list[Json]


def gather(project: Project, places: list[str], advance: Callable[[int, int], None], *, shared_only: bool) -> Contents:
    censor = ReportRedactor(project)
    found = sorted({path for place in places for path in _files_at(project, place)})
    paths = [path for path in found if not censor.is_sensitive(path)]
    results = side_by_side(partial(_blame, project, project.blame), paths, advance)
    blamed = {path: result for path, result in zip(paths, results, strict=True) if result}
    origins = {stretch.origin for _, stretches in blamed.values() for stretch in stretches}
    named = {id for origin in origins for id in (origin.intent, *origin.earlier) if id}
    intents = _intents(project, places, named)
    sharing = _sharing(project, intents)
    intents = {id: each for id, each in intents.items() if sharing[id] == "committed" or not shared_only}
    decisions = [each for each in project.decisions.all() if not censor.is_sensitive(each.path)]
    numbers = {each.path: number for number, each in enumerate(decisions)}
    changed = project.git.status().changed
    untracked = changed - project.git.tracked(".")
    files: list[Json] = []
    sources: list[Json] = []
    for path in paths:
        lines, stretches = blamed.get(path, ([], []))
        owned: Counter[str] = Counter()
        for stretch in stretches:
            if stretch.origin.intent in intents:
                owned[stretch.origin.intent] += stretch.end - stretch.start + 1
        # Symbols and citations are looked for only in text that is shown.
        by_name = (each for each in decisions if each.is_in_force and each.names(path))
        bound_by = project.decisions.governing(path, "\n".join(lines)) if owned else by_name
        governing = [numbers[each.path] for each in bound_by if each.path in numbers]
        entry: Json = {"path": path, "decisions": governing}
        if owned:
            files.append(
                entry | {"source": len(sources), "lines": len(lines), "owned": owned, "changed": path in changed}
            )
            sources.append(_source(lines, stretches, intents, censor))
        elif path not in untracked:
            files.append(entry)
    newest_first = sorted(intents.values(), key=lambda each: (each.timestamp, each.id), reverse=True)
    prompts = [_prompt(each, censor) | {"sharing": sharing[each.id]} for each in newest_first]
    records = decision_entries(decisions, censor)
    about = {
        "name": project.root.name,
        "places": [] if "." in places else [each for each in places if not censor.is_sensitive(each)],
        "branch": project.git.branch(),
        "commit": project.git.head(),
        "made": to_iso(time.time()),
        "version": __version__,
        "sensitive": len(found) - len(paths),
        "secrets": len(censor.secrets),
    }
    return Contents(about, files, sources, prompts, records)


def _files_at(project: Project, place: str) -> list[str]:
    return project.tree.files(place) if (project.root / place).is_dir() else [place]


def _blame(project: Project, blame: Blame, path: str) -> Blamed | None:
    """None for a file that is not text, or has no prompt."""
    if (text := saved_text(project.layout, path)) is None:
        return None
    origins = blame.origins(path, text)
    if not any(origin.intent for origin in origins):
        return None
    return split_lines(text), list(stretches_of(origins, range(len(origins))))


def _intents(project: Project, places: list[str], named: set[str]) -> dict[str, Intent]:
    """Those behind a line, and the other changes and notes of this branch. Mere talk is never shown."""
    logged = project.index.log(Filters(paths=[] if "." in places else places), -1)
    work = {each.id: each for each in logged if each.files or each.agent == "manual"}
    here, branch = project.index.sources_of(work), project.git.branch()
    return {id: each for id, each in work.items() if id in here or each.branch == branch} | project.blame.intents(named)


def _sharing(project: Project, ids: Collection[str]) -> dict[str, str]:
    committed = set(project.git.committed_files(INTENTS, ARCHIVE))
    sources, indexed = project.index.sources_of(ids), project.index.intents(ids)
    shareable = project.intake.shareable(ids)

    def state(id: str) -> str:
        # One that the index lacks was read from git's notes.
        if id not in indexed or committed.intersection(sources.get(id, ())):
            return "committed"
        return "uncommitted" if id in shareable else "local_only"

    return {id: state(id) for id in ids}


def _source(lines: list[str], stretches: list[Stretch], intents: dict[str, Intent], censor: ReportRedactor) -> Json:
    ranges = []
    for stretch in stretches:
        origin = stretch.origin
        entry: Json = {"start": stretch.start, "end": stretch.end, "commit": origin.commit and origin.commit.sha}
        if intent := intents.get(origin.intent or ""):
            earlier = [id for id in origin.earlier if id in intents]
            entry |= {"intent": intent.id, "earlier": earlier, "caveat": caveat(intent, origin.evidence)}
        ranges.append({key: value for key, value in entry.items() if value})
    commits = {
        commit.sha: {"subject": censor.clean(commit.subject), "author": commit.author, "timestamp": to_iso(commit.time)}
        for commit in dict.fromkeys(stretch.origin.commit for stretch in stretches)
        if commit
    }
    return {"text": censor.clean("\n".join(lines)), "ranges": ranges, "commits": commits}


def _prompt(intent: Intent, censor: ReportRedactor) -> Json:
    return {
        "id": intent.id,
        "request": censor.clean(intent.headline),
        "then": censor.clean(intent.prompt) if intent.prompt != intent.request else "",
        "reason": censor.clean(intent.reason or ""),
        "plan": intent.plan,
        "agent": agent_label(intent.agent),
        "author": intent.author,
        "timestamp": intent.timestamp,
        "category": intent.category,
        "files": [path for path in intent.files if not censor.is_sensitive(path)],
    }

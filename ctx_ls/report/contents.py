"""Gathers the report's data: files with the prompts behind their lines, and decisions."""

import posixpath
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ctx_ls import __version__
from ctx_ls.base.clock import to_iso
from ctx_ls.base.progress import Advance
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.project import Project
from ctx_ls.queries.labels import agent_label
from ctx_ls.queries.lines import FileExplanation, Target
from ctx_ls.queries.stories import FileStory
from ctx_ls.report.redaction import ReportRedactor
from ctx_ls.store.rows import Intent

Json = dict[str, Any]
_WALKS_SECONDS = 30


@dataclass
class Contents:
    about: Json
    files: list[Json]
    sources: list[Json]
    """The text and ranges of each file that has a prompt. The page parses one only when it is opened."""
    intents: list[Json]
    decisions: list[Json]


def gather(project: Project, scope: list[str], advance: Advance, *, shared_only: bool) -> Contents:
    redactor = ReportRedactor(project)
    found = sorted({target.path for given in scope for target in project.lines.targets(given)})
    paths = [path for path in found if not redactor.is_sensitive(path)]
    targets = [Target(path, is_named=False) for path in paths]
    explained = {each.path: each for each in project.lines.explain_all(targets, advance, only_with_prompts=True)}
    intents = project.intents.work_in(scope)
    for file in explained.values():
        intents |= file.intents()
    sharing = project.publisher.sharing_of(intents)
    intents = {id: each for id, each in intents.items() if sharing[id] == "committed" or not shared_only}
    decisions = [each for each in project.decisions.all() if not redactor.is_sensitive(each.path)]
    numbers = {each.path: number for number, each in enumerate(decisions)}
    changed = project.git.status().changed
    untracked = changed - project.git.tracked(".")
    files: list[Json] = []
    sources: list[Json] = []
    deadline = time.monotonic() + _WALKS_SECONDS
    for number, path in enumerate(paths):
        advance(number, len(paths))
        shown, owned = explained.get(path), Counter[str]()
        for span in shown.ranges if shown else []:
            if span.intent and span.intent.id in intents:
                owned[span.intent.id] += span.size
        # Symbols and citations are looked for only in text that is shown.
        by_name = (each for each in decisions if each.is_in_force and each.covers(path))
        bound_by = shown.decisions if shown and owned else by_name
        governing = [numbers[each.path] for each in bound_by if each.path in numbers]
        entry: Json = {"path": path, "decisions": governing}
        if shown and owned:
            entry |= {"source": len(sources), "lines": len(shown.history.lines), "owned": owned}
            files.append(entry | {"changed": path in changed})
            told = project.stories.tell_of(shown.history, None, deadline - time.monotonic())
            sources.append(_source(shown, told, intents, redactor))
        elif path not in untracked:
            files.append(entry)
    newest_first = sorted(intents.values(), key=lambda each: (each.timestamp, each.id), reverse=True)
    prompts = [_prompt(each, redactor) | {"sharing": sharing[each.id]} for each in newest_first]
    records = _decision_entries(decisions, redactor)
    about = {
        "name": project.root.name,
        "places": [] if "." in scope else [each for each in scope if not redactor.is_sensitive(each)],
        "branch": project.git.branch(),
        "commit": project.git.head(),
        "made": to_iso(time.time()),
        "version": __version__,
        "sensitive": len(found) - len(paths),
        "secrets": len(redactor.secrets),
    }
    return Contents(about, files, sources, prompts, records)


def _source(file: FileExplanation, told: FileStory, intents: Collection[str], redactor: ReportRedactor) -> Json:
    ranges = []
    for span in file.ranges:
        entry: Json = {"start": span.start, "end": span.end, "commit": span.commit and span.commit.sha}
        if span.intent and span.intent.id in intents:
            earlier = [each.id for each in span.earlier if each.id in intents]
            entry |= {"intent": span.intent.id, "earlier": earlier, "caveat": span.caveat}
        ranges.append({key: value for key, value in entry.items() if value})
    commits = {
        commit.sha: {
            "subject": redactor.clean(commit.subject),
            "author": commit.author,
            "timestamp": to_iso(commit.time),
        }
        for commit in dict.fromkeys(span.commit for span in file.ranges)
        if commit
    }
    # A summary is shown only if its source is, which keeps a private prompt out of a report that is to be shared.
    summaries = [
        {"start": start, "end": end, "text": redactor.clean(summary.text), "guess": summary.is_guess}
        for start, end, story in told.ranges
        if (summary := story.summary) and (summary.lead == "commit" or summary.source in intents)
    ]
    text = redactor.clean("\n".join(file.history.lines))
    return {"text": text, "ranges": ranges, "commits": commits, "summaries": summaries}


def _prompt(intent: Intent, redactor: ReportRedactor) -> Json:
    return {
        "id": intent.id,
        "request": redactor.clean(intent.headline),
        "then": redactor.clean(intent.follow_up),
        "reason": redactor.clean(intent.reason or ""),
        "plan": intent.plan,
        "agent": agent_label(intent.agent),
        "author": intent.author,
        "timestamp": intent.timestamp,
        "category": intent.category,
        "files": [path for path in intent.files if not redactor.is_sensitive(path)],
    }


def _decision_entries(decisions: list[Decision], redactor: ReportRedactor) -> list[Json]:
    """Renders each record as HTML. HTML inside a record is escaped, and nothing in it is fetched."""
    markdown = MarkdownIt("js-default").disable("image")
    paths = {each.path for each in decisions}
    entries = []
    for each in decisions:
        text = redactor.clean(each.text)
        tokens = markdown.parse(text)
        # The page shows the title itself.
        tokens = tokens[3:] if tokens and tokens[0].tag == "h1" else tokens
        for link in (child for token in tokens for child in token.children or [] if child.type == "link_open"):
            _retarget(link, each.path, paths)
        entries.append(
            {
                "id": each.id,
                "title": redactor.clean(each.title),
                "status": each.status,
                "inForce": each.is_in_force,
                "date": each.date,
                "path": each.path,
                "summary": redactor.clean(each.summary),
                "text": text,
                "html": markdown.renderer.render(tokens, markdown.options, {}),
            }
        )
    return entries


def _retarget(link: Token, origin: str, decisions: set[str]) -> None:
    """Keeps a link only if it leads to the web or to another decision on this page."""
    target = str(link.attrs.pop("href"))
    path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(target.partition("#")[0])))
    if target.lower().startswith(("https://", "http://")):
        link.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"}
    elif path in decisions:
        link.attrs["href"] = f"#decision={quote(path)}"

"""`ctx log` lists intents or records a reason, and `ctx search` finds intents by their words."""

import os
import shlex
from argparse import Namespace
from dataclasses import asdict

from ctx_ls.base.clock import from_iso, local_date, parse_moment
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line
from ctx_ls.cli.arguments import SINCE, argument, command, flag, limit, repeatable, yes
from ctx_ls.cli.locations import open_history, open_project, parse_target, path_filters
from ctx_ls.cli.terminal import Part, can_ask, confirm, print_json, say, say_field, warn
from ctx_ls.history.commits.links import Links
from ctx_ls.project import Project
from ctx_ls.queries.labels import agent_label
from ctx_ls.store.layout import INTENTS
from ctx_ls.store.rows import Filters, Intent

_MAX_FILES_SHOWN = 4
_FILTERS = (
    limit(20, "intents"),
    SINCE,
    argument("--author", metavar="NAME", help="only by authors whose name contains this"),
    argument("--agent", metavar="NAME", help="only from this agent, such as claude-code or manual"),
    argument("--branch", metavar="NAME", help="only those made on this branch"),
    argument("--category", metavar="NAME", help="only feature, bugfix, refactoring, ..."),
)
_IN_FILE = "only those that changed this file or folder"


@command(
    argument("text", nargs="?", help="record this as the reason for --file"),
    flag("--orphans", "only changes that no commit carries"),
    *_FILTERS,
    repeatable("--file", "PATH", f"{_IN_FILE}; with a text, the PATH[:LINE[-LINE]] that it explains"),
    yes("record a single word without asking"),
    examples=("--since 7d", '"Retry: the API drops calls" --file src/pay.py:40-52'),
)
def log(args: Namespace) -> None:
    if args.text is not None:
        _record_note(open_project(), args)
        return
    project = open_history()
    intents = project.intents.latest(_filters(project, args), -1 if args.orphans else args.limit)
    if not intents and not project.layout.initialised:
        warn("This repository has no store yet; run `ctx init --import-history`.")
    intents = project.intents.with_outcomes(intents) if args.json else intents
    links = project.intents.commits_of(intents)
    _show([intent for intent in intents if links[intent.id].orphan or not args.orphans][: args.limit], args, links)


@command(
    argument("query", nargs="+", help="words that must all occur, or an id"),
    *_FILTERS,
    argument(
        "--outcome",
        type=str.lower,
        choices=["success", "failure", "partial", "unknown"],
        help="only those that ended so",
    ),
    repeatable("--file", "PATH", _IN_FILE),
    examples=("rounding", '"session cache" --since 30d'),
)
def search(args: Namespace) -> None:
    project = open_history()
    query = " ".join(args.query)
    found = project.intents.search(query, _filters(project, args), args.limit, args.outcome)
    _show(project.intents.with_outcomes(found) if args.json else found, args)
    if not found:
        question = shlex.quote(one_line(query, 200))
        (warn if args.json else say)(
            f"`ctx ask {question}` also reads commits and decisions, and needs only some of the words."
        )


def _record_note(project: Project, args: Namespace) -> None:
    if not args.file and os.path.lexists(args.text):
        raise CtxError(f"{args.text} is a path, not a reason; for its history, run `ctx log --file {args.text}`.")
    # One word without a file is more often meant as a search.
    word = args.text.strip() if len(args.text.split()) == 1 and not args.file else None
    to_search = f"To search instead, run `ctx search {shlex.quote(word or '')}`."
    if word and project.layout.initialised and not args.yes and can_ask():
        warn(f'This records "{word}" as a note. {to_search}')
        if not confirm("Record it?"):
            warn("Nothing was recorded.")
            if args.json:
                _show([], args)
            return
    note = project.notes.record(args.text, [parse_target(project, target) for target in args.file])
    _show([note], args)
    if word:
        shared = f", and published it in {INTENTS}/" if project.index.sources_of([note.id]) else ""
        warn(f'Recorded "{word}" as a note{shared}. To take it back, run `ctx redact {note.id[:8]}`. {to_search}')


def _filters(project: Project, args: Namespace) -> Filters:
    paths = path_filters(project, args.file)
    since = None if args.since is None else parse_moment(args.since)
    return Filters(args.author, args.agent, args.branch, args.category, since, [] if "." in paths else paths)


def _links_json(links: Links) -> dict[str, object]:
    commits = [
        {"sha": commit.sha, "subject": commit.subject, "by": by, "confidence": confidence}
        for commit, by, confidence in links.commits
    ]
    return {"commits": commits, "orphan": links.orphan}


def _say_links(links: Links) -> None:
    for commit, by, confidence in links.commits:
        doubt = f" (probably: {confidence:.0%})" if by == "weights" else ""
        say_field("Commit", commit.label, 200, (doubt, "dim"))
    if links.orphan:
        say(("Orphan: ", "yellow"), "no commit carries this change", indent=2)


def _show(intents: list[Intent], args: Namespace, links: dict[str, Links] | None = None) -> None:
    if args.json:
        print_json({"intents": [asdict(each) | (_links_json(links[each.id]) if links else {}) for each in intents]})
        return
    if not intents:
        say("No intents match.")
    for number, intent in enumerate(intents):
        if number:
            say()
        say_byline(intent)
        say_intent(intent)
        if links:
            _say_links(links[intent.id])
        if intent.files:
            rest = len(intent.files) - _MAX_FILES_SHOWN
            more = f" and {count(rest, 'more file')}" if rest > 0 else ""
            say((one_line(", ".join(intent.files[:_MAX_FILES_SHOWN]), 400) + more, "cyan"), indent=2)


def say_byline(intent: Intent, *more: Part) -> None:
    details = one_line(f"{local_date(from_iso(intent.timestamp))} · {intent.author} · {agent_label(intent.agent)}", 160)
    say((intent.id[:8], "yellow"), (f" {details}", "dim"), *more)


def say_intent(intent: Intent) -> None:
    say(("Plan: " if intent.plan else "", "magenta"), (one_line(intent.headline, 400), "bold"), indent=2)
    if intent.follow_up:
        say_field("Then", intent.prompt, 200)
    if intent.summary:
        say_field("Summary, by a model", intent.summary, 300)
    if intent.reason:
        say_field("Agent", intent.reason, 400)

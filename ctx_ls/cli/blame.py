"""`ctx blame` shows the prompt behind each line."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ctx_ls.base.clock import local_date, to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.progress import no_progress
from ctx_ls.base.text import count, one_line
from ctx_ls.cli.arguments import argument, command
from ctx_ls.cli.change_markdown import change_markdown
from ctx_ls.cli.intents import say_byline, say_intent
from ctx_ls.cli.locations import caught_up, open_project, parse_target, relative_paths
from ctx_ls.cli.terminal import print_json, progress, say, say_field, warn
from ctx_ls.project import Project
from ctx_ls.queries.file_history import LineRange
from ctx_ls.queries.labels import lines_label, shared_caveat
from ctx_ls.queries.lines import FileExplanation, Target
from ctx_ls.store.rows import Intent


@command(
    argument("targets", nargs="*", metavar="PATH[:LINE[-LINE]]", help="a file, some of its lines, or a folder"),
    argument("--base", metavar="REF", help="only lines added since this git ref, as Markdown for a reviewer"),
    examples=("src/cart.py", "src/cart.py:10-14", "src --json", "--base main > why.md"),
)
def blame(args: Namespace) -> None:
    if not (args.targets or args.base):
        raise CtxError("Name a file or folder, or give --base REF; see `ctx blame --help`.")
    project = open_project()
    if args.base:
        targets = project.changes.added_since(args.base, relative_paths(project, args.targets))
    else:
        targets = list(_named_targets(project, args.targets))
    with project.lines.warming_up(targets):
        caught_up(project)
    with (progress if len(targets) > 1 else no_progress)("Blaming") as report:
        files = project.lines.explain_all(targets, report)
    if args.json:
        named = {id: each for file in files for id, each in file.intents().items()}
        intents = {each.id: vars(each) for each in project.intents.with_outcomes(named.values())}
        print_json({"files": list(map(_file_json, files)), "intents": intents})
    elif args.base:
        print(*change_markdown(args.base, files), sep="\n")
    else:
        shown = [file for file in files if file.target.is_named or file.decisions or file.intents()]
        for number, file in enumerate(shown):
            if number:
                say()
            _say_file(file)
        if len(shown) < len(files):
            say((f"{count(len(files) - len(shown), 'file')} without a recorded prompt.", "dim"))


def _named_targets(project: Project, targets: list[str]) -> Iterator[Target]:
    for path, lines in (parse_target(project, target) for target in targets):
        folders = (project.root / each for each in (Path(path), *Path(path).parents) if each.parts)
        if nested := next((folder for folder in folders if os.path.exists(folder / ".git")), None):
            warn(f"{nested} is a repository of its own; for its prompts, run ctx there.")
        yield from project.lines.targets(path, lines)


def _file_json(file: FileExplanation) -> dict[str, object]:
    ranges = [
        {
            "start": start,
            "end": end,
            "intent": intent and intent.id,
            "evidence": evidence or "commit",
            "earlier": [each.id for each in earlier],
            "commit": commit
            and {
                "sha": commit.sha,
                "author": commit.author,
                "timestamp": to_iso(commit.time),
                "subject": commit.subject,
            },
        }
        for start, end, intent, evidence, earlier, commit in file.ranges
        if intent or commit
    ]
    return {"path": file.path, "ranges": ranges, "decisions": [decision.id for decision in file.decisions]}


def _say_file(file: FileExplanation) -> None:
    """Prints the code with an id on each line, then what each id stands for. A file in a folder gets no code."""
    say((file.path, "bold underline"), wrap=False)
    for decision in file.decisions:
        say(("Decision: ", "magenta"), one_line(f"{decision.id} {decision.title}", 200), (f" {decision.path}", "dim"))
    groups: dict[str, list[LineRange]] = {}
    lines, is_named = file.history.lines, file.target.is_named
    for span in file.ranges:
        id = span.intent.id if span.intent else span.commit.sha if span.commit else ""
        groups.setdefault(id, []).append(span)
        for number in range(span.start, span.end + 1) if is_named else []:
            label, gutter = (f"{id[:8]:8}", "yellow" if span.intent else "dim"), f" {number:{len(str(len(lines)))}} │ "
            say(label, (gutter, "dim"), lines[number - 1].expandtabs(4)[:200], wrap=False)
    for id, ranges in groups.items():
        if intent := ranges[0].intent:
            _say_explanation(intent, ranges)
        elif (commit := ranges[0].commit) and is_named:
            say()
            details = one_line(f"{local_date(commit.time)} · {commit.author} · commit, no recorded prompt", 160)
            say((f"{id[:8]} {details} · {lines_label(ranges)}", "dim"))
            say(one_line(commit.subject, 200), indent=2)


def _say_explanation(intent: Intent, ranges: list[LineRange]) -> None:
    caveat = f" · {note}" if intent.agent != "manual" and (note := shared_caveat(ranges)) else ""
    say()
    say_byline(intent, (f"{caveat} · {lines_label(ranges)}", "dim"))
    say_intent(intent)
    for commit in dict.fromkeys(span.commit for span in ranges if span.commit):
        say_field("Commit", commit.label, 200)
    for id, headline in {each.id: each.headline for span in ranges for each in span.earlier}.items():
        say(("Earlier: ", "magenta"), (f"{id[:8]} ", "yellow"), one_line(headline, 200), indent=2)

"""`ctx blame`."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.clock import local_date, to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.text import count, one_line, read_text, split_lines
from ctx_ls.base.threads import meanwhile, side_by_side
from ctx_ls.cli.intents import byline, say_intent
from ctx_ls.cli.locations import caught_up, open_project, parse_target, relative_path
from ctx_ls.cli.review import review
from ctx_ls.cli.stretches import BlamedFile, Stretch, line_numbers, stretches_of
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.history.attribution.blame import Blame
from ctx_ls.project import Project
from ctx_ls.queries.labels import caveat
from ctx_ls.store.layout import CONTEXT, is_within
from ctx_ls.store.rows import Intent


class _Wanted(NamedTuple):
    path: str
    lines: Sequence[int] | None
    in_folder: bool


def blame(args: Namespace) -> None:
    if not (args.targets or args.base):
        raise CtxError("Name a file or folder, or give --base REF; see `ctx blame --help`.")
    project = open_project()
    wanted = list(_changed(project, args.base, args.targets) if args.base else _named(project, args.targets))
    with meanwhile(project.decisions.all, *(partial(project.blame.ask_git_ahead, each.path) for each in wanted[:1])):
        caught_up(project)
    files = [file for file in _blamed_files(project, wanted) if file]
    origins = [stretch.origin for file in files for stretch in file.stretches]
    intents = project.blame.intents({id for origin in origins for id in (origin.intent, *origin.earlier) if id})
    if args.json:
        print_json(
            {
                "files": list(map(_file_json, files)),
                "intents": {each.id: vars(each) for each in project.outcomes.settled(intents.values())},
            }
        )
        return
    if args.base:
        print(*review(args.base, files, intents), sep="\n")
        return
    shown = [
        file for file in files if not file.in_folder or file.decisions or any(s.origin.intent for s in file.stretches)
    ]
    for number, file in enumerate(shown):
        if number:
            say()
        _say_file(file, intents)
    if len(shown) < len(files):
        say((f"{count(len(files) - len(shown), 'file')} without a recorded prompt.", "dim"))


def _named(project: Project, targets: list[str]) -> Iterator[_Wanted]:
    for path, lines in (parse_target(project, target) for target in targets):
        folders = (project.root / each for each in (Path(path), *Path(path).parents) if each.parts)
        if nested := next((folder for folder in folders if os.path.exists(folder / ".git")), None):
            warn(f"{nested} is a repository of its own; for its prompts, run ctx there.")
        if (project.root / path).is_dir() and lines is None:
            yield from (_Wanted(file, None, True) for file in project.tree.files(path))
        else:
            yield _Wanted(path, lines, False)


def _changed(project: Project, base: str, targets: list[str]) -> Iterator[_Wanted]:
    """The lines added since this branch left `base`, committed or not."""
    fork = project.git.fork_point(base)
    folders = [relative_path(project, target) for target in targets] or ["."]
    added = project.git.lines_added_since(fork)
    for path in sorted({*added, *project.tree.kept(project.git.untracked())}):
        if is_within(path, folders) and not path.startswith(f"{CONTEXT}/"):
            yield _Wanted(path, [number - 1 for number in added[path]] if path in added else None, True)


def _blamed_files(project: Project, wanted: list[_Wanted]) -> list[BlamedFile | None]:
    blamed = partial(_blamed_file, project, project.blame)
    if len(wanted) == 1:
        return [blamed(wanted[0])]
    with progress("Blaming") as report:
        return side_by_side(blamed, wanted, report)


def _blamed_file(project: Project, history: Blame, wanted: _Wanted) -> BlamedFile | None:
    path, lines, in_folder = wanted
    try:
        text = read_text(project.layout.inside(path), path)
    except CtxError:
        if in_folder:
            return None
        raise
    origins = history.origins(path, text, all_commits=True)
    stretches = list(stretches_of(origins, existing_lines(path, lines, len(origins))))
    return BlamedFile(path, split_lines(text), stretches, project.decisions.governing(path, text), in_folder)


def _file_json(file: BlamedFile) -> dict[str, object]:
    ranges = [
        {
            "start": stretch.start,
            "end": stretch.end,
            "intent": origin.intent,
            "evidence": origin.evidence or "commit",
            "earlier": origin.earlier,
            "commit": origin.commit
            and {
                "sha": origin.commit.sha,
                "author": origin.commit.author,
                "timestamp": to_iso(origin.commit.time),
                "subject": origin.commit.subject,
            },
        }
        for stretch in file.stretches
        if (origin := stretch.origin).intent or origin.commit
    ]
    return {"path": file.path, "ranges": ranges, "decisions": [decision.id for decision in file.decisions]}


def _say_file(file: BlamedFile, intents: dict[str, Intent]) -> None:
    """The code with a mark on each line, then what each mark stands for. A file in a folder gets only the latter."""
    say((file.path, "bold underline"), wrap=False)
    for decision in file.decisions:
        say(
            ("Decision: ", "magenta"),
            one_line(f"{decision.id} {decision.title}", 200),
            (f" {decision.path}", "dim"),
        )
    groups: dict[str, list[Stretch]] = {}
    width = len(str(len(file.lines)))
    for stretch in file.stretches:
        origin = stretch.origin
        mark = origin.intent or (origin.commit.sha if origin.commit else "")
        groups.setdefault(mark, []).append(stretch)
        for number in [] if file.in_folder else range(stretch.start, stretch.end + 1):
            label = (f"{mark[:8]:8}", "yellow" if origin.intent else "dim")
            say(
                label,
                (f" {number:{width}} │ ", "dim"),
                file.lines[number - 1].expandtabs(4)[:200],
                wrap=False,
            )
    for mark, stretches in groups.items():
        commit = stretches[0].origin.commit
        if mark in intents:
            _say_intent(intents[mark], stretches, intents)
        elif commit and not file.in_folder:
            say()
            details = one_line(f"{local_date(commit.time)} · {commit.author} · commit, no recorded prompt", 160)
            say((f"{mark[:8]} {details} · {line_numbers(stretches)}", "dim"))
            say(one_line(commit.subject, 200), indent=2)


def _say_intent(intent: Intent, stretches: list[Stretch], intents: dict[str, Intent]) -> None:
    origins = [stretch.origin for stretch in stretches]
    notes = {caveat(intent, origin.evidence) for origin in origins}
    inferred = f" · {note}" if len(notes) == 1 and (note := notes.pop()) and intent.agent != "manual" else ""
    say()
    say(*byline(intent), (f"{inferred} · {line_numbers(stretches)}", "dim"))
    say_intent(intent, indent=2)
    for commit in dict.fromkeys(origin.commit for origin in origins if origin.commit):
        say(("Commit: ", "magenta"), one_line(f"{commit.sha[:7]} {commit.subject}", 200), indent=2)
    for id in dict.fromkeys(id for origin in origins for id in origin.earlier if id in intents):
        say(("Earlier: ", "magenta"), (f"{id[:8]} ", "yellow"), one_line(intents[id].headline, 200), indent=2)

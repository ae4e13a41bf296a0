"""`ctx blame`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby

from ctx_ls.cli.intents import byline, say_intent
from ctx_ls.cli.place import existing_lines, open_history, parse_target
from ctx_ls.cli.terminal import print_json, progress, say
from ctx_ls.clock import local_date, to_iso
from ctx_ls.history.blame import Origin
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.problems import CtxError
from ctx_ls.project import Project
from ctx_ls.store.index import Intent
from ctx_ls.text import count, one_line, read_text, split_lines


@dataclass
class Stretch:
    """Consecutive lines with one origin, counted from 1."""

    start: int
    end: int
    origin: Origin


@dataclass
class BlamedFile:
    path: str
    lines: list[str]
    stretches: list[Stretch]
    decisions: list[Decision]
    in_folder: bool


def blame(args: Namespace) -> None:
    project = open_history()
    files = list(_blamed_files(project, args.targets))
    origins = [stretch.origin for file in files for stretch in file.stretches]
    intents = project.index.intents({id for origin in origins for id in (origin.intent, *origin.earlier) if id})
    if args.json:
        print_json(
            {
                "files": list(map(_file_json, files)),
                "intents": {id: asdict(each) for id, each in intents.items()},
            }
        )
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


def _blamed_files(project: Project, targets: list[str]) -> Iterator[BlamedFile]:
    wanted: list[tuple[str, range | None, bool]] = []
    for path, lines in (parse_target(project, target) for target in targets):
        if (project.root / path).is_dir() and lines is None:
            wanted += [(file, None, True) for file in project.tree.files(path)]
        else:
            wanted.append((path, lines, False))
    with progress("Blaming") as report:
        for done, (path, lines, in_folder) in enumerate(wanted):
            report(done, len(wanted))
            try:
                text = read_text(project.layout.inside(path), path)
            except CtxError:
                if in_folder:
                    continue
                raise
            origins = project.blame.origins(path, text, all_commits=True)
            stretches = list(_stretches(origins, existing_lines(path, lines, len(origins))))
            yield BlamedFile(path, split_lines(text), stretches, project.decisions.governing(path), in_folder)


def _stretches(origins: list[Origin], lines: range) -> Iterator[Stretch]:
    for origin, group in groupby(lines, key=origins.__getitem__):
        numbers = list(group)
        yield Stretch(numbers[0] + 1, numbers[-1] + 1, origin)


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
            say((f"{mark[:8]} {details} · {_numbers(stretches)}", "dim"))
            say(one_line(commit.subject, 200), indent=2)


def _say_intent(intent: Intent, stretches: list[Stretch], intents: dict[str, Intent]) -> None:
    origins = [stretch.origin for stretch in stretches]
    inferred = " · inferred from a shell command" if all(origin.evidence == "inferred" for origin in origins) else ""
    say()
    say(*byline(intent), (f"{inferred} · {_numbers(stretches)}", "dim"))
    say_intent(intent, indent=2)
    for commit in dict.fromkeys(origin.commit for origin in origins if origin.commit):
        say(("Commit: ", "magenta"), one_line(f"{commit.sha[:7]} {commit.subject}", 200), indent=2)
    for id in dict.fromkeys(id for origin in origins for id in origin.earlier if id in intents):
        say(("Earlier: ", "magenta"), (f"{id[:8]} ", "yellow"), one_line(intents[id].headline, 200), indent=2)


def _numbers(stretches: list[Stretch]) -> str:
    spans: list[list[int]] = []
    for stretch in stretches:
        if spans and spans[-1][1] + 1 == stretch.start:
            spans[-1][1] = stretch.end
        else:
            spans.append([stretch.start, stretch.end])
    listed = ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in spans)
    return one_line(f"line {listed}" if listed.isdigit() else f"lines {listed}", 80)

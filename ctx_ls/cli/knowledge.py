"""`ctx scan`, `ctx decisions`, `ctx add decision` and `ctx pack`."""

import sys
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, decode, one_line, read_limited
from ctx_ls.briefing.lock.sections import current_facts
from ctx_ls.briefing.overview import profile_of, summary_lines
from ctx_ls.cli.locations import glob_from_root, open_history, open_project, relative_path, require_store
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.knowledge.decisions.health import gone_files, namesakes, outdated_citations, present
from ctx_ls.knowledge.decisions.record import stem_of
from ctx_ls.knowledge.scan.kinds import kind_of
from ctx_ls.project import Project
from ctx_ls.store.layout import is_within

_MAX_DEFINERS = 3


def scan(args: Namespace) -> None:
    project = open_project()
    with progress("Scanning") as report:
        profile = profile_of(project, report)
    places = [relative_path(project, path) for path in args.paths] or ["."]
    files = [each for each in profile.files if is_within(each.path, places)]
    todos = [
        {"path": path, **todo._asdict()}
        for path, found in project.scan.todos().items()
        if is_within(path, places)
        for todo in found
    ]
    facts = current_facts(project, profile)
    if args.json:
        packages = [asdict(each) | {"scripts": profile.scripts(each.folder)} for each in profile.packages]
        listed = [each._asdict() | {"symbols": _symbols(project, each.path)} for each in files]
        print_json(facts | {"packages": packages, "files": listed, "todos": todos})
        return
    for number, line in enumerate(summary_lines(facts, escape=one_line) if not args.paths else []):
        say((line, "" if number else "bold"))
    for each in files if args.paths else []:
        say(
            (each.path, "cyan"),
            " ",
            one_line(", ".join(symbol["name"] for symbol in _symbols(project, each.path)), 400),
        )
    for todo in todos if args.paths else []:
        say((f"{todo['path']}:{todo['line']} ", "cyan"), (f"{todo['tag']} ", "yellow"), str(todo["text"]))
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in Counter(each.kind for each in files).most_common())
    say((f"{count(len(files), 'file')} ({kinds or 'none'}), {count(len(todos), 'note')} such as TODO.", "dim"))


def _symbols(project: Project, path: str) -> list[dict[str, Any]]:
    return [
        {"name": each.name, "kind": each.kind, "line": each.line + 1, "end_line": each.last + 1}
        for each in project.scan.symbols(path)
    ]


def decisions(args: Namespace) -> None:
    project = open_project()
    found = project.decisions.search(" ".join(args.query)) if args.query else project.decisions.all()
    if args.file:
        paths = [relative_path(project, path, must_exist=False) for path in args.file]
        governing = [each for path in paths for each in project.decisions.governing(path, project.scan.text(path))]
        found = [each for each in found if each in governing]
    files = project.tree.files() if found else []
    problems = _problems(project, found, files)
    if args.json:
        if any(each.symbols for each in found):
            project.scan.refresh()
        print_json({"decisions": [_decision_json(project, each, files) for each in found], "problems": problems})
        return
    for each in found:
        relation = " by" if "superseded" in (each.status or "") else "; see"
        newer = f"{relation} {', '.join(each.superseded_by)}" if each.superseded_by else ""
        notes = [each.status and each.status + newer, each.is_inferred and "inferred", each.date, each.path]
        # An id that is only the file's name would repeat the title.
        label = "" if each.id == stem_of(each.path) and len(each.id) > 20 else f"{one_line(each.id, 80)} "
        say((label, "yellow"), (one_line(each.title, 160), "dim" if each.is_retired else "bold"))
        say((one_line(" · ".join(str(note) for note in notes if note), 400), "dim"), indent=2, wrap=False)
    for problem in problems:
        say((f"{problem['path']}:{problem['line']} ", "cyan"), problem["message"])
    if not found:
        say(
            "No decision matches."
            if args.query or args.file
            else 'There are no decisions yet; `ctx add decision "TITLE"` starts one.'
        )


def _decision_json(project: Project, decision: Decision, files: list[str]) -> dict[str, Any]:
    definers = [found for name in decision.symbols if len(found := project.scan.definers(name)) <= _MAX_DEFINERS]
    named = decision.files if decision.lists_files else present(decision, files)
    return {name: getattr(decision, name) for name in ("id", "title", "status", "date", "path", "triggers")} | {
        "files": list(dict.fromkeys([*named, *(path for found in definers for path in found)])),
        "supersedes": decision.supersedes,
        "superseded_by": decision.superseded_by,
        "inferred": decision.is_inferred,
    }


def _problems(project: Project, found: list[Decision], files: list[str]) -> list[dict[str, Any]]:
    problems = [
        {
            "path": each.path,
            "line": 1,
            "code": "decision-files-gone",
            "message": f"No file is left of {', '.join(gone)}",
        }
        for each in found
        if (gone := gone_files(each, files, project.git))
    ]
    problems += [
        {"path": each.path, "line": 1, "code": "duplicate-decision", "message": f"{other.path} is {other.id} too"}
        for each, other in namesakes(found)
    ]
    if any(each.is_retired for each in found):
        citing = project.git.grep(["adr[-_ :]?#?[0-9]"], "--ignore-case") if project.git.dirs else files
        problems += [
            {"path": path, "line": line + 1, "code": "superseded-decision", "message": message}
            for path in project.tree.kept(citing)
            if kind_of(path) != "docs"
            for line, _, _, message in outdated_citations(project.decisions, path, project.scan.text(path))
        ]
    return problems


def add_decision(args: Namespace) -> None:
    from ctx_ls.briefing.lock.writing import write_index
    from ctx_ls.knowledge.add_decision import Draft, add_decision

    project = require_store(open_project())
    if unknown := [id for id in args.supersedes if not project.decisions.named(id)]:
        raise CtxError(f"There is no decision {unknown[0]} to supersede; `ctx decisions` lists them.")
    draft = Draft(
        " ".join(args.title),
        args.context,
        args.decision,
        "",
        [glob_from_root(project, each) for each in args.file],
        args.trigger,
        args.status,
        supersedes=args.supersedes,
    )
    added = add_decision(project.layout, project.decisions, draft)
    written: list[str] = []
    with suppress(CtxError):  # reading the decisions has reported it
        written = write_index(project)
    if args.json:
        print_json(_decision_json(project, added, []))
    else:
        waiting = " It binds once its status is `accepted`." * (not added.binds)
        say(("Added ", "green"), f"{added.id} as {added.path}.{waiting}", wrap=False)
        for path in written:
            say(("Wrote ", "green"), f"{path}.", wrap=False)


def pack(args: Namespace) -> None:
    from ctx_ls.briefing.pack import packing

    task = decode(read_limited(sys.stdin.buffer, "The task")) if args.task == ["-"] else " ".join(args.task)
    with progress("Scanning") as report:
        packed = packing.pack(open_history(), task, args.preset, args.max_tokens, report)
    used = packed.as_json()
    if left := packed.omitted.get("constraints"):
        warn(f"{count(left, 'constraint')} did not fit; give more with --max-tokens.")
    if args.json:
        print_json(used)
        return
    print(packed.text)
    sections = ", ".join(f"{each['name']} {each['tokens']:,}" for each in used["sections"])
    warn(f"At most {used['tokens']:,} of {packed.budget:,} tokens: {sections or 'nothing fits'}.")

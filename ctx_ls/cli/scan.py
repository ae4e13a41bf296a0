"""`ctx scan` shows the project's stack, parts, symbols and TODOs."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict
from typing import Any

from ctx_ls.base.text import count, one_line
from ctx_ls.briefing.wording import summary_lines
from ctx_ls.cli.arguments import command, paths
from ctx_ls.cli.locations import open_project, relative_paths
from ctx_ls.cli.terminal import print_json, progress, say
from ctx_ls.knowledge.scan.profile import profile_of
from ctx_ls.project import Project
from ctx_ls.store.layout import is_within


@command(paths("list the symbols and TODOs of these files or folders"), examples=("", "src/pay", "--json"))
def scan(args: Namespace) -> None:
    project = open_project()
    with progress("Scanning") as report:
        profile = profile_of(project.scan, project.notice, report)
    targets = relative_paths(project, args.paths)
    files = [each for each in profile.files if is_within(each.path, targets)]
    todos = [
        {"path": path, **todo._asdict()}
        for path, found in project.scan.todos().items()
        if is_within(path, targets)
        for todo in found
    ]
    facts = project.context_lock.current_facts(profile)
    if args.json:
        packages = [asdict(each) | {"scripts": profile.scripts(each.folder)} for each in profile.packages]
        listed = [each._asdict() | {"symbols": _symbols(project, each.path)} for each in files]
        print_json(facts | {"packages": packages, "files": listed, "todos": todos})
        return
    if args.paths:
        for each in files:
            names = ", ".join(symbol["name"] for symbol in _symbols(project, each.path))
            say((each.path, "cyan"), " ", one_line(names, 400))
        for todo in todos:
            say((f"{todo['path']}:{todo['line']} ", "cyan"), (f"{todo['tag']} ", "yellow"), str(todo["text"]))
    else:
        for number, line in enumerate(summary_lines(facts, escape=one_line)):
            say((line, "" if number else "bold"))
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in Counter(each.kind for each in files).most_common())
    say((f"{count(len(files), 'file')} ({kinds or 'none'}), {count(len(todos), 'note')} such as TODO.", "dim"))


def _symbols(project: Project, path: str) -> list[dict[str, Any]]:
    return [
        {"name": each.name, "kind": each.kind, "line": each.line + 1, "end_line": each.last + 1}
        for each in project.scan.symbols(path)
    ]

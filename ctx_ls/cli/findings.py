"""`ctx check` and `ctx findings`."""

from argparse import Namespace
from collections import Counter

from ctx_ls.cli.place import open_project, relative_path
from ctx_ls.cli.terminal import print_json, progress, say, warn
from ctx_ls.findings.model import TIERS, Finding
from ctx_ls.problems import CtxError
from ctx_ls.project import Project
from ctx_ls.settings import Mode
from ctx_ls.store.configuration import Preferences
from ctx_ls.text import NotText, count, one_line, read_text

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "style": "blue"}
_BACKGROUND_SHOWN = 20


def personal_mode(project: Project) -> Mode:
    return Preferences(project.notice).current().mode


def check(args: Namespace) -> int:
    project = open_project()
    if project.layout.git_dirs is None:
        warn(project.layout.without_git)
    targets = [relative_path(project, path) for path in args.paths] or ["."]
    files = {file for target in targets for file in _files_to_check(project, target)}
    disk = project.findings.disk
    with progress("Checking") as report:
        complete = disk.check([*files, *disk.stale()], report, force=True)
    found = [finding for finding in _current(project)[0] if finding.file in files]
    _show(found, [], args)
    if any(finding.blocking for finding in found):
        return 1
    if not complete:
        raise CtxError("Not every check could run, so this result is incomplete; mend the cause above.")
    return 0


def _files_to_check(project: Project, target: str) -> list[str]:
    if (project.root / target).is_dir():
        return project.tree.files(target)
    try:
        if not project.findings.inspector.checks(target, read_text(project.root / target, target)):
            warn(f"Skipped {target}: no checker is on for it.")
    except NotText as error:
        project.notice(str(error))
    return [target]


def findings(args: Namespace) -> None:
    project = open_project()
    if not project.layout.initialised:
        warn("This repository has no store yet; run `ctx init`, or `ctx check` for a single look.")
    targets = [relative_path(project, path, must_exist=False) for path in args.paths] or ["."]
    disk = project.findings.disk
    # A finding is never served at a place that its file has left. Without a store to read, the changed files stand in.
    in_progress = [] if project.layout.writable or not project.layout.initialised else project.git.status().changed
    disk.check([*disk.stale(), *project.tree.kept(in_progress)])
    found, unsaved_files = _current(project)
    wanted = [
        finding
        for finding in found
        if args.tier in (None, finding.tier)
        and any(target in (".", finding.file) or finding.file.startswith(f"{target}/") for target in targets)
    ]
    _show(wanted, unsaved_files, args)


def _current(project: Project) -> tuple[list[Finding], list[str]]:
    board, mode = project.findings.board, personal_mode(project)
    board.post(mode)
    picture = board.picture(mode)
    return picture.findings, picture.unsaved_files


def _show(found: list[Finding], unsaved_files: list[str], args: Namespace) -> None:
    if args.json:
        print_json({"findings": [finding.model_dump() for finding in found], "unsaved_files": unsaved_files})
        return
    for tier in TIERS:
        own = [finding for finding in found if finding.tier == tier]
        shown = own if tier != "background" or args.all else own[:_BACKGROUND_SHOWN]
        if own:
            say((tier.capitalize(), "bold"), (f" ({len(own):,})", "dim"))
        for finding in shown:
            notes = [note for note, applies in _notes(finding).items() if applies]
            say(
                (f"{one_line(finding.file, 400)}:{finding.line}:{finding.column} ", "cyan"),
                (f"{finding.severity} ", _COLOURS[finding.severity]),
                one_line(finding.message, 300),
                (f" [{', '.join([finding.code, *notes])}]", "dim"),
                indent=2,
                wrap=False,
            )
        if len(shown) < len(own):
            say((f"and {len(own) - len(shown):,} more; --all lists them", "dim"), indent=2)
    totals = Counter(note for finding in found for note, applies in _notes(finding).items() if applies)
    details = "".join(f", {number:,} {note}" for note, number in totals.items())
    say(f"{count(len(found), 'finding')}{details}." if found else ("No findings.", "green"))
    if unsaved_files:
        say(
            ("Unsaved in an editor, so the buffer may differ: ", "yellow"),
            one_line(", ".join(unsaved_files), 400),
        )


def _notes(finding: Finding) -> dict[str, bool]:
    return {"blocking": finding.blocking, "new": finding.is_new, "fixable": finding.auto_fixable}

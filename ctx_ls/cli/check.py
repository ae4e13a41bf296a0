"""`ctx check` runs the checkers and prints their findings; `ctx trust` lets it run the repository's tools."""

from argparse import Namespace
from itertools import takewhile
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.cli.arguments import argument, command, flag, one_of, paths, yes
from ctx_ls.cli.findings_output import DETAIL_ARGUMENTS, print_annotations, print_findings
from ctx_ls.cli.locations import open_project, relative_paths
from ctx_ls.cli.terminal import ignoring_broken_pipe, print_json, progress, say, warn
from ctx_ls.findings.formats import sarif
from ctx_ls.findings.model import Finding
from ctx_ls.findings.ranking.summary import deferred, summary
from ctx_ls.project import Project
from ctx_ls.queries.findings import FindingFilter
from ctx_ls.store.layout import CONSTRAINTS_FILE


@command(
    paths("files or folders (default: the whole repository)"),
    one_of(
        flag("--staged", "only what the staged change adds"),
        argument("--base", metavar="REF", help="only what was added since this branch left REF"),
    ),
    argument("--format", choices=["text", "json", "sarif", "github"], default="text", help="the output's form"),
    *DETAIL_ARGUMENTS,
    examples=("", "src/cart.py --json", "--staged", "--base origin/main --format github"),
)
def check(args: Namespace) -> int:
    project = open_project()
    is_change = args.staged or args.base is not None
    _refuse_damaged_repository(project)
    project.git.allow_fetching(trusted=bool(project.trust))
    if project.layout.git_dirs is None and is_change:
        raise CtxError(f"{project.root} is not a git repository, so it has no change to check; leave the option out.")
    if project.layout.git_dirs is None:
        warn(project.layout.without_git)
    targets = relative_paths(project, args.paths, must_exist=not is_change)
    if is_change:
        start, *forks = ["HEAD"] if args.staged else project.git.fork_points(args.base)
        since = project.findings_since(start, staged=args.staged, forks=forks)
        found, complete, not_run = project.finding_queries.check_change(since, targets, progress, staged=args.staged)
    else:
        found, complete, not_run = project.finding_queries.check_files(targets, progress)
    with ignoring_broken_pipe():
        _show(project, found, not_run, complete, args)
    project.findings.publisher.write_agent_files()
    blockers = [finding for finding in found if finding.blocking]
    # A rule that cannot run may itself be among the blockers, and then needs no other report.
    if not complete and not any(finding.file == CONSTRAINTS_FILE for finding in blockers):
        raise CtxError("Not every check could run, so this result is incomplete; fix the cause above.")
    return 1 if blockers else 0


def _refuse_damaged_repository(project: Project) -> None:
    """It would otherwise pass for a plain folder, or for a part of the repository above it."""
    here, dirs = Path.cwd().resolve(), project.layout.git_dirs
    for folder in takewhile(lambda each: not dirs or each != dirs.top, (here, *here.parents)):
        if (marker := folder / ".git").is_file() or (marker / "objects").is_dir():
            raise CtxError(f"{marker} is damaged, or leads to a missing folder; repair it, or clone again.")


def _show(project: Project, found: list[Finding], not_run: list[str], complete: bool, args: Namespace) -> None:
    form = "json" if args.json else args.format
    if form == "json":
        unsaved = project.finding_queries.unsaved_files()
        listed = [finding.model_dump() for finding in found]
        print_json({"findings": listed, "unsaved_files": unsaved, "complete": complete, "untrusted": not_run})
    elif form == "sarif":
        print_json(sarif.write(found, project.git.prefix, complete=complete))
    elif form == "github":
        print_annotations(found, project.git.prefix)
    else:
        if found or (complete and not not_run):
            shown = print_findings(found, args.level, everything=args.all)
            project.findings.table.disclose([finding.id for finding in shown], args.level)
        else:
            say("Nothing found by the checkers that ran.")
        if args.staged:
            _say_deferred(project, {finding.id for finding in found})


def _say_deferred(project: Project, listed: set[str]) -> None:
    stored = project.finding_queries.for_person(FindingFilter())
    if held := [each for each in deferred(stored) if each.id not in listed]:
        say(("Also deferred: ", "magenta"), one_line(summary(held), 400), ".")


@command(flag("--revoke", "stop that again"), yes(), examples=("", "--revoke"), json=False)
def trust(args: Namespace) -> None:
    project = open_project()
    if args.revoke:
        project.trust.revoke()
        say(f"The tools of {project.root} no longer run.")
        return
    project.trust.grant()
    names = project.findings.slow.names_wanted(project.tree.files())
    found = f" Now: {', '.join(names)}." if names else ""
    say(("Trusted ", "green"), f"{project.root}: ctx-ls may run its tools and the commands in its settings.{found}")

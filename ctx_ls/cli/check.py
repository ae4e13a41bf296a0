"""`ctx check`."""

from argparse import Namespace
from dataclasses import replace

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import NotText, is_unicode, one_line, read_text
from ctx_ls.cli.findings_output import disclose, print_annotations
from ctx_ls.cli.locations import open_project, relative_path
from ctx_ls.cli.terminal import print_json, progress, say, warn, while_read
from ctx_ls.findings.change_check import check_change
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.formats import sarif
from ctx_ls.findings.model import Finding, Observed
from ctx_ls.findings.ranking.scoring import ranked
from ctx_ls.findings.ranking.summary import deferred, summary
from ctx_ls.project import Project
from ctx_ls.store.layout import is_within


def check(args: Namespace) -> int:
    project = open_project()
    is_change = args.staged or args.base is not None
    if project.layout.git_dirs is None:
        if is_change:
            raise CtxError(
                f"{project.root} is not a git repository, so it has no change to check; leave the option out."
            )
        warn(project.layout.without_git)
    targets = [relative_path(project, path, must_exist=not is_change) for path in args.paths] or ["."]
    observed, files, complete = _check_change(project, targets, args) if is_change else _check_files(project, targets)
    service = project.findings
    situation = service.publisher.situation(project.editors.states())
    if is_change:
        situation = replace(situation, editing=frozenset(files), phase="pre_commit")
    # A personal dismissal does not get a blocker past the gate that CI will apply.
    kept = [each for each in observed if each.blocking or not situation.adjustments.hides(each)]
    found = ranked(kept, situation, service.table.levels())
    not_run = [] if project.trust else service.slow.names_wanted(files)
    with while_read():
        _show(project, found, not_run, complete, args)
    service.publisher.post()
    if any(finding.blocking for finding in found):
        return 1
    if not complete:
        raise CtxError("Not every check could run, so this result is incomplete; mend the cause above.")
    return 0


def _check_change(project: Project, targets: list[str], args: Namespace) -> tuple[list[Observed], list[str], bool]:
    service = project.findings_since("HEAD" if args.staged else project.git.fork_point(args.base), staged=args.staged)
    with progress("Checking") as report:
        return check_change(service, project.git, targets, project.notice, report, staged=args.staged)


def _check_files(project: Project, targets: list[str]) -> tuple[list[Observed], list[str], bool]:
    service = project.findings
    files = {file for target in targets for file in _files_in(project, target)}
    files.update(path for path in OWN_FILES if is_within(path, targets))
    files.update(
        path for path in project.git.status().changed if is_within(path, targets) and not (project.root / path).exists()
    )
    with progress("Checking") as report:
        complete = service.disk.check([*files, *service.disk.stale()], report, force=True)
    service.slow.prune()
    for job in service.slow.jobs(files):
        with progress(f"Running {job.checker.name}"):
            complete &= service.slow.store(job)
    # A test that this file broke is this file's business.
    found = [
        each
        for each in service.table.findings()
        if is_within(each.file, targets) or (each.agent == "pytest" and each.is_new)
    ]
    return found, sorted(files), complete


def _files_in(project: Project, target: str) -> list[str]:
    if (project.root / target).is_dir():
        return project.tree.files(target)
    try:
        read_text(project.root / target, target)
    except NotText as error:
        project.notice(str(error))
    if not project.findings.inspector.may_check(target):
        reason = (
            "it is excluded, generated, or a sensitive path" if is_unicode(target) else "its name is not valid UTF-8"
        )
        warn(f"Skipped {target}: {reason}.")
    return [target]


def _show(project: Project, found: list[Finding], not_run: list[str], complete: bool, args: Namespace) -> None:
    form = "json" if args.json else args.format
    if form == "json":
        unsaved = project.findings.publisher.snapshot().unsaved_files
        listed = [finding.model_dump() for finding in found]
        print_json({"findings": listed, "unsaved_files": unsaved, "complete": complete, "untrusted": not_run})
    elif form == "sarif":
        print_json(sarif.write(found, complete=complete))
    elif form == "github":
        print_annotations(found, project.git.prefix)
    else:
        if found or (complete and not not_run):
            shown = disclose(found, args.level, everything=args.all)
            project.findings.table.disclose([finding.id for finding in shown], args.level)
        else:
            say("Nothing found by the checkers that ran.")
        if args.staged:
            _say_deferred(project, {finding.id for finding in found})


def _say_deferred(project: Project, listed: set[str]) -> None:
    service = project.findings
    service.disk.check(service.disk.stale())
    if held := [each for each in deferred(service.publisher.snapshot().findings) if each.id not in listed]:
        say(("Also deferred: ", "magenta"), one_line(summary(held), 400), ".")

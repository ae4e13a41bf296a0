"""Checks the files of a change against the commit that it starts from, for CI or a commit hook."""

from collections.abc import Collection

from ctx_ls.base.errors import Notices
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import NotText, require_text
from ctx_ls.findings.model import Observed
from ctx_ls.findings.service import FindingsService
from ctx_ls.git import INDEX, Git
from ctx_ls.store.layout import is_within
from ctx_ls.store.tree import Tree, saved_text


def check_change(
    service: FindingsService, git: Git, within: Collection[str], notice: Notices, report: Advance, *, staged: bool
) -> tuple[list[Observed], list[str], bool]:
    """Returns the new findings, the files, and whether every checker ran. `service` is built for the base commit."""
    changed = git.changed_since(service.revision, staged=staged)
    untracked = [] if staged else Tree(git).kept(git.untracked())
    inspector = service.inspector
    paths = [path for path in sorted({*changed, *untracked}) if is_within(path, within) and inspector.may_check(path)]
    for path in filter(inspector.is_sensitive, sorted(changed)):
        if is_within(path, within) and (git.root / path).exists():
            notice(f"{path} is a sensitive path, so it is not checked. Make sure that it belongs in a commit.")
    findings, complete = [], True
    for done, path in enumerate(paths):
        report(done, len(paths))
        text = _staged_text(git, path) if staged else saved_text(service.context.layout, path)
        inspection = inspector.inspect_unreadable(path) if text is None else inspector.inspect(path, text)
        findings += inspection.findings
        complete &= inspection.complete
    unstaged = git.partly_staged() & {*paths} if staged else set()
    for job in service.slow.jobs(paths):
        outcome = service.slow.observe(job, remember=False)
        complete &= outcome is not None
        findings += [each for each in outcome.findings if each.file not in unstaged] if outcome else []
        if mixed := sorted(unstaged.intersection(job.paths)):
            notice(f"{job.checker.name} reads the working copy, so it skips {mixed[0]}, which is only partly staged.")
    return [finding for finding in findings if finding.is_new], paths, complete


def _staged_text(git: Git, path: str) -> str | None:
    text = git.show(path, INDEX)
    try:
        return None if text is None else require_text(path, text)
    except NotText:
        return None

"""Checks the files of a change against the commits that it starts from, for CI or a commit hook."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import Advance
from ctx_ls.base.text import require_text
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.slow_checks import SlowCheck
from ctx_ls.findings.service import FindingsService
from ctx_ls.git import INDEX, Git, GitError, IndexEntry
from ctx_ls.store.layout import is_within
from ctx_ls.store.tree import Tree, file_text


def check_change(
    service: FindingsService, git: Git, within: Collection[str], notice: Notices, report: Advance, *, staged: bool
) -> tuple[list[Observed], list[str], bool]:
    """Returns the new findings, the files, and whether all was checked. `service` is built for the base commit."""
    changed = git.changed_since(service.revision, staged=staged)
    untracked = [] if staged else Tree(git).kept(git.untracked())
    touched = [path for path in sorted({*changed, *untracked}) if is_within(path, within)]
    for target in (each for each in within if not os.path.lexists(git.root / each)):
        if not (any(is_within(path, [target]) for path in touched) or git.tracked(target)):
            raise CtxError(f"{target} does not exist; give a path from the current folder.")
    # In a merge, a file that is the same as on the other branch is that branch's doing.
    others = [service.since(commit) for commit in service.other_starts()]
    differing = ({*git.changed_since(each.revision, staged=staged), *untracked} for each in others)
    own = set(touched).intersection(*differing)
    inspector = service.inspector
    for path in filter(inspector.is_sensitive, sorted(own.intersection(changed))):
        if (git.root / path).exists():
            notice(f"{path} is a sensitive path, so it is not checked. Make sure that it belongs in a commit.")
    paths = list(filter(inspector.may_check, touched))
    entries = git.index_entries([path for path in paths if staged or not os.path.lexists(git.root / path)])
    check = _ChangeCheck(service, others, git, notice, entries, staged)
    check.complete = not service.gaps.before_check([] if staged else within)
    check.complete &= not service.gaps.in_names(sorted(own))
    findings = []
    for done, path in enumerate(paths):
        report(done, len(paths))
        findings += check.file(path) if path in own else []
    unstaged = git.partly_staged() & {*paths} if staged else set()
    for job in service.slow.jobs(paths):
        findings += check.with_tool(job, unstaged)
    return findings, paths, check.complete


@dataclass
class _ChangeCheck:
    _service: FindingsService
    _others: list[FindingsService]
    """The same service for each further commit from which the change starts."""
    _git: Git
    _notice: Notices
    _entries: dict[str, IndexEntry]
    _staged: bool
    complete: bool = True

    def file(self, path: str) -> list[Observed]:
        if self._staged and path in self._entries and self._entries[path].is_unmerged:
            self._fail(f"{path} has an unresolved conflict, so nothing is staged; resolve it and `git add` it.")
            return []
        inspector, text = self._service.inspector, self._text(path)
        inspection = inspector.inspect_unreadable(path) if text is None else inspector.inspect(path, text)
        self.complete &= inspection.complete
        new = [each for each in inspection.findings if each.is_new]
        for other in self._others:
            if new and text is not None:
                new = _without_old(new, other.inspector.inspect(path, text).findings)
        return new

    def _text(self, path: str) -> str | None:
        """Returns None for a file that is deleted, is a link, or cannot be read."""
        entry = self._entries.get(path)
        try:
            if not (self._staged or self._is_off_disk(path)):
                return file_text(self._service.context.layout, path)
            return require_text(path, self._git.show(path, INDEX) or "") if entry and entry.is_file else None
        except GitError:
            raise
        except CtxError as error:
            self.complete &= not self._service.gaps.in_file(path, error)
            return None

    def _is_off_disk(self, path: str) -> bool:
        entry = self._entries.get(path)
        return bool(entry and entry.is_skipped) and not os.path.lexists(self._git.root / path)

    def with_tool(self, job: SlowCheck, skipped: set[str]) -> list[Observed]:
        reads = f"{job.checker.name} reads the working copy, so it skips"
        if mixed := sorted(skipped.intersection(job.paths)):
            self._fail(f"{reads} {mixed[0]}, which is only partly staged; stage the rest, or `git stash --keep-index`.")
        if absent := list(filter(self._is_off_disk, job.paths)):
            self._fail(f"{reads} {absent[0]}, which is outside the sparse checkout; `git sparse-checkout add` it.")
        outcome = self._service.slow.observe(job, remember=False)
        self.complete &= outcome is not None and not self._service.gaps.in_moving(outcome.moving)
        new = [each for each in outcome.findings if each.is_new and each.file not in skipped] if outcome else []
        for other in self._others:
            if new and (there := other.slow.observe(job, remember=False)):
                new = _without_old(new, there.findings)
        return new

    def _fail(self, message: str) -> None:
        self._notice(message)
        self.complete = False


def _without_old(new: list[Observed], elsewhere: list[Observed]) -> list[Observed]:
    old = {each.id for each in elsewhere if not each.is_new}
    return [each for each in new if each.id not in old]

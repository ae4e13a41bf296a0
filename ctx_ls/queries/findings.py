"""Lists findings, ranked for a person or for an agent, and runs the checkers for `ctx check`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.progress import ShowProgress
from ctx_ls.base.text import NotText, count, is_unicode, read_text
from ctx_ls.findings.change_check import check_change
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.checkers.ruff_pins import stand_ins
from ctx_ls.findings.live_context import Editors, unsaved_in
from ctx_ls.findings.model import Finding, Observed, with_id
from ctx_ls.findings.notebooks import BROKEN_NOTEBOOK
from ctx_ls.findings.ranking.scoring import Situation, ranked
from ctx_ls.findings.service import FindingsService
from ctx_ls.git import Git
from ctx_ls.store.layout import is_within
from ctx_ls.store.tree import Tree

_MAX_CHANGED = 300
# An import often comes one edit before its use.
_HALF_DONE = ("unused_import", "unused_variable")


class FindingFilter(NamedTuple):
    paths: Sequence[str] = ()
    tier: str | None = None
    severity: str | None = None
    categories: Sequence[str] = ()
    """These are in lower case."""
    source: str | None = None
    only_new: bool = False

    def matches(self, finding: Finding) -> bool:
        return (
            is_within(finding.file, self.paths or ["."])
            and self.tier in (None, "all", finding.tier)
            and self.severity in (None, finding.severity)
            and (not self.categories or finding.category.lower() in self.categories)
            and self.source in (None, finding.agent)
            and (finding.is_new or not self.only_new)
        )


class CheckReport(NamedTuple):
    findings: list[Finding]
    complete: bool
    """False if a file, a rule or a checker was left out, so that there may be more."""
    untrusted: list[str]
    """The checkers that would run if the repository were trusted."""


@dataclass(eq=False)
class FindingQueries:
    """Answers under one version of the team's settings. A changed file is checked again before it is listed."""

    _service: FindingsService
    _editors: Editors
    _git: Git
    _tree: Tree
    _notice: Notices

    def refresh(self) -> None:
        """Rechecks the files whose findings are stale. A read-only store keeps none, so changed files stand in."""
        layout, disk = self._service.context.layout, self._service.disk
        in_progress = [] if layout.writable or not layout.initialised else self._git.status().changed
        disk.check([*disk.stale(), *self._tree.kept(in_progress)])

    def for_person(self, wanted: FindingFilter) -> list[Finding]:
        """Asking for a category raises its findings' scores."""
        if not self._service.publisher.is_on:
            return []
        self.refresh()
        return list(filter(wanted.matches, self._service.publisher.snapshot(wanted.categories).findings))

    def named(self, id: str) -> Observed:
        self.refresh()
        return with_id(self._service.table.findings(), id, "`ctx findings --level 4` shows ids")

    def for_agent(self, wanted: FindingFilter | None = None, *, refresh: bool = True) -> list[Finding]:
        """Lists the findings of the files on disk. The person's typing does not lower their scores."""
        service, wanted = self._service, wanted or FindingFilter()
        for path in wanted.paths:
            try:
                # From Python 3.14 on, `exists` would hide other causes, such as a name that is too long.
                (self._tree.root / path).stat()
            except (FileNotFoundError, NotADirectoryError):
                # A deleted file may still have findings.
                if not service.table.seen([path]):
                    raise CtxError(f"{path} does not exist; give a path from the repository's root.") from None
        if not service.publisher.is_on:
            return []
        if refresh:
            changed = self._tree.kept(self._git.status().changed if self._git.dirs else self._tree.files())
            named = filter(self._tree.holds, wanted.paths)
            service.disk.check([*named, *changed[:_MAX_CHANGED], *service.disk.stale(), *OWN_FILES])
        return list(filter(wanted.matches, service.publisher.ranked(self._situation(heed_typing=False))))

    def urgent_after_edit(self, quick: Iterable[Observed], edited: Collection[str]) -> list[Finding]:
        """Picks what an agent must hear now, from the `quick` results and the slow checkers' stored ones."""
        service = self._service
        stored = service.disk.still_true(service.table.new_of("slow", "added", "forwarded")) if edited else []
        if not (found := [each for each in (*quick, *stored) if each.is_new and each.category not in _HALF_DONE]):
            return []
        situation = replace(self._situation(heed_typing=False), editing=frozenset(edited), phase="paused")
        shown = ranked((each for each in found if not situation.adjustments.hides(each)), situation)
        return [each for each in shown if each.tier == "immediate" and not self._tree.is_ignored(each.file)]

    def _situation(self, *, heed_typing: bool = True) -> Situation:
        return self._service.publisher.situation(self._editors.states(), heed_typing=heed_typing)

    def unsaved_files(self) -> list[str]:
        return sorted(unsaved_in(self._editors.states()))

    def check_files(self, targets: list[str], progress: ShowProgress) -> CheckReport:
        """Runs every checker on these files and folders, and stores the results."""
        service = self._service
        files = {file for target in targets for file in self._files_in(target)}
        deleted = (path for path in self._git.status().changed if not (self._tree.root / path).exists())
        files.update(path for path in (*OWN_FILES, *deleted) if is_within(path, targets))
        complete = not service.gaps.before_check(targets)
        complete &= not service.gaps.in_names(sorted(files))
        self._tell_left_out(targets)
        with progress("Checking") as report:
            service.disk.check(set(service.disk.stale()) - files, report)
            complete &= service.disk.check(files, report, force=True)
        service.slow.prune()
        for job in service.slow.jobs(files):
            with progress(f"Running {job.checker.name}"):
                outcome = service.slow.store(job)
                complete &= outcome is not None and not service.gaps.in_moving(outcome.moving)
        # A test that one of these files broke belongs to the answer, wherever the test is.
        stored = service.table.findings()
        found = [each for each in stored if is_within(each.file, targets) or (each.agent == "pytest" and each.is_new)]
        return self._report(found, sorted(files), complete, self._situation())

    def check_change(
        self, since: FindingsService, targets: list[str], progress: ShowProgress, *, staged: bool
    ) -> CheckReport:
        """Reports only what a change adds. `since` was built for the commit from which the change starts."""
        with progress("Checking") as report:
            found, files, complete = check_change(since, self._git, targets, self._notice, report, staged=staged)
        situation = replace(self._situation(), editing=frozenset(files), phase="pre_commit")
        return self._report(found, files, complete, situation)

    def _report(self, found: list[Observed], files: list[str], complete: bool, situation: Situation) -> CheckReport:
        service = self._service
        for broken in (each for each in found if each.code == BROKEN_NOTEBOOK):
            self._notice(broken.message)
        # A personal dismissal does not get a blocker past the gate that CI will apply.
        kept = [each for each in found if each.blocking or not situation.adjustments.hides(each)]
        for message in stand_ins(service.context, files):
            self._notice(message)
        untrusted = [] if service.context.trust else service.slow.names_wanted(files)
        return CheckReport(ranked(kept, situation, service.table.levels()), complete, untrusted)

    def _tell_left_out(self, targets: list[str]) -> None:
        entries = self._git.index_entries(targets) if self._git.is_sparse() else {}
        if absent := sum(entry.is_skipped and is_within(path, targets) for path, entry in entries.items()):
            self._notice(f"Skipped {count(absent, 'file')} outside the sparse checkout; --base checks those too.")

    def _files_in(self, target: str) -> list[str]:
        if (self._tree.root / target).is_dir():
            return self._tree.files(target)
        try:
            read_text(self._tree.root / target, target)
        except NotText as error:
            if self._service.inspector.may_check(target) and not self._service.gaps.in_file(target, error):
                self._notice(str(error))
        if not self._service.inspector.may_check(target) and not self._service.gaps.in_names([target]):
            known = "it is excluded, generated, or a sensitive path"
            self._notice(f"Skipped {target}: {known if is_unicode(target) else 'its name is not valid UTF-8'}.")
        return [target]

"""Runs the project's own tools on saved files, and stores what they find.

The tools cannot check a commit, so their first run after it is the baseline for what is new.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from operator import or_
from pathlib import PurePosixPath
from typing import NamedTuple

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import digest, file_stamp, read_text, split_lines
from ctx_ls.findings.checkers import SLOW_CHECKERS
from ctx_ls.findings.checkers.base import CheckerContext, CheckerFailed, Reported, SlowChecker
from ctx_ls.findings.checkers.custom import Custom
from ctx_ls.findings.identity import kind_of
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.findings.running.line_tracking import line_hashes
from ctx_ls.findings.running.novelty import is_about, on_changed_lines, redefined
from ctx_ls.findings.running.statistics import Recheck, StatisticsRecorder
from ctx_ls.findings.running.table import FindingsTable, Version
from ctx_ls.git import Git
from ctx_ls.store.layout import CONTEXT, is_within
from ctx_ls.syntax.languages import language_of

_MAX_FIX_CHARACTERS = 20_000
_MAX_COMPARED = 200


class SlowCheck(NamedTuple):
    checker: SlowChecker
    unit: str
    paths: list[str]


class Outcome(NamedTuple):
    covered: list[str]
    findings: list[Observed]
    versions: dict[str, Version]
    moving: list[str]
    """The files whose findings are left out, because they changed during the run."""


@dataclass(eq=False)
class SlowChecks:
    _context: CheckerContext
    _git: Git
    _inspector: Inspector
    _table: FindingsTable
    _statistics: StatisticsRecorder
    _notice: Notices

    def __post_init__(self) -> None:
        settings = self._context.settings
        known = [kind(self._context) for kind in SLOW_CHECKERS]
        known += [Custom(self._context, tool) for tool in settings.tools]
        self._checkers = {each.name: each for each in known if each.name not in settings.disabled_checkers}
        self.fixing_names = {name for name, each in self._checkers.items() if each.fixes_buffers}

    def wanted(self, paths: Iterable[str]) -> list[SlowCheck]:
        """Returns the checks that the project is configured for, even if it is not trusted."""
        groups: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in sorted(set(paths)):
            if self._inspector.may_check(path) and not path.startswith(f"{CONTEXT}/"):
                for name, checker in self._checkers.items():
                    if unit := checker.unit(path, language_of(path)):
                        groups[name, unit].append(path)
        return [SlowCheck(self._checkers[name], unit, paths) for (name, unit), paths in groups.items()]

    def names_wanted(self, paths: Iterable[str]) -> list[str]:
        return sorted({job.checker.name for job in self.wanted(paths)})

    def jobs(self, paths: Iterable[str]) -> list[SlowCheck]:
        jobs = self.wanted(paths)
        if jobs and not self._context.trust:
            names = ", ".join(dict.fromkeys(job.checker.name for job in jobs))
            self._notice(
                f"Not running {names}: a project's own tools can run any code. To allow them, run `ctx trust`.", "trust"
            )
            return []
        return jobs

    def conditions(self, job: SlowCheck) -> str:
        stamps = [file_stamp(job.checker.root / job.unit / name) for name in job.checker.configuration_files]
        return digest(self._git.head(), stamps)

    def prune(self) -> None:
        """Forgets the findings of tools that no longer run."""
        stored = self._table.sources("slow")
        is_trusted = bool(self._context.trust)
        jobs = self.wanted(path for _, path in stored) if is_trusted else []
        running = {(job.checker.name, path) for job in jobs for path in job.paths}
        # A tool may report on files that do not trigger it.
        custom = {name for name, checker in self._checkers.items() if is_trusted and isinstance(checker, Custom)}
        if gone := [pair for pair in stored if pair not in running and pair[0] not in custom]:
            self._table.put("slow", [], {}, scopes=gone)

    def store(self, job: SlowCheck) -> Outcome | None:
        """Returns None, and keeps the earlier findings, if the tool failed."""
        if (outcome := self.observe(job, remember=True)) is None:
            return None
        name = job.checker.name
        stored = self._table.findings(forwarded=False)
        before = [each for each in stored if each.agent == name and is_within(each.file, outcome.covered)]
        self._table.put("slow", outcome.findings, outcome.versions, scopes=[(name, scope) for scope in outcome.covered])
        self._statistics.note([Recheck(before, outcome.findings, self._statistics.is_same_commit(name), is_save=False)])
        return outcome

    def observe(self, job: SlowCheck, *, remember: bool) -> Outcome | None:
        checker, started = job.checker, time.time_ns()
        try:
            covered, reports = checker.run(job.unit, job.paths)
        except CheckerFailed as failure:
            self._notice(str(failure), f"failure of {checker.name}")
            return None
        paths = [path for path in reports if reports[path] and is_within(path, covered)]
        paths = list(filter(self._inspector.may_check, paths))
        stamps = {path: stamp for path in paths if (stamp := file_stamp(checker.root / path))}
        # A file that changed during the run is left to the next run.
        texts = {path: checker.text(path) for path, stamp in stamps.items() if not started < stamp[2] <= time.time_ns()}
        ignored = self._git.ignored(stamps)
        moving = sorted(checker.existing(stamps.keys() - texts.keys() - ignored))
        texts = {path: text for path, text in texts.items() if path not in ignored}
        lines = {path: split_lines(text) for path, text in texts.items()}
        new = self._novelty(job, covered, {path: reports[path] for path in texts}, lines, remember)
        findings = []
        for path in texts:
            observed = self._inspector.observed(checker.name, path, lines[path], reports[path], new[path])
            for finding, (_, fix) in zip(observed, reports[path], strict=True):
                text = "".join(each.text for each in fix.replacements) if fix else ""
                if len(text) < _MAX_FIX_CHARACTERS and self._inspector.redacted(text) == text:
                    finding.fix = fix
                finding.is_caused = finding.is_new
            findings += observed
        versions = {path: Version(str(stamps[path]), line_hashes(texts[path])) for path in texts}
        return Outcome(covered, findings, versions, moving)

    def redefined_names(self, changed: Iterable[str]) -> set[str]:
        """Returns the names whose users a change may have broken, including the names of deleted files."""
        names: set[str] = set()
        for path in sorted(filter(language_of, changed))[:_MAX_COMPARED]:
            if (committed := self._context.committed(path)) is not None:
                with suppress(CtxError):
                    is_gone = not (self._git.root / path).exists()
                    names |= redefined(committed, "" if is_gone else read_text(self._git.root / path, path))
                    names |= {PurePosixPath(path).stem} if is_gone else set()
        return names

    def _novelty(
        self,
        job: SlowCheck,
        covered: list[str],
        reports: Mapping[str, list[Reported]],
        lines: Mapping[str, list[str]],
        remember: bool,
    ) -> dict[str, list[bool]]:
        status = self._git.status()
        changed = {path for path in status.changed if not path.startswith(f"{CONTEXT}/")}
        changed |= set() if remember else self._git.changed_since(self._context.revision, staged=False).keys()
        new = {
            path: on_changed_lines([each.problem for each in found], lines[path], self._context.committed(path))
            if path in changed or not (remember and self._git.dirs)
            else [False] * len(found)
            for path, found in reports.items()
        }
        names = self.redefined_names(changed) if reports else set()
        caused = {
            path: [job.checker.presumes_new or is_about(each.problem, lines[path], names) for each in found]
            for path, found in reports.items()
        }
        if not remember:
            return {path: list(map(or_, new[path], caused[path])) for path in reports}
        conditions = self.conditions(job)
        fresh: dict[str, Counter[str]] = {}
        for scope in covered:
            known = self._table.baseline(job.checker.name, scope, conditions) if changed else None
            allowance, old = Counter(known or {}), Counter[str]()
            for path in [scope] if scope in reports else [path for path in reports if is_within(path, [scope])]:
                # Problems on unchanged lines are matched with the baseline first.
                for index in sorted(range(len(new[path])), key=new[path].__getitem__):
                    problem = reports[path][index].problem
                    kind = digest(status.renamed_from.get(path, path), kind_of(problem))
                    if problem.category in ("formatting", "coverage"):  # Their messages are all alike.
                        new[path][index] &= problem.category == "formatting"
                    elif known is not None:
                        new[path][index] = allowance[kind] <= 0
                        allowance[kind] -= 1
                    elif changed and caused[path][index]:
                        new[path][index] = True
                    old[kind] += not new[path][index]
            fresh |= {scope: old} if known is None else {}
        self._table.keep_baselines(job.checker.name, conditions, fresh)
        return new

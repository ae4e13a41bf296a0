"""Runs the checkers on a text, and compares what they find with the same file at HEAD."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from ctx_ls.clock import to_iso
from ctx_ls.findings.checkers import CHECKERS
from ctx_ls.findings.checkers.base import Checker, CheckerFailed, Reported
from ctx_ls.findings.model import Fix, Observed, Problem
from ctx_ls.findings.novelty import are_new, identify
from ctx_ls.git import Git
from ctx_ls.globs import glob_matcher
from ctx_ls.privacy import Policy
from ctx_ls.problems import Notices
from ctx_ls.settings import FindingsSettings
from ctx_ls.syntax.languages import language_of
from ctx_ls.text import digest, file_stamp, split_lines


@dataclass
class Inspection:
    findings: dict[str, list[Observed]] = field(default_factory=dict)
    """By checker. One that failed is absent."""
    fixes: dict[str, Fix] = field(default_factory=dict)
    """By finding id. They hold code, so they are never stored."""
    complete: bool = True

    def all(self) -> list[Observed]:
        return [finding for findings in self.findings.values() for finding in findings]


class Inspector:
    def __init__(self, git: Git, settings: FindingsSettings, policy: Policy, notice: Notices) -> None:
        self._git = git
        self._policy = policy
        self._notice = notice
        self._checkers = [checker for checker in CHECKERS if checker.name not in settings.disabled_checkers]
        self._is_excluded = glob_matcher(settings.exclude)
        self._redacted = lru_cache(4096)(policy.redact)
        self._baseline = lru_cache(64)(self._check_head)
        self._renames = lru_cache(1)(lambda stamp: git.status().renamed_from)

    def may_check(self, path: str) -> bool:
        """Judged by the name alone; a file without an extension may turn out to be a script."""
        known = language_of(path) is not None or not PurePosixPath(path).suffix
        return known and not self._is_excluded(path) and not self._policy.is_sensitive(path)

    def checks(self, path: str, text: str) -> bool:
        return bool(self._checkers_for(path, text))

    def _checkers_for(self, path: str, text: str) -> list[Checker]:
        language = language_of(path, text) if self.may_check(path) else None
        return [checker for kind in self._checkers if (checker := kind(self._git.root)).handles(language)]

    def conditions(self, path: str) -> str:
        """Differs when the same text might get other findings: after a commit, or a change of configuration."""
        names = [name for checker in self._checkers for name in checker.configuration_files]
        stamps = [
            file_stamp(self._git.root / folder / name) for folder in PurePosixPath(path).parents for name in names
        ]
        return digest(self._git.head(), stamps, [checker.name for checker in self._checkers])

    def inspect(self, path: str, text: str) -> Inspection:
        return self._inspect({path: text}, lambda checker, texts: {path: checker.check(path, text)}, lambda _: False)[
            path
        ]

    def inspect_saved(self, texts: Mapping[str, str], is_as_committed: Callable[[str], bool]) -> dict[str, Inspection]:
        return self._inspect(texts, lambda checker, texts: checker.check_saved(texts), is_as_committed)

    def _inspect(
        self,
        texts: Mapping[str, str],
        run: Callable[[Checker, Mapping[str, str]], Mapping[str, list[Reported]]],
        is_as_committed: Callable[[str], bool],
    ) -> dict[str, Inspection]:
        inspections = {path: Inspection() for path in texts}
        shares: dict[type[Checker], dict[str, str]] = {}
        for path, text in texts.items():
            for checker in self._checkers_for(path, text):
                shares.setdefault(type(checker), {})[path] = text
        for kind, share in shares.items():
            checker = kind(self._git.root)
            try:
                for path, reports in run(checker, share).items():
                    self._observe(checker, path, texts[path], reports, is_as_committed(path), inspections[path])
                trouble = checker.degraded
            except CheckerFailed as failure:
                trouble = str(failure)
            if trouble:
                self._notice(trouble)
                for path in share:
                    inspections[path].complete = False
        return inspections

    def _observe(
        self,
        checker: Checker,
        path: str,
        text: str,
        reports: list[Reported],
        as_committed: bool,
        into: Inspection,
    ) -> None:
        problems, lines = [report.problem for report in reports], split_lines(text)
        new = [False] * len(problems)
        if problems and not as_committed:
            new = are_new(problems, lines, *self._baseline(type(checker), path, self.conditions(path)))
        now, found = to_iso(time.time()), []
        for (problem, fix), id, is_new in zip(reports, identify(checker.name, path, problems, lines), new, strict=True):
            # Messages quote the code.
            words: dict[str, Any] = {"message": self._redacted(problem.message)}
            if problem.suggestion:
                words["suggestion"] = self._redacted(problem.suggestion)
            found.append(
                Observed(
                    **vars(problem) | words,
                    id=id,
                    agent=checker.name,
                    file=path,
                    timestamp=now,
                    is_new=is_new,
                )
            )
            if fix:
                into.fixes[id] = fix
        into.findings[checker.name] = found

    def _check_head(self, kind: type[Checker], path: str, conditions: str) -> tuple[list[Problem], list[str]]:
        text = self._git.show(path)
        if text is None and (former := self._renames(self._git.stamp()).get(path)):
            text = self._git.show(former)
        if text is None:
            return [], []
        return [report.problem for report in kind(self._git.root).check(path, text)], split_lines(text)

    def fix_all(self, path: str, text: str, skip: list[str]) -> str:
        try:
            for checker in self._checkers_for(path, text):
                if checker.name not in skip:
                    text = checker.fix_all(path, text)
        except CheckerFailed as failure:
            self._notice(str(failure))
        return text

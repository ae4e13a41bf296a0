"""Runs the quick checkers on a text, and compares what they find with the same file as committed."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any, TypeVar

from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import Notices
from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.text import digest, file_stamp, is_notebook, is_unicode
from ctx_ls.findings.checkers import CHECKERS
from ctx_ls.findings.checkers.base import Checker, CheckerContext, CheckerFailed, Reported
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.identity import Anchor, identify
from ctx_ls.findings.model import Fix, Observed, Problem
from ctx_ls.findings.notebooks import Checkable
from ctx_ls.findings.running.novelty import are_new
from ctx_ls.git import Git
from ctx_ls.privacy.policy import Policy
from ctx_ls.store.layout import CONTEXT, DECISIONS

T = TypeVar("T")
_MAX_MESSAGE = 1000
_SHORTEST_QUOTE = 3
_REMEMBERED_SECONDS = 10


def is_generated(path: str) -> bool:
    """People write only the store's settings, constraints and decisions."""
    is_record = path.startswith(f"{DECISIONS}/") and path.endswith(".md")
    return path.startswith(f"{CONTEXT}/") and path not in OWN_FILES and not is_record


def _may_quote(message: str, code: str) -> bool:
    """Looks for three characters in a row that both hold, which is far quicker than a search for secrets."""
    return any(message[at : at + _SHORTEST_QUOTE] in code for at in range(len(message) - _SHORTEST_QUOTE + 1))


@dataclass
class Inspection:
    findings: list[Observed] = field(default_factory=list)
    fixes: dict[str, Fix] = field(default_factory=dict)
    """The keys are the findings' ids."""
    complete: bool = True
    hidden: list[Observed] = field(default_factory=list)
    """The findings that the person has dismissed, where those are told apart."""

    def add(self, findings: list[Observed], reports: list[Reported]) -> None:
        self.findings += findings
        self.fixes |= {finding.id: fix for finding, (_, fix) in zip(findings, reports, strict=True) if fix}


class Inspector:
    def __init__(
        self,
        context: CheckerContext,
        git: Git,
        policy: Policy,
        anchors: Callable[[str], Mapping[str, Anchor]],
        notice: Notices,
    ) -> None:
        self._anchors = anchors
        self._context = context
        self._git = git
        self.is_sensitive = policy.is_sensitive
        self._notice = notice
        self._checkers = [checker for checker in CHECKERS if checker.name not in context.settings.disabled_checkers]
        self._configuration_files = {name for checker in self._checkers for name in checker.configuration_files}
        self._settings = context.settings.model_dump_json()
        self._is_excluded = glob_matcher(context.settings.exclude)
        self.redacted = lru_cache(8192)(policy.redact)
        self._secrets_in = lru_cache(8192)(lambda text: [text[start:end] for start, end, _ in policy.secrets(text)])
        self._known_kinds = lru_cache(16)(self._kinds)
        self._baseline = lru_cache(64)(self._check_committed)

    def may_check(self, path: str) -> bool:
        return is_unicode(path) and not self.is_left_out(path)

    def is_left_out(self, path: str) -> bool:
        """Tells whether the file goes unchecked on purpose."""
        return is_generated(path) or self._is_excluded(path) or self.is_sensitive(path)

    def _checkers_for(self, path: str, text: str, conditions: str | None = None) -> list[type[Checker]]:
        """Caches the answer if `conditions` are given, but only briefly, as a program may get installed."""
        language = Checkable(path, text).language
        if conditions is None:
            return self._kinds(path, language, None)
        return self._known_kinds(path, language, (conditions, time.monotonic() // _REMEMBERED_SECONDS))

    def _kinds(self, path: str, language: str | None, stamp: object) -> list[type[Checker]]:
        kinds = self._checkers if self.may_check(path) else []
        return [kind for kind in kinds if kind(self._context).handles(path, language)]

    def conditions(self, path: str) -> str:
        """Returns a digest that changes with the commit and with the configuration."""
        root, names = self._git.root, sorted(self._configuration_files)
        stamps = [file_stamp(root / folder / name) for folder in PurePosixPath(path).parents for name in names]
        knowledge = (self._context.constraints.stamp(), self._context.decisions.stamp())
        return digest(self._git.head(), stamps, self._settings, knowledge, bool(self._context.trust))

    def inspect(self, path: str, text: str, *, with_style: bool = True, conditions: str | None = None) -> Inspection:
        """Pass `conditions` if they are at hand, to save computing them again."""
        return self._inspect_one(path, text, None, with_style, conditions)

    def _inspect_one(
        self, path: str, text: str, is_new: bool | None, with_style: bool = True, conditions: str | None = None
    ) -> Inspection:
        source = Checkable(path, text)

        def run(checker: Checker, texts: object) -> dict[str, list[Reported]]:
            return {path: source.check(checker)} if with_style or not checker.is_formatter else {}

        found = self._inspect({path: text}, run, lambda _: is_new, conditions)[path]
        if self.may_check(path) and (fault := source.fault()):
            found.findings += self.observed("syntax", path, source.lines, [Reported(fault)], [is_new is not False])
            found.complete = False
        if source.notebook:
            placed = [source.placed(each, found.fixes.get(each.id)) for each in found.findings]
            found.findings, found.fixes = [each for each, _ in placed], {each.id: fix for each, fix in placed if fix}
        return found

    def inspect_saved(self, texts: Mapping[str, str], is_as_committed: Callable[[str], bool]) -> dict[str, Inspection]:
        def novelty(path: str) -> bool | None:
            return False if is_as_committed(path) else None

        notebooks = {path: self._inspect_one(path, texts[path], novelty(path)) for path in filter(is_notebook, texts)}
        others = {path: text for path, text in texts.items() if path not in notebooks}
        return notebooks | self._inspect(others, lambda checker, files: checker.check_saved(files), novelty)

    def inspect_unreadable(self, path: str) -> Inspection:
        found = self._inspect({path: ""}, lambda checker, _: {path: checker.check_unreadable(path)}, lambda _: True)
        return found[path]

    def _inspect(
        self,
        texts: Mapping[str, str],
        run: Callable[[Checker, Mapping[str, str]], Mapping[str, list[Reported]]],
        known_novelty: Callable[[str], bool | None],
        conditions: str | None = None,
    ) -> dict[str, Inspection]:
        inspections = {path: Inspection() for path in texts}
        texts_by_kind: dict[type[Checker], dict[str, str]] = {}
        for path, text in texts.items():
            for kind in self._checkers_for(path, text, conditions):
                texts_by_kind.setdefault(kind, {})[path] = text
        checkers = [(kind(self._context), files) for kind, files in texts_by_kind.items()]
        answers = _run_overlapped([partial(run, checker, files) for checker, files in checkers])
        for (checker, files), answer in zip(checkers, answers, strict=True):
            try:
                for path, reports in answer.result().items():
                    if reports:
                        lines = Checkable(path, texts[path]).lines
                        if (is_new := known_novelty(path)) is None:
                            new = self._are_new(type(checker), path, lines, reports, conditions)
                        else:
                            new = [is_new] * len(reports)
                        inspections[path].add(self.observed(checker.name, path, lines, reports, new), reports)
                error = checker.degraded
            except CheckerFailed as failure:
                error = str(failure)
            if error:
                self._notice(error)
                for path in files:
                    inspections[path].complete = False
        return inspections

    def _are_new(
        self, kind: type[Checker], path: str, lines: list[str], reports: list[Reported], conditions: str | None
    ) -> list[bool]:
        baseline = self._baseline(kind, self._context.committed_name(path), conditions or self.conditions(path))
        return are_new([report.problem for report in reports], lines, *baseline)

    def observed(
        self,
        checker: str,
        path: str,
        lines: Sequence[str],
        reports: Sequence[Reported],
        new: Sequence[bool],
        ids: Sequence[str] = (),
    ) -> list[Observed]:
        """Gives the problems ids, unless they have some, and redacts the secrets that their messages may quote."""
        now, found = to_iso(time.time()), []
        ids = ids or identify(checker, path, [report.problem for report in reports], lines, self._anchors(path))
        for (problem, fix), id, is_new in zip(reports, ids, new, strict=True):
            fields: dict[str, Any] = vars(problem) | {"suggestion": problem.suggestion or (fix and fix.title)}
            code = "\n".join(lines[max(0, problem.line - 2) : problem.line])[:_MAX_MESSAGE]
            for name in filter(fields.get, ("message", "suggestion", "detail", "fix_command")):
                for secret in self._secrets_in(code) if _may_quote(fields[name], code) else ():
                    fields[name] = fields[name].replace(secret, "[REDACTED]")
                fields[name] = self.redacted(fields[name], _MAX_MESSAGE)
            fields["auto_fixable"] = problem.auto_fixable or bool(fix and fix.safe)
            found.append(Observed(**fields, id=id, agent=checker, file=path, timestamp=now, is_new=is_new))
        return found

    def _check_committed(self, kind: type[Checker], name: str, conditions: str) -> tuple[list[Problem], list[str]]:
        """Uses the committed name, because a file may have moved into a rule's scope."""
        checker, text = kind(self._context), self._context.committed(name)
        if text is None or not checker.handles(name, (source := Checkable(name, text)).language):
            return [], []
        return [report.problem for report in source.check(checker)], source.lines

    def checkers(self, path: str, text: str) -> list[Checker]:
        return [kind(self._context) for kind in self._checkers_for(path, text)]


def _run_overlapped(tasks: Sequence[Callable[[], T]]) -> list[Future[T]]:
    """Runs the first task, which usually waits for a linter, in a thread while the others run here."""
    with ThreadPoolExecutor(1) as thread:
        answers = [thread.submit(copy_context().run, task) for task in tasks[:1]]
        for task in tasks[1:]:
            answers.append(answer := Future[T]())
            try:
                answer.set_result(task())
            except CheckerFailed as failure:
                answer.set_exception(failure)
    return answers

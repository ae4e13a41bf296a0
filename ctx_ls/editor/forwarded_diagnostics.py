"""Takes what other servers show in one editor to the store, for the files that are as those servers saw them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text
from ctx_ls.editor.open_documents import OpenDocuments
from ctx_ls.findings.checkers.base import Reported
from ctx_ls.findings.model import Observed
from ctx_ls.findings.running.duplicates import DuplicateFinder
from ctx_ls.findings.running.forwarded import Diagnostic, ServerDiagnostics, by_server
from ctx_ls.findings.running.line_tracking import line_hashes, moved
from ctx_ls.findings.running.novelty import is_about, on_changed_lines
from ctx_ls.findings.running.table import Version
from ctx_ls.findings.service import FindingsService
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job, Scheduler


@dataclass
class _File:
    told: list[ServerDiagnostics]
    observed: list[tuple[bytes, list[Observed]]]
    """For each server, its findings and the marks of the text that they lie in."""
    observed_under: object = None
    stored_under: object = None


class ForwardedDiagnostics:
    def __init__(self, project: Project, scheduler: Scheduler, documents: OpenDocuments) -> None:
        self._project = project
        self._scheduler = scheduler
        self._documents = documents
        self._files: dict[str, _File] = {}
        self.generation = 0
        self.job = Job("store forwarded diagnostics", self._run, delay=0.1)

    def receive(self, path: str, diagnostics: Iterable[Diagnostic], text: str) -> None:
        """All that other servers show for this text of the file."""
        before = self._files.get(path)
        if (told := by_server(diagnostics, text, before.told if before else [])) or (before and before.told):
            self._files[path] = _File(told, before.observed if before else [])
            self._scheduler.wake(self.job)

    def on_screen(self, path: str, text: str) -> DuplicateFinder | None:
        """Both where they were and where an edit moved them: the editor shows them until their server speaks again."""
        if not (file := self._files.get(path)) or not file.told:
            return None
        twins, marks = DuplicateFinder([]), line_hashes(text)
        for telling in file.told:
            twins.add(telling.shown)
            twins.add(moved(telling.shown, telling.marks, marks) if telling.marks != marks else [])
        return twins

    def findings(self, path: str, text: str) -> list[Observed]:
        """At their places in this text."""
        if not (file := self._files.get(path)) or not file.observed:
            return []
        now = line_hashes(text)
        return [each for marks, found in file.observed for each in moved(found, marks, now)]

    def _run(self) -> None:
        project, files = self._project, self._files.copy()
        if not files:
            return
        if not (service := project.findings).publisher.is_on:
            for file in files.values():
                file.stored_under = None
            return
        terms = (service, project.git.head())
        if unseen := {path: file for path, file in files.items() if file.observed_under != terms}:
            kept = set(project.tree.kept(filter(service.inspector.may_check, unseen)))
            names = cache(lambda: service.slow.redefined_names(project.git.status().changed))
            for path, file in unseen.items():
                told = file.told if path in kept else []
                file.observed = [(each.marks, _observed(service, path, each, names)) for each in told]
                file.observed_under, file.stored_under = terms, None
            self.generation += 1
            self._documents.changed()
        # The table drops the findings of an editor that it does not know of.
        if not project.layout.writable or project.editors.is_announced():
            self._store(service, files)

    def _store(self, service: FindingsService, files: dict[str, _File]) -> None:
        changes, done, cache_stamp = {}, [], self._project.layout.cache_stamp()
        for path, file in files.items():
            stamp, buffer = file_stamp(self._project.root / path), self._documents.text_of(path)
            if (state := (cache_stamp, stamp, buffer)) != file.stored_under:
                done.append((file, state))
                if change := self._on_disk(path, file, str(stamp), buffer):
                    changes[path] = change
        service.table.forward(self._project.editors.id, changes)
        for file, state in done:
            file.stored_under = state
        if changes:
            self._documents.changed()

    def _on_disk(
        self, path: str, file: _File, stamp: str, buffer: str | None
    ) -> tuple[Version | None, list[Observed]] | None:
        """None if the servers saw another text than the file's: what was stored for it then still holds."""
        try:
            if os.path.islink(self._project.root / path):
                return None, []
            text = read_text(self._project.layout.inside(path), path)
        except CtxError:
            return None, []
        marks = line_hashes(text)
        if buffer is not None and line_hashes(buffer) != marks:
            return None
        # The file changed since, and the table moves what it has; or a buffer was closed unsaved.
        if buffer is None and any(each.marks != marks for each in file.told):
            return None
        return Version(stamp, marks), self.findings(path, text)


def _observed(
    service: FindingsService, path: str, telling: ServerDiagnostics, redefined: Callable[[], set[str]]
) -> list[Observed]:
    """New is what lies on a changed line, or is an error over a name whose definition changed."""
    problems, lines = telling.problems, telling.lines
    changed = on_changed_lines(problems, lines, service.context.committed(path)) if problems else []
    new = [
        is_changed or (problem.severity == "error" and is_about(problem, lines, redefined()))
        for problem, is_changed in zip(problems, changed, strict=True)
    ]
    source = service.inspector.redacted(telling.source)
    found = service.inspector.observed(source, path, lines, [Reported(problem) for problem in problems], new)
    for finding in found:
        finding.is_caused, finding.code = finding.is_new, service.inspector.redacted(finding.code)
        if finding.documentation_url:
            finding.documentation_url = service.inspector.redacted(finding.documentation_url, 400)
    return found

"""Stores the diagnostics that other servers show in one editor, for files that are saved as those servers saw them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp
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
from ctx_ls.store.tree import file_text
from ctx_ls.worker.scheduler import Job, Scheduler


@dataclass
class _File:
    servers: list[ServerDiagnostics]
    observed: list[tuple[bytes, list[Observed]]]
    """For each server, the line hashes of the text that it saw, and its findings."""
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
        """Takes all that other servers show for this text of the file."""
        before = self._files.get(path)
        if (servers := by_server(diagnostics, text, before.servers if before else [])) or (before and before.servers):
            self._files[path] = _File(servers, before.observed if before else [])
            self._scheduler.wake(self.job)

    def on_screen(self, path: str, text: str) -> DuplicateFinder | None:
        """Includes old and moved positions, since the editor shows them until their server publishes again."""
        if not (file := self._files.get(path)) or not file.servers:
            return None
        duplicates, hashes = DuplicateFinder([]), line_hashes(text)
        for server in file.servers:
            duplicates.add(server.shown)
            duplicates.add(moved(server.shown, server.line_hashes, hashes) if server.line_hashes != hashes else [])
        return duplicates

    def findings(self, path: str, text: str) -> list[Observed]:
        if not (file := self._files.get(path)) or not file.observed:
            return []
        now = line_hashes(text)
        return [each for hashes, found in file.observed for each in moved(found, hashes, now)]

    def _run(self) -> None:
        project, files = self._project, self._files.copy()
        if not files:
            return
        if not (service := project.findings).publisher.is_on:
            for file in files.values():
                file.stored_under = None
            return
        conditions = (service, project.git.head())
        if unseen := {path: file for path, file in files.items() if file.observed_under != conditions}:
            kept = set(project.tree.kept(filter(service.inspector.may_check, unseen)))
            names = cache(lambda: service.slow.redefined_names(project.git.status().changed))
            for path, file in unseen.items():
                servers = file.servers if path in kept else []
                file.observed = [(each.line_hashes, _observed(service, path, each, names)) for each in servers]
                file.observed_under, file.stored_under = conditions, None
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
        """Returns None if the servers saw another text than the file's, so that what is stored stays."""
        try:
            text = file_text(self._project.layout, path)
        except CtxError:
            text = None
        if text is None:
            return None, []
        hashes = line_hashes(text)
        if buffer is not None and line_hashes(buffer) != hashes:
            return None
        # Either the file has changed since, and the table moves its findings, or a buffer was closed unsaved.
        if buffer is None and any(each.line_hashes != hashes for each in file.servers):
            return None
        return Version(stamp, hashes), self.findings(path, text)


def _observed(
    service: FindingsService, path: str, server: ServerDiagnostics, redefined: Callable[[], set[str]]
) -> list[Observed]:
    """A finding is new if it is on a changed line, or is an error about a name whose definition changed."""
    problems, lines = server.problems, server.lines
    changed = on_changed_lines(problems, lines, service.context.committed(path)) if problems else []
    new = [
        is_changed or (problem.severity == "error" and is_about(problem, lines, redefined()))
        for problem, is_changed in zip(problems, changed, strict=True)
    ]
    source = service.inspector.redacted(server.source)
    found = service.inspector.observed(source, path, lines, [Reported(problem) for problem in problems], new)
    for finding in found:
        finding.is_caused, finding.code = finding.is_new, service.inspector.redacted(finding.code)
        if finding.documentation_url:
            finding.documentation_url = service.inspector.redacted(finding.documentation_url, 400)
    return found

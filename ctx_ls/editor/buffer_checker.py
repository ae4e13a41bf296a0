"""Checks the text of an editor's buffers, saved or not, and ranks what is found for the screen."""

from contextlib import nullcontext
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ctx_ls.base.text import NotText, require_text
from ctx_ls.editor import undone_fixes
from ctx_ls.editor.forwarded_diagnostics import ForwardedDiagnostics
from ctx_ls.editor.live_context import LiveContextWriter
from ctx_ls.editor.open_documents import OpenDocuments, OpenFile
from ctx_ls.editor.saved_notebooks import as_saved, on_their_cells, secrets_in_outputs
from ctx_ls.editor.undone_fixes import BufferGuard
from ctx_ls.findings.checkers.prestart import PrestartedCheck
from ctx_ls.findings.checkers.ruff_pins import stand_ins
from ctx_ls.findings.model import Finding, Fix, Observed
from ctx_ls.findings.ranking.scoring import ranked, urgency_key
from ctx_ls.findings.running.duplicates import without_duplicates
from ctx_ls.findings.running.inspector import Inspection
from ctx_ls.findings.running.line_tracking import line_hashes, moved
from ctx_ls.project import Project
from ctx_ls.worker.scheduler import Job, Scheduler

_MAX_SHOWN = 500


@dataclass(eq=False)
class BufferChecker:
    _project: Project
    _scheduler: Scheduler
    _documents: OpenDocuments
    _forwarded: ForwardedDiagnostics
    _live: LiveContextWriter
    _guard: BufferGuard

    def __post_init__(self) -> None:
        self._checked: WeakKeyDictionary[OpenFile, tuple[object, str, Inspection]] = WeakKeyDictionary()
        """The conditions, text and result of each file's last check."""
        self._prestarted = PrestartedCheck()
        # The delay lets a check's result reach the editor before the next check's process is started.
        self.job = Job("prestart next check", self._prestarted.prepare, delay=0.02)

    def close(self) -> None:
        self._prestarted.close()

    def findings(self, path: str, text: str) -> tuple[list[Finding], dict[str, Fix]]:
        """Returns the findings to show, the most pressing first, and their fixes."""
        inspection, with_background = self.inspection(path, text), self._project.preferences.current().show_background
        found = ranked(inspection.findings, self._live.resting_situation(), limit=_MAX_SHOWN)
        found = [each for each in found if with_background or each.tier != "background"]
        if file := self._documents.files.get(path):
            file.shown = found
            self._documents.changed()
        return found, inspection.fixes

    def overview(self) -> list[Finding]:
        """Returns the whole project's findings, taking those of open files from their buffers."""
        service, files = self._project.findings, self._documents.files
        if not service.publisher.is_on:
            return []
        situation, buffered = self._live.resting_situation(), []
        for path, file in files.items():
            own = self.inspection(path, text := file.text()).findings
            found = own + service.habits.unhidden(self.forwarded_only(path, text))
            in_outputs = {each.id: each for each in secrets_in_outputs(service.table, path, text)}
            buffered += [in_outputs.get(each.id, each) for each in as_saved(self._project.root, path, text, found)]
        stored = [each for each in service.publisher.ranked(situation) if each.file not in files]
        return sorted([*ranked(buffered, situation, service.table.levels()), *stored], key=urgency_key)

    def inspection(self, path: str, text: str) -> Inspection:
        """Returns a buffer's findings, without hidden ones. It is slow unless this text was the last one checked."""
        file, service = self._documents.files.get(path), self._project.findings
        if file is None or not service.publisher.is_on:
            return Inspection()
        quick = self._quick(path, file, text)
        saved = service.table.of_file(path, "slow", "added")
        saved = list(moved(saved, service.table.line_hashes(path) or b"", line_hashes(text))) if saved else []
        saved += on_their_cells(self._project.root, path, text, secrets_in_outputs(service.table, path, text))
        # A syntax error is reported once, by the checker that saw the current text.
        if any(each.category == "syntax_error" for each in quick.findings):
            saved = [each for each in saved if each.category != "syntax_error"]
        hidden = self._project.preferences.current().hide_sources
        saved += [] if undone_fixes.CHECKER in hidden else self._guard.findings(path, file, text)
        hides = service.habits.adjustments().hides
        found = [each for each in (*quick.findings, *saved) if each.agent not in hidden]
        fixes, dismissed = quick.fixes | {each.id: each.fix for each in saved if each.fix}, [*filter(hides, found)]
        # One fix may serve several findings, and must not take a dismissed one along unasked.
        shared = {tuple(fixes[each.id].replacements) for each in dismissed if each.id in fixes}
        if shared:
            fixes |= {id: fix._replace(safe=False) for id, fix in fixes.items() if tuple(fix.replacements) in shared}
        return Inspection([each for each in found if not hides(each)], fixes, hidden=dismissed)

    def forwarded_only(self, path: str, text: str) -> list[Observed]:
        """Returns what other servers report and our checkers do not, whether it is hidden or not."""
        if not (forwarded := self._forwarded.findings(path, text)):
            return []
        own = self.inspection(path, text)
        return without_duplicates(forwarded, [*own.findings, *own.hidden])

    def _quick(self, path: str, file: OpenFile, text: str) -> Inspection:
        service = self._project.findings
        conditions = (service, service.inspector.conditions(path))
        if (known := self._checked.get(file)) and known[:2] == (conditions, text):
            return known[2]
        for message in stand_ins(service.context, [] if known else [path]):
            self._project.notice(message, "ruff's version")
        try:
            with self._prestarted.serving(conditions) if file.edited_at else nullcontext():
                quick = service.inspector.inspect(path, require_text(path, text), conditions=conditions[1])
            self._scheduler.wake(self.job)
        except NotText as error:
            self._project.notice(str(error))
            quick = Inspection()
        self._checked[file], file.quick = (conditions, text, quick), quick
        self._documents.changed()
        return quick

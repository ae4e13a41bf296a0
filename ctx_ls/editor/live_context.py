"""Shares what one editor has open with other processes, and writes the files that agents read."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from ctx_ls.base.errors import contained
from ctx_ls.base.text import file_stamp
from ctx_ls.editor.forwarded_diagnostics import ForwardedDiagnostics
from ctx_ls.editor.open_documents import OpenDocuments
from ctx_ls.editor.reminders import Reminders
from ctx_ls.editor.saved_notebooks import as_saved
from ctx_ls.findings.agent_files import FindingsSnapshot
from ctx_ls.findings.live_context import EditorState, OpenDocument
from ctx_ls.findings.model import IN_FULL, IN_SUMMARY, Finding
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.ranking.scoring import Situation
from ctx_ls.findings.running.duplicates import without_duplicates
from ctx_ls.project import Project
from ctx_ls.store.layout import LIVE_FILE
from ctx_ls.worker.scheduler import Job

_MAX_SHARED_FINDINGS = 200


@dataclass(eq=False)
class LiveContextWriter:
    """`recheck_buffers` is called when the same text may deserve other findings or tiers."""

    _project: Project
    _editor: str | None
    """None stands for a coding agent, whose open files are not shared."""
    _documents: OpenDocuments
    _forwarded: ForwardedDiagnostics
    _recheck_buffers: Callable[[], None]
    _show_message: Callable[[str], None]

    def __post_init__(self) -> None:
        self._reminders = Reminders(self._remind)
        self._snapshot: FindingsSnapshot | None = None
        self._announced: EditorState | None = None
        self._others: tuple[object, list[EditorState]] = (None, [])
        """The stamps and states of the other editors."""
        self._posted: object = None
        self._is_closed = False
        self._writing = threading.Lock()
        self.conditions: object = None
        """Everything besides their text on which the buffers' findings and tiers depend."""
        # An editor that is killed leaves no trace but a free lock, so this polls while there are others.
        self.job = Job("share live context", self._run, delay=0.25, must_poll=lambda: self._others[1])

    def close(self) -> None:
        with self._writing, contained(self._project.notice):
            self._is_closed = True
            if self._announced:
                self._project.editors.withdraw()
                # The files outlast this editor, so they follow the person's own settings again, and not its mode.
                with closing(Project(self._project.root, self._project.notice)) as without_editor:
                    without_editor.findings.publisher.write_agent_files()

    def resting_situation(self) -> Situation:
        """Typing lowers scores for agents. On screen it is ignored, or diagnostics would flicker at every pause."""
        situation = self._project.findings.publisher.situation([self._state(), *self._others[1]], heed_typing=False)
        return replace(situation, rules=rules_of(self._project.preferences.current()))

    def _run(self) -> None:
        project, service = self._project, self._project.findings
        with self._writing:
            if self._is_closed:
                return
            if project.layout.writable and service.publisher.is_on:
                if self._editor is not None:
                    self._share()
            elif project.layout.writable and self._posted != "off":
                self._announced, self._posted = None, "off"
                project.editors.withdraw()
                service.publisher.write_agent_files()
        if files := self._documents.files:
            checking = (service, [service.inspector.conditions(path) for path in files], service.table.generation())
            if (conditions := (checking, self.resting_situation(), project.preferences.current())) != self.conditions:
                self.conditions = conditions
                self._recheck_buffers()

    def _state(self) -> EditorState:
        documents = []
        for path, file in self._documents.files.items():
            if not self._documents.has_tab(path):
                continue
            text = file.text()
            dirty = self._documents.is_dirty(path, file, text)
            found = []
            if dirty:
                own = file.quick.findings
                forwarded = without_duplicates(self._forwarded.findings(path, text), own)
                found = self._project.findings.habits.unhidden([*own, *forwarded])
                found.sort(key=lambda each: (not each.is_new, not each.blocking))
            found = as_saved(self._project.root, path, text, found[:_MAX_SHARED_FINDINGS])
            documents.append(
                OpenDocument(path=path, dirty=dirty, edited_at=file.edited_at, related=file.related, findings=found)
            )
        tabs, listed = self._documents.tabs, {each.path for each in documents}
        # A tab that was restored after a reload is not opened until it is shown.
        documents += [
            OpenDocument(path=path, dirty=dirty) for path, dirty in (tabs.files or {}).items() if path not in listed
        ]
        active, selection, active_at = self._documents.active
        if active and not self._documents.has_tab(active):
            active = selection = None
        if active and selection and selection.cell:
            (selection,) = as_saved(self._project.root, active, self._documents.text_of(active) or "", [selection])
        return EditorState(
            name=self._editor or "agent",
            mode=self._project.preferences.current().mode,
            active=active,
            active_at=active_at,
            selection=selection,
            documents=documents,
            untitled=dict(tabs.untitled),
            untitled_in_front=self._documents.untitled_in_front,
        )

    def _share(self) -> None:
        project, service, state = self._project, self._project.findings, self._state()
        if state != self._announced or not project.editors.is_announced():
            self._announced = state
            project.editors.announce(state)
        stamps = {path: file_stamp(path) for path in project.editors.others()}
        if stamps != self._others[0]:
            self._others = (stamps, project.editors.states(stamps))
        situation = service.publisher.situation([state, *self._others[1]])
        on_screen = self._documents.files.get(state.active or "")
        shown = [finding.id for finding in on_screen.shown] if on_screen else []
        everything = (service, situation, state, stamps, project.git.stamp(), shown)
        if (everything, service.table.generation()) != self._posted or not (project.root / LIVE_FILE).exists():
            service.table.disclose(shown, IN_FULL)
            self._posted = (everything, service.table.generation())
            service.publisher.write_agent_files()
            self._snapshot = service.publisher.snapshot()
        if self._snapshot:
            self._reminders.update(self._snapshot, project.git.branch(), state.active)

    def _remind(self, message: str, findings: list[Finding]) -> None:
        self._show_message(message)
        self._project.findings.table.disclose([finding.id for finding in findings], IN_SUMMARY)

"""One editor's open files in one project: checks their buffers, and tells everyone else about them."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import MAX_FILE_BYTES, NotText, file_stamp, read_text, require_text, split_lines
from ctx_ls.editor.forwarded_diagnostics import ForwardedDiagnostics
from ctx_ls.editor.reminders import Reminders
from ctx_ls.findings.agent_files import FindingsSnapshot
from ctx_ls.findings.checkers.prestart import PrestartedCheck
from ctx_ls.findings.live_context import TYPING_SECONDS, EditorState, OpenDocument, Selection
from ctx_ls.findings.model import Finding, Fix, Observed
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.ranking.scoring import Situation, pressure, ranked
from ctx_ls.findings.running.duplicates import unlike
from ctx_ls.findings.running.guard_findings import guard_findings
from ctx_ls.findings.running.inspector import Inspection
from ctx_ls.findings.running.line_tracking import line_hashes, moved
from ctx_ls.history.attribution.guard import FormerText
from ctx_ls.project import Project
from ctx_ls.queries.changes import FileEditText
from ctx_ls.store.layout import LIVE_FILE
from ctx_ls.worker.scheduler import Loop, contained

_MAX_SHARED_FINDINGS = 200
MAX_SHOWN = 500
_IN_SUMMARY, _IN_FULL = 2, 4


@dataclass
class _OpenFile:
    text: Callable[[], str]
    opened_with: str
    guarded: tuple[str | None, FormerText] | None = None
    edited_at: float | None = None
    clean_text: str | None = None
    """The last text known to match the disk. While the buffer holds it, a change on disk is not the person's."""
    disk: tuple[object, list[str] | None] = (0, None)
    inspected: tuple[object, str, Inspection] = field(default_factory=lambda: (None, "", Inspection()))
    shown: list[Finding] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    surveyed: tuple[object, float | None] = (None, None)


class Presence:
    def __init__(
        self,
        project: Project,
        editor: str,
        on_shift: Callable[[], None],
        tell: Callable[[str], None],
    ) -> None:
        """`on_shift` is called when the same buffers may deserve other findings or tiers."""
        self._project = project
        self._editor = editor
        self._settings = project.preferences.current
        self._say = tell
        self._breakpoints = Reminders(self._bring_up)
        self._snapshot: FindingsSnapshot | None = None
        self._on_shift = on_shift
        self._files: dict[str, _OpenFile] = {}
        self._active: tuple[str | None, Selection | None, float] = (None, None, 0)
        self._announced: EditorState | None = None
        self._others: tuple[object, list[EditorState]] = (None, [])
        self._posted: object = None
        self.outlook: object = None
        """Differs when the buffers may deserve other findings or tiers."""
        self._closed = False
        self._telling = threading.Lock()
        self.relay = ForwardedDiagnostics(project, self._buffer_text, self.wake)
        # An editor that is killed leaves no trace but a free lock.
        self._teller = Loop("presence", self._tell, project.notice, rest=0.25, must_poll=lambda: self._others[1])
        self._surveyor = Loop("survey", self._survey, project.notice, rest=0.05)
        self._standby = PrestartedCheck()
        # It rests until the check's result is on its way.
        self._starter = Loop("standby", self._standby.prepare, project.notice, rest=0.02)
        self._starter.start()
        self._teller.start()
        self._surveyor.start()

    def opened(self, path: str, text: Callable[[], str]) -> None:
        self._files = self._files | {path: _OpenFile(text, text())}
        self.focused(path)
        self._surveyor.wake()

    def take_over(self, path: str, earlier: "Presence", earlier_path: str) -> None:
        """Of an open file whose project was opened anew, as when its store appears."""
        if known := earlier._files.get(earlier_path):
            file = _OpenFile(known.text, known.opened_with, edited_at=known.edited_at, clean_text=known.clean_text)
            self._files = self._files | {path: file}
            if earlier._active[0] == earlier_path:
                self._active = (path, *earlier._active[1:])
            self._surveyor.wake()
            self.wake()

    def edited(self, path: str) -> None:
        if file := self._files.get(path):
            file.edited_at = time.time()
            self.focused(path)

    def saved(self, path: str) -> None:
        if file := self._files.get(path):
            file.clean_text = file.text()
            self._project.editors.note_save(path)
            self._surveyor.wake()
            self.relay.wake()
            self.wake()

    def focused(self, path: str, selection: Selection | None = None) -> None:
        self._active = (path, selection, time.time())
        self.wake()

    def closed(self, path: str) -> None:
        self._files = {other: file for other, file in self._files.items() if other != path}
        if self._active[0] == path:
            self._active = (next(reversed(self._files), None), None, self._active[2])
        self.wake()

    def wake(self) -> None:
        self._teller.wake()

    def _buffer_text(self, path: str) -> str | None:
        return file.text() if (file := self._files.get(path)) else None

    def inspection(self, path: str, text: str) -> Inspection:
        """All that this person wants to know of a buffer. Slow unless this text was the last one checked."""
        file, service = self._files.get(path), self._project.findings
        if file is None or not service.publisher.is_on:
            return Inspection()
        conditions = (service, service.inspector.conditions(path))
        quick = file.inspected[2]
        if file.inspected[:2] != (conditions, text):
            try:
                with self._standby.serving(conditions) if file.edited_at else nullcontext():
                    quick = service.inspector.inspect(path, require_text(path, text), conditions=conditions[1])
                self._starter.wake()
            except NotText as error:
                self._project.notice(str(error))
                quick = Inspection()
            file.inspected = (conditions, text, quick)
            self.wake()
        saved = service.table.of_file(path, "slow", "added")
        saved = list(moved(saved, service.table.marks(path) or b"", line_hashes(text))) if saved else []
        # A syntax error is told once, by the checker that saw this very text.
        if any(each.category == "syntax_error" for each in quick.findings):
            saved = [each for each in saved if each.category != "syntax_error"]
        hidden = self._settings().hide_sources
        findings = [
            each
            for each in self._unhidden([*quick.findings, *saved, *self._undone(path, file, text)])
            if each.agent not in hidden
        ]
        return Inspection(findings, quick.fixes | {each.id: each.fix for each in saved if each.fix})

    def _undone(self, path: str, file: _OpenFile, text: str) -> list[Observed]:
        """What the person has deleted, since opening the file or since the last commit, of an agent's fixes."""
        project, head = self._project, self._project.git.head()
        if file.guarded is None or file.guarded[0] != head:
            file.guarded = (
                head,
                FormerText.of(file.opened_with if file.guarded is None else project.git.show(path) or text),
            )
        if file.edited_at is None or len(text) > MAX_FILE_BYTES or not file.guarded[1].has_lost(text):
            return []
        project.index.refresh_unless_bulky()
        undone = project.changes.undone(FileEditText(path, file.guarded[1], text))
        return guard_findings(project.findings.inspector, path, text, undone)

    def findings(self, path: str, text: str) -> tuple[list[Finding], dict[str, Fix]]:
        """Those to show, the most pressing first, and their fixes."""
        inspection, with_background = self.inspection(path, text), self._settings().show_background
        found = ranked(inspection.findings, self._resting_situation(), limit=MAX_SHOWN)
        found = [each for each in found if with_background or each.tier != "background"]
        if file := self._files.get(path):
            file.shown = found
            self.wake()
        return found, inspection.fixes

    def overview(self) -> list[Finding]:
        """Those of the whole project, with each buffer's standing in for its file's."""
        service, files = self._project.findings, self._files
        if not service.publisher.is_on:
            return []
        situation, buffered = self._resting_situation(), []
        for path, file in files.items():
            own = self.inspection(path, text := file.text()).findings
            buffered += own + self._unhidden(unlike(self.relay.findings(path, text), own))
        stored = [each for each in service.publisher.ranked(situation) if each.file not in files]
        return sorted([*ranked(buffered, situation, service.table.levels()), *stored], key=pressure)

    def _unhidden(self, findings: list[Observed]) -> list[Observed]:
        adjustments = self._project.findings.habits.adjustments()
        return [finding for finding in findings if not adjustments.hides(finding)]

    def close(self) -> None:
        self._teller.stop()
        self._surveyor.stop()
        self.relay.close()
        self._starter.stop()
        self._standby.close()
        with self._telling, contained(self._project.notice):
            self._closed = True
            if self._announced:
                self._project.editors.withdraw()
                self._project.findings.publisher.post()

    def _resting_situation(self) -> Situation:
        """Typing lowers scores for agents. On screen it would make marks flicker at every pause."""
        situation = self._project.findings.publisher.situation([self._state(), *self._others[1]], heed_typing=False)
        return replace(situation, rules=rules_of(self._settings()))

    def _state(self) -> EditorState:
        documents = []
        for path, file in self._files.items():
            text = file.text()
            dirty = self._is_dirty(path, file, text)
            own = file.inspected[2].findings
            found = self._unhidden([*own, *unlike(self.relay.findings(path, text), own)]) if dirty else []
            found.sort(key=lambda each: (not each.is_new, not each.blocking))
            documents.append(
                OpenDocument(
                    path=path,
                    dirty=dirty,
                    edited_at=file.edited_at,
                    related=file.related,
                    findings=found[:_MAX_SHARED_FINDINGS],
                )
            )
        active, selection, active_at = self._active
        return EditorState(
            name=self._editor,
            mode=self._settings().mode,
            active=active,
            active_at=active_at,
            selection=selection,
            documents=documents,
        )

    def _is_dirty(self, path: str, file: _OpenFile, text: str) -> bool:
        if text == file.clean_text:
            return False
        stamp = file_stamp(self._project.root / path)
        if stamp != file.disk[0]:
            try:
                file.disk = (stamp, split_lines(read_text(self._project.root / path, path)) if stamp else [])
            except CtxError:
                file.disk = (stamp, None)
        lines = file.disk[1]
        # An editor may read a legacy encoding that we cannot, so such a file is judged by whether it was edited.
        if lines is None or (file.edited_at is None and any("\ufffd" in line for line in lines)):
            return file.edited_at is not None
        # Editors differ on the last line break.
        if (split_lines(text) or [""]) != (lines or [""]):
            return True
        file.clean_text = text
        return False

    def _tell(self) -> None:
        project, service = self._project, self._project.findings
        with self._telling:
            if self._closed:
                return
            if project.layout.writable and service.publisher.is_on:
                self._share()
            elif project.layout.writable and self._posted != "off":
                self._announced, self._posted = None, "off"
                project.editors.withdraw()
                service.publisher.post()
        if self._files:
            conditions = [service.inspector.conditions(path) for path in self._files]
            shift = (service, conditions, service.table.generation(), self._resting_situation(), self._settings())
            if shift != self.outlook:
                self.outlook = shift
                self._on_shift()

    def _share(self) -> None:
        project, service, state = self._project, self._project.findings, self._state()
        if state != self._announced or not project.editors.is_announced():
            self._announced = state
            project.editors.announce(state)
        stamps = {path: file_stamp(path) for path in project.editors.others()}
        if stamps != self._others[0]:
            self._others = (stamps, project.editors.states(stamps))
        situation, on_screen = (
            service.publisher.situation([state, *self._others[1]]),
            self._files.get(state.active or ""),
        )
        shown = [finding.id for finding in on_screen.shown] if on_screen else []
        everything = (service, situation, state, stamps, project.git.stamp(), shown)
        if (everything, service.table.generation()) != self._posted or not (project.root / LIVE_FILE).exists():
            service.table.disclose(shown, _IN_FULL)
            self._posted = (everything, service.table.generation())
            service.publisher.post()
            self._snapshot = service.publisher.snapshot()
        if self._snapshot:
            self._breakpoints.look(self._snapshot, project.git.branch(), state.active)

    def _bring_up(self, message: str, findings: list[Finding]) -> None:
        self._say(message)
        self._project.findings.table.disclose([finding.id for finding in findings], _IN_SUMMARY)

    def _survey(self) -> None:
        """Finds each open file's relatives, and checks them and it as they are on disk."""
        project = self._project
        if not (project.layout.writable and project.findings.publisher.is_on):
            return
        service, tree = project.findings, None
        for path, file in self._files.items():
            version = (
                service,
                file_stamp(project.root / path),
                service.inspector.conditions(path),
                project.layout.cache_stamp(),
            )
            is_typing = file.edited_at is not None and time.time() - file.edited_at < TYPING_SECONDS
            if file.surveyed == (version, file.edited_at) or (is_typing and file.surveyed[0] == version):
                continue
            file.surveyed = (version, file.edited_at)
            service.disk.check(project.tree.kept([path]))
            self.wake()
            if service.inspector.may_check(path) and len(text := file.text()) <= MAX_FILE_BYTES:
                tree = project.tree.files() if tree is None else tree
                file.related = service.relations.related(path, text, tree)
                service.disk.check(file.related)
                self.wake()

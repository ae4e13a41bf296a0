"""Wires together everything that one editor does in one project."""

from collections.abc import Callable
from functools import partial

from ctx_ls.base.progress import ShowProgress
from ctx_ls.editor.buffer_checker import BufferChecker
from ctx_ls.editor.clipboard import ClipboardWatcher
from ctx_ls.editor.forwarded_diagnostics import ForwardedDiagnostics
from ctx_ls.editor.line_origins import BackgroundOrigins
from ctx_ls.editor.live_context import LiveContextWriter
from ctx_ls.editor.open_documents import OpenDocuments
from ctx_ls.editor.saved_file_checks import SavedFileChecker
from ctx_ls.editor.undone_fixes import BufferGuard
from ctx_ls.project import Project
from ctx_ls.worker.hook_socket import AnswerHook
from ctx_ls.worker.scheduler import Scheduler
from ctx_ls.worker.worker import Worker


class EditorSession:
    def __init__(
        self,
        project: Project,
        scheduler: Scheduler,
        editor: str | None,
        recheck_buffers: Callable[[], None],
        tell: Callable[[str], None],
        show_progress: ShowProgress,
        answer_hook: AnswerHook,
    ) -> None:
        self.project = project
        self.documents = documents = OpenDocuments(project.root, project.editors)
        self.forwarded = ForwardedDiagnostics(project, scheduler, documents)
        self.live = LiveContextWriter(project, editor, documents, self.forwarded, recheck_buffers, tell)
        self.guard = BufferGuard(project, recheck_buffers)
        self.checker = BufferChecker(project, scheduler, documents, self.forwarded, self.live, self.guard)
        self._clipboard = ClipboardWatcher(project)
        self.origins = BackgroundOrigins(project, scheduler)
        saved_files = SavedFileChecker(project, documents)
        documents.on_change.append(partial(scheduler.wake, self.live.job))
        documents.on_open_or_save += [partial(scheduler.wake, job) for job in (saved_files.job, self.forwarded.job)]
        self._scheduler = scheduler
        self._jobs = [
            part.job for part in (self.live, self.checker, self.forwarded, saved_files, self._clipboard, self.origins)
        ]
        scheduler.add(*self._jobs)
        self._worker = Worker(project, scheduler, show_progress, documents.changed, answer_hook)

    def close(self) -> None:
        self._scheduler.remove(*self._jobs)
        for part in (self._worker, self._clipboard, self.origins, self.checker, self.live, self.project):
            part.close()

"""Watches the clipboard while an editor is open, for a person who asked for that in their own settings file."""

import time
from typing import TYPE_CHECKING

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.history.capture.clipboard import Paste, is_fresh, is_request, may_be_code, read_clipboard, tokens_of
from ctx_ls.project import Project
from ctx_ls.store.configuration import Preferences
from ctx_ls.store.files import try_lock
from ctx_ls.worker.scheduler import Job

if TYPE_CHECKING:
    from filelock import BaseFileLock

_MAX_PASTES = 5
_MAX_FILES = 200


class ClipboardWatcher:
    def __init__(self, project: Project) -> None:
        self._project = project
        # The editor's settings are not used, because a repository can supply those.
        self._preferences = Preferences(project.notice)
        self.job = Job("watch clipboard", self._run, must_poll=lambda: self._is_on)
        self._lock: BaseFileLock | None = None
        self._is_on = False
        self._last: str | None = None
        self._request: tuple[str, float] | None = None
        self._pastes: list[Paste] = []

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def _run(self) -> None:
        settings = self._preferences.current()
        self._is_on = settings.clipboard and self._project.layout.consent_file.exists()
        # Of several editors on one worktree, only one reads, or each request would be stored twice.
        if self._is_on and self._lock is None:
            self._lock = try_lock(self._project.layout.lock_file("clipboard"))
        if not (self._is_on and self._lock):
            self._last = None
            return
        text = read_clipboard(settings.clipboard_command)
        # Text that was already on the clipboard at the first look is ignored.
        is_new, self._last = self._last not in (None, text), text
        if is_new and is_request(text):
            self._request = (self._project.notes.copied_request(text), time.time())
        elif is_new and self._request and is_fresh(self._request[1]) and may_be_code(text) and not self._found_in(text):
            self._pastes = [*self._pastes[-_MAX_PASTES:], Paste(self._request[0], text, time.time())]
        for paste in list(self._pastes):
            if path := self._found_in(paste.code):
                self._project.notes.pasted(paste, path)
            if path or not is_fresh(paste.time):
                self._pastes.remove(paste)

    def _found_in(self, code: str) -> str | None:
        """Returns a changed file that holds this code, and did not at HEAD."""
        project, wanted = self._project, tokens_of(code)
        for path in project.tree.kept(project.git.status().changed)[:_MAX_FILES]:
            try:
                text = read_text(project.layout.inside(path), path)
            except CtxError:
                continue
            if wanted in tokens_of(text) and wanted not in tokens_of(project.git.show(path) or ""):
                return path
        return None

"""Which project each open document belongs to. Used on the event loop only."""

import asyncio
import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import is_unicode, one_line, read_text, require_text
from ctx_ls.editor.session import EditorSession
from ctx_ls.findings.model import Finding, Fix
from ctx_ls.hooks.in_worker import answer_in_worker
from ctx_ls.lsp import pages
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.project import Project
from ctx_ls.store.configuration import Preferences
from ctx_ls.store.layout import CONTEXT, PROJECT_FILE, find_root
from ctx_ls.worker.scheduler import Scheduler


def real_path(uri: str) -> Path | None:
    """One path for all spellings of a file; None for other schemes."""
    try:
        path = to_fs_path(uri) if uri.lower().startswith("file:") else None
        return Path(os.path.realpath(os.path.join(os.sep, path))) if path and is_unicode(path) else None
    except ValueError:
        return None


class RootState(NamedTuple):
    """A root, with the facts about it that a project reads only once."""

    root: Path
    initialised: bool
    has_git: bool
    writable: bool

    @staticmethod
    def at(root: Path) -> "RootState":
        initialised, has_git = os.path.isfile(root / PROJECT_FILE), os.path.exists(root / ".git")
        return RootState(root, initialised, has_git, os.access(root / CONTEXT, os.W_OK))


class ProjectFile(NamedTuple):
    """A file, open or not."""

    session: EditorSession
    path: str
    document: Document | None

    def text(self) -> str:
        if self.document:
            return require_text(self.path, self.document.text)
        return read_text(self.session.project.layout.inside(self.path), self.path)


class CheckedDocument(NamedTuple):
    document: Document
    findings: list[Finding]
    fixes: dict[str, Fix]


@dataclass(eq=False)
class Buffer:
    uri: str
    """As the editor spells it."""
    file: Path
    document: Document
    session: EditorSession = field(init=False)
    path: str = field(init=False)
    checked: CheckedDocument | None = None
    fixed: tuple[Document, str] | None = None
    published: object = None
    earlier: "deque[Document]" = field(default_factory=lambda: deque(maxlen=8))
    """Its last versions, which other servers may still be speaking of."""
    offered: object = None
    """Fixes handed to the editor at a save, until we see whether it made them."""
    wants_check: bool = False
    check: "asyncio.Task[None] | None" = None


@dataclass(eq=False)
class Workspace:
    _client: Client
    _scheduler: Scheduler
    _editor: str
    _preferences: Preferences
    _trusted: bool
    _notice: Notices
    _recheck: Callable[[Buffer], None]

    def __post_init__(self) -> None:
        self._inform = partial(self._client.tell, kind=lsp.MessageType.Info)
        self._hint = Notices(self._inform)
        self._sessions: dict[RootState, EditorSession] = {}
        self.folders: list[Path] = []
        self.buffers: dict[str, Buffer] = {}

    def find(self, uri: str) -> Buffer | None:
        if uri in self.buffers:
            return self.buffers[uri]
        file = real_path(uri)
        return next((buffer for buffer in self.buffers.values() if buffer.file == file), None)

    @property
    def sessions(self) -> list[EditorSession]:
        return list(self._sessions.values())

    def session_for(self, uri: str | None) -> EditorSession:
        """That of a file or folder; without one, that of the first workspace folder."""
        if uri is None:
            found = self._session(self._site_of(self.folders[0])) if self.folders else next(iter(self.sessions), None)
            if found is None:
                raise CtxError("No folder or file is open.")
            return found
        if buffer := self.find(uri):
            return buffer.session
        if file := real_path(uri):
            site = self._site_of(file if os.path.isdir(file) else file.parent)
            if site in self._sessions:
                return self._sessions[site]
        raise CtxError(f"{one_line(uri, 200)} is not in a project that is open.")

    def locate(self, uri: str) -> ProjectFile:
        if buffer := self.find(uri):
            return ProjectFile(buffer.session, buffer.path, buffer.document)
        session = self.session_for(uri)
        file = real_path(uri) or session.project.root
        return ProjectFile(session, file.relative_to(session.project.root).as_posix(), None)

    def speller(self, session: EditorSession) -> Callable[[str], str]:
        """From a path to its URI, as the editor spells it if it is open. Any thread may call the result."""
        spelt = {buffer.path: buffer.uri for buffer in self.buffers.values() if buffer.session is session}
        return lambda path: spelt.get(path) or (session.project.root / path).as_uri()

    def open(self, uri: str, document: Document) -> None:
        if uri in self.buffers:
            self.close(self.buffers[uri])
        if (file := real_path(uri)) and file.name and not self._is_page(file):
            buffer = self.buffers[uri] = Buffer(uri, file, document)
            self._attach(buffer, self._site_of(file.parent))
            buffer.session.documents.opened(buffer.path, lambda: buffer.document.text)

    def _is_page(self, file: Path) -> bool:
        """Our own pages are not what the person is working on."""
        return file.parent.name == pages.FOLDER and any(
            file.parent == pages.folder_of(s.project) for s in self.sessions
        )

    def close(self, buffer: Buffer) -> None:
        del self.buffers[buffer.uri]
        if twin := self.find(buffer.uri):
            twin.session.documents.opened(twin.path, lambda: twin.document.text)
        else:
            buffer.session.documents.closed(buffer.path)

    def review(self) -> None:
        """Follows folders that come and go, and stores that appear or vanish with `ctx init` or a checkout."""
        sites = {
            folder: self._site_of(folder) for folder in {*self.folders, *(b.file.parent for b in self.buffers.values())}
        }
        for site in self._sessions.keys() - sites.values():
            asyncio.get_running_loop().run_in_executor(None, self._sessions.pop(site).close)
        for folder in self.folders:
            self._session(sites[folder])
        moving = [
            (buffer, buffer.session.documents, buffer.path)
            for buffer in self.buffers.values()
            if buffer.session is not self._sessions.get(sites[buffer.file.parent])
        ]
        for buffer, documents, path in moving:
            self._attach(buffer, sites[buffer.file.parent])
            buffer.session.documents.take_over(buffer.path, documents, path)
        for _, documents, path in moving:
            documents.closed(path)

    def shut(self) -> None:
        sessions, self._sessions, self.folders, self.buffers = self._sessions, {}, [], {}
        for session in sessions.values():
            session.close()

    def _site_of(self, folder: Path) -> RootState:
        holding = [each for each in self.folders if folder.is_relative_to(each)]
        existing = (each for each in (folder, *folder.parents) if os.path.isdir(each))
        nearest = max(holding, key=lambda each: len(each.parts), default=None)
        return RootState.at(
            find_root(folder) or (nearest if nearest and os.path.isdir(nearest) else next(existing, folder))
        )

    def _attach(self, buffer: Buffer, site: RootState) -> None:
        buffer.session = self._session(site)
        buffer.path = buffer.file.relative_to(site.root).as_posix()
        self._recheck(buffer)

    def _session(self, site: RootState) -> EditorSession:
        if site not in self._sessions:
            project = Project(
                site.root,
                self._notice,
                self._preferences,
                trusted=self._trusted and any(site.root.is_relative_to(folder) for folder in self.folders),
            )
            recheck = partial(self._client.soon, partial(self._recheck_all, project))
            self._sessions[site] = EditorSession(
                project, self._scheduler, self._editor, recheck, self._inform, self._client.progress, answer_in_worker
            )
            self._introduce(project)
        return self._sessions[site]

    def _recheck_all(self, project: Project) -> None:
        for buffer in self.buffers.values():
            if buffer.session.project is project:
                self._recheck(buffer)

    def _introduce(self, project: Project) -> None:
        layout = project.layout
        # A stray file, such as a library's source, is not worth a word.
        if not (layout.initialised or any(folder.is_relative_to(project.root) for folder in self.folders)):
            return
        if layout.git_dirs is None:
            self._hint(layout.without_git)
        if not layout.initialised and not layout.consent_file.exists() and self._preferences.current().offer_init:
            self._hint(f"Run `ctx init --import-history` in {project.root.name} to see the prompts behind its code.")

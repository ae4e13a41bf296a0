"""Keeps the open buffers, and the project that each belongs to. Only the event loop may use it."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.text import one_line, read_text, require_text
from ctx_ls.editor.line_origins import BackgroundOrigins
from ctx_ls.editor.session import EditorSession
from ctx_ls.findings.model import Finding, Fix, Observed
from ctx_ls.findings.running.forwarded import Diagnostic
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.pages import files as pages
from ctx_ls.lsp.uris import real_path
from ctx_ls.mcp_server.in_worker import answer_request
from ctx_ls.project import Project
from ctx_ls.queries.cells import CellHistory, quick_stories
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.outline import Outline
from ctx_ls.queries.why import StoryRange
from ctx_ls.store.configuration import Preferences
from ctx_ls.store.layout import CONTEXT, PROJECT_FILE, find_root
from ctx_ls.worker.scheduler import Scheduler


def notebook_key(uri: str) -> str:
    """An editor may open one file both as a notebook and as text."""
    return f"notebook:{uri}"


class RootState(NamedTuple):
    """The facts about a root that a project reads only once. If they change, its session is replaced."""

    root: Path
    initialised: bool
    has_git: bool
    writable: bool


class CellPlace(NamedTuple):
    """One version of a cell, with the version of its notebook that holds it."""

    sketch: Document
    index: int  # type: ignore[assignment]
    document: Document


class ProjectFile(NamedTuple):
    """A file of a project. It has a document only while it is open."""

    session: EditorSession
    path: str
    document: Document | None
    cell: CellPlace | None = None

    def text(self) -> str:
        """For a cell, this is its notebook's sketch."""
        if document := self.cell.sketch if self.cell else self.document:
            return require_text(self.path, document.text)
        return read_text(self.session.project.layout.inside(self.path), self.path)

    def history(self) -> FileHistory:
        """Its lines are those that the editor shows."""
        whole = self.session.project.lines.in_buffer(self.path, self.text())
        return CellHistory(whole, self.cell.index) if self.cell else whole

    def in_text(self, lines: range) -> range:
        """Converts lines that the editor shows to those of `text`."""
        if self.cell is None:
            return lines
        history = self.history()
        kept = existing_lines(f"This cell of {self.path}", lines, len(history.lines))
        return range(history.first_line + kept[0], history.first_line + kept[-1] + 1)


class CheckedDocument(NamedTuple):
    document: Document
    findings: list[Finding]
    fixes: dict[str, Fix]


class SaveFixes(NamedTuple):
    findings: list[Observed]
    edits: list[lsp.TextEdit]
    text_before: str


class BufferView(NamedTuple):
    """One version of a buffer, with the queries' answers about it. Any thread may read it."""

    project: Project
    document: Document
    history: FileHistory
    outline: Outline
    origins: BackgroundOrigins

    def stories(self, lines: Sequence[int]) -> list[StoryRange]:
        """Tells what is known so far, without waiting for a walk."""
        committed, _ = self.origins.known(self.history.path)
        return quick_stories(self.project.story_reader, self.history, committed, lines)


@dataclass(eq=False)
class Buffer:
    uri: str
    """The URI as the editor spells it."""
    file: Path
    document: Document
    session: EditorSession = field(init=False)
    path: str = field(init=False)
    checked: CheckedDocument | None = None
    fix_all_result: tuple[Document, str] | None = None
    published: lsp.PublishDiagnosticsParams | None = None
    earlier: "deque[Document]" = field(default_factory=lambda: deque(maxlen=8))
    """The last few versions, to which other servers' diagnostics may still refer."""
    offered: SaveFixes | None = None
    """The fixes sent to the editor before a save, which it may or may not apply."""
    is_open: bool = True
    wants_check: bool = False
    check: "asyncio.Task[None] | None" = None
    cells: list[str] = field(default_factory=list)
    """The URIs of a notebook's cells, in order."""
    open_cells: "list[CellBuffer]" = field(default_factory=list)

    @property
    def is_notebook(self) -> bool:
        return self.uri.startswith(notebook_key(""))

    def current(self) -> ProjectFile:
        return ProjectFile(self.session, self.path, self.document)


@dataclass(eq=False, kw_only=True)
class CellBuffer(Buffer):
    """A cell is checked as part of its notebook, and gets its share of the result."""

    notebook: Buffer
    language: str
    is_code: bool = True
    place: CellPlace = field(init=False)
    forwarded: list[Diagnostic] = field(default_factory=list)

    def current(self) -> ProjectFile:
        place = self.place
        return ProjectFile(self.session, self.path, place.document, place)


@dataclass(eq=False)
class Workspace:
    _client: Client
    _scheduler: Scheduler
    preferences: Preferences
    _trusted: bool
    _recheck: Callable[[Buffer], None]

    def __post_init__(self) -> None:
        self._hint = Notices(self._client.inform)
        self._sessions: dict[RootState, EditorSession] = {}
        self.folders: list[Path] = []
        self.buffers: dict[str, Buffer] = {}
        self.cells: dict[str, CellBuffer] = {}

    def find_shown(self, uri: str) -> Buffer | None:
        """Finds a file's buffer, or a cell's."""
        if (cell := self.cells.get(uri)) and cell in cell.notebook.open_cells:
            cell.session, cell.path, cell.check = cell.notebook.session, cell.notebook.path, cell.notebook.check
            return cell
        return self.find(uri)

    def find(self, uri: str) -> Buffer | None:
        if uri in self.buffers:
            return self.buffers[uri]
        file = real_path(uri)
        return next((each for each in self.buffers.values() if each.file == file and not each.is_notebook), None)

    @property
    def sessions(self) -> list[EditorSession]:
        return list(self._sessions.values())

    def session_for(self, uri: str | None) -> EditorSession:
        """Returns the session of a file or folder, or by default that of the first workspace folder."""
        if uri is None:
            found = self._session(self._root_of(self.folders[0])) if self.folders else next(iter(self.sessions), None)
            if found is None:
                raise CtxError("No folder or file is open.")
            return found
        if buffer := self.find_shown(uri):
            return buffer.session
        if file := real_path(uri):
            state = self._root_of(file if os.path.isdir(file) else file.parent)
            if state in self._sessions:
                return self._sessions[state]
        raise CtxError(f"{one_line(uri, 200)} is not in a project that is open.")

    def locate(self, uri: str) -> ProjectFile:
        if buffer := self.find_shown(uri):
            return buffer.current()
        session = self.session_for(uri)
        file = real_path(uri) or session.project.root
        return ProjectFile(session, file.relative_to(session.project.root).as_posix(), None)

    def uri_maker(self, session: EditorSession) -> Callable[[str], str]:
        """Returns a thread-safe function from a path to its URI, in the editor's spelling if the file is open."""
        own = (buffer for buffer in self.buffers.values() if buffer.session is session)
        open_uris = {buffer.path: buffer.uri.removeprefix(notebook_key("")) for buffer in own}
        return lambda path: open_uris.get(path) or (session.project.root / path).as_uri()

    def open(self, uri: str, document: Document) -> None:
        if uri in self.buffers:
            self.close(self.buffers[uri])
        if (file := real_path(uri)) and file.name and not self.project_of_page(file):
            self.add(Buffer(uri, file, document))

    def add(self, buffer: Buffer) -> None:
        self.buffers[buffer.uri] = buffer
        self._attach(buffer, self._root_of(buffer.file.parent))
        buffer.session.documents.opened(buffer.path, lambda: buffer.document.text)

    def project_of_page(self, file: Path) -> Project | None:
        """Recognises a page that we wrote, which does not count as the user's work."""
        projects = (session.project for session in self.sessions if file.parent.name == pages.FOLDER)
        return next((each for each in projects if file.parent == pages.folder_of(each)), None)

    def close(self, buffer: Buffer) -> None:
        del self.buffers[buffer.uri]
        buffer.is_open = False
        # The file may also be open under another URI.
        if other := next((each for each in self.buffers.values() if each.file == buffer.file), None):
            other.session.documents.opened(other.path, lambda: other.document.text)
        else:
            buffer.session.documents.closed(buffer.path)

    def refresh(self) -> None:
        """Follows folders that come and go, and stores that appear or vanish with `ctx init` or a checkout."""
        in_use = {*self.folders, *(buffer.file.parent for buffer in self.buffers.values())}
        states = {folder: self._root_of(folder) for folder in in_use}
        for state in self._sessions.keys() - states.values():
            asyncio.get_running_loop().run_in_executor(None, self._sessions.pop(state).close)
        for folder in self.folders:
            self._session(states[folder])
        moving = [
            (buffer, buffer.session.documents, buffer.path)
            for buffer in self.buffers.values()
            if buffer.session is not self._sessions.get(states[buffer.file.parent])
        ]
        for buffer, documents, path in moving:
            self._attach(buffer, states[buffer.file.parent])
            buffer.session.documents.take_over(buffer.path, documents, path)
        for _, documents, path in moving:
            documents.closed(path)

    def close_all(self) -> None:
        for buffer in list(self.buffers.values()):
            buffer.is_open = False
        sessions, self._sessions, self.folders, self.buffers = self._sessions, {}, [], {}
        self.cells = {}
        for session in sessions.values():
            session.close()

    def _root_of(self, folder: Path) -> RootState:
        holding = [each for each in self.folders if folder.is_relative_to(each)]
        existing = (each for each in (folder, *folder.parents) if os.path.isdir(each))
        nearest = max(holding, key=lambda each: len(each.parts), default=None)
        root = find_root(folder) or (nearest if nearest and os.path.isdir(nearest) else next(existing, folder))
        initialised, has_git = os.path.isfile(root / PROJECT_FILE), os.path.exists(root / ".git")
        return RootState(root, initialised, has_git, os.access(root / CONTEXT, os.W_OK))

    def _attach(self, buffer: Buffer, state: RootState) -> None:
        buffer.session = self._session(state)
        buffer.path = buffer.file.relative_to(state.root).as_posix()
        self._recheck(buffer)
        if self.preferences.current().git_hover:
            buffer.session.origins.want(buffer.path)

    def _session(self, state: RootState) -> EditorSession:
        if state not in self._sessions:
            client = self._client
            trusted = self._trusted and any(state.root.is_relative_to(folder) for folder in self.folders)
            project = Project(state.root, client.notice, self.preferences, trusted=trusted)
            recheck = partial(client.soon, partial(self._recheck_all, project))
            editor = None if client.is_agent else client.name
            self._sessions[state] = EditorSession(
                project, self._scheduler, editor, recheck, client.inform, client.progress, answer_request
            )
            # A stray file, such as a library's source, gets no hint.
            is_own = project.layout.initialised or any(folder.is_relative_to(project.root) for folder in self.folders)
            if is_own and project.layout.git_dirs is None:
                self._hint(project.layout.without_git)
        return self._sessions[state]

    def _recheck_all(self, project: Project) -> None:
        for buffer in self.buffers.values():
            if buffer.session.project is project:
                self._recheck(buffer)

"""Tracks what an editor's window shows besides its open files: its tabs, and buffers that have no file yet."""

from urllib.parse import unquote

from ctx_ls.base.text import one_line
from ctx_ls.editor.open_documents import Tabs
from ctx_ls.lsp.params import Tab
from ctx_ls.lsp.uris import real_path
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.store.layout import CACHE, find_root

_MAX_TABS = 500


def untitled_name(uri: str | None) -> str | None:
    """The name keeps its scheme, so that no one takes it for a path."""
    return one_line(unquote(uri), 200) if uri and uri.startswith("untitled:") else None


class Window:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._tabs: list[Tab] | None = None
        self._untitled: dict[str, bool] = {}
        """Whether each untitled buffer that the editor has opened with us holds any text."""
        self._shared_with: object = None

    def tabs_reported(self, tabs: list[Tab]) -> None:
        self._tabs = tabs[:_MAX_TABS]
        self._share()

    def untitled_changed(self, uri: str, *, has_text: bool) -> None:
        if name := untitled_name(uri):
            if self._untitled.get(name) != has_text:
                self._untitled[name] = has_text
                self._share()
            self.left_files(uri)

    def closed(self, uri: str) -> None:
        if self._untitled.pop(untitled_name(uri) or "", None) is not None:
            self._share()

    def left_files(self, uri: str | None) -> None:
        """Notes that no file is in front, but an untitled buffer or nothing."""
        for session in self._workspace.sessions:
            session.documents.left_files(untitled_name(uri))

    def follow_sessions(self) -> None:
        """Tells any project that was opened since."""
        if self._shared_with != self._workspace.sessions:
            self._share()

    def _share(self) -> None:
        self._shared_with, tabs = self._workspace.sessions, self._tabs or []
        untitled = self._untitled | {name: tab.dirty for tab in tabs if (name := untitled_name(tab.uri))}
        files = {file: tab.dirty for tab in tabs if (file := real_path(tab.uri))}
        roots = {file: find_root(file.parent) for file in files}
        for session in self._workspace.sessions:
            root = session.project.root
            own = {
                file.relative_to(root).as_posix(): dirty
                for file, dirty in files.items()
                if roots[file] == root and not file.is_relative_to(root / CACHE)
            }
            session.documents.show(Tabs(None if self._tabs is None else own, untitled))

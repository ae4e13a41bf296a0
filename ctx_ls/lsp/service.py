"""Assembles the server's parts, and handles the messages about settings, open files and focus."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ctx_ls.base.errors import CtxError, contained
from ctx_ls.findings.live_context import Selection
from ctx_ls.lsp import actions, custom_requests, dismissals, names
from ctx_ls.lsp.cell_places import forwarded_in_sketch, selection_in_sketch
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.commands import Commands
from ctx_ls.lsp.diagnostics import DiagnosticsPublisher
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.first_run import FirstRun
from ctx_ls.lsp.forms import Forms
from ctx_ls.lsp.hover_styles import style_for
from ctx_ls.lsp.notebooks import OpenNotebooks
from ctx_ls.lsp.options import SECTION, Options, own_section
from ctx_ls.lsp.page_commands import PageCommands
from ctx_ls.lsp.params import Focus, Forwarded, OpenTabs, parsed
from ctx_ls.lsp.pools import Pools
from ctx_ls.lsp.read_requests import ReadRequests
from ctx_ls.lsp.refresh import RefreshNotifier
from ctx_ls.lsp.saving import SaveFixer
from ctx_ls.lsp.uris import real_path
from ctx_ls.lsp.window import Window, untitled_name
from ctx_ls.lsp.workspace import Buffer, CellBuffer, Workspace
from ctx_ls.store.configuration import Preferences
from ctx_ls.worker.scheduler import TICK_SECONDS, Job, Scheduler


class Service:
    def __init__(self, server: LanguageServer, params: lsp.InitializeParams, exit_now: Callable[[], None]) -> None:
        self._server = server
        self._encoding = server.workspace.position_encoding or lsp.PositionEncodingKind.Utf16
        self._client = client = Client(server, params.client_info)
        self._scheduler = Scheduler(client.notice)
        self._pools = pools = Pools(client.notice)
        preferences = Preferences(client.notice)
        self._options = options = Options(params.initialization_options, preferences)
        client.is_agent = options.is_set("agent")
        self._refresh = RefreshNotifier(client, pools.requests, options.is_set("notifyChanges"))
        self._diagnostics = DiagnosticsPublisher(client, pools.checks, self._refresh.changed)
        trusted = options.is_set("trusted")
        self.workspace = Workspace(client, self._scheduler, preferences, trusted, self._diagnostics.recheck)
        hover_style = style_for(client, command_links=options.is_set("commandLinks"), themed=options.is_set("themed"))
        self.reading = ReadRequests(self.workspace, client, pools, hover_style)
        self._window = Window(self.workspace)
        self.saving = SaveFixer(self.workspace, client, pools)
        self.notebooks = OpenNotebooks(self.workspace, client, self._diagnostics, self._encoding)
        self._forms = forms = Forms(client, pools.requests)
        self._pages = pages = PageCommands(self.workspace, client, pools.requests, forms)
        self._first_run = FirstRun(self.workspace, client, forms, options.is_set("quietStart"))
        self.commands = Commands(self.workspace, client, pools.requests, self._set_mode, forms, pages, self._first_run)
        self.folders_changed()
        # Some of this work needs the buffers, which belong to the event loop.
        follow = partial(client.wait_for, self._follow_changes)
        self._scheduler.add(
            Job("follow workspace", follow, delay=TICK_SECONDS, signs=forms.stamps),
            _editor_watch(params.process_id, exit_now),
        )

    async def _follow_changes(self) -> None:
        self._forms.take_saved()
        self.workspace.refresh()
        self._window.follow_sessions()
        self._first_run.invite()
        await self._refresh.poll(self.workspace.sessions)

    def close(self) -> None:
        self._scheduler.close()
        self._forms.delete_files()
        self._pages.delete_files()
        self.workspace.close_all()

    def folders_changed(self) -> None:
        known = self._server.workspace
        uris = [folder.uri for folder in known.folders.values()] or [known.root_uri or ""]
        self.workspace.folders = [path for uri in uris if (path := real_path(uri))]
        self.workspace.refresh()

    async def reconfigure(self, pushed: object = None, *, at_start: bool = False) -> None:
        section = own_section(pushed)
        if section is None and self._client.supports("workspace.configuration"):
            with suppress(JsonRpcException):
                request = lsp.ConfigurationParams(items=[lsp.ConfigurationItem(section=SECTION)])
                section = next(iter(await self._server.workspace_configuration_async(request) or []), None)
        if section is not None:
            self._options.configure(section, at_start=at_start)
            self._settings_changed()
        self._first_run.invite()

    def _set_mode(self, mode: str) -> None:
        self._options.choose_mode(mode)
        self._settings_changed()

    def _settings_changed(self) -> None:
        self._scheduler.wake()
        self._refresh.changed()
        for buffer in self.workspace.buffers.values():
            self._diagnostics.recheck(buffer)

    def opened(self, item: lsp.TextDocumentItem) -> None:
        self.workspace.open(item.uri, Document.of(item.text, item.version, self._encoding))
        self._window.untitled_changed(item.uri, has_text=bool(item.text))

    def changed(self, params: lsp.DidChangeTextDocumentParams) -> None:
        if buffer := self.workspace.find(params.text_document.uri):
            buffer.earlier.append(buffer.document)
            buffer.document = buffer.document.changed(params.content_changes, params.text_document.version)
            buffer.session.documents.edited(buffer.path)
            self._diagnostics.recheck(buffer)
            with contained(self._client.notice):
                dismissals.follow_edit(buffer, buffer.earlier[-1], params.content_changes)
        else:
            self._window.untitled_changed(params.text_document.uri, has_text=True)

    async def answer(self, method: str, given: object) -> object:
        try:
            if method == names.PAGE:
                return await self._pools.requests.run(self._pages.rendering(given))
            work = custom_requests.prepare(self.workspace, method, given)
            pools = self._pools
            # Findings may wait for a checker.
            special = {"ctx/status": pools.checks, "ctx/findings": pools.checks, "ctx/why": pools.drawing}
            return await special.get(method, pools.requests).run(work)
        except CtxError as error:
            raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None

    def diagnostics_forwarded(self, given: object) -> None:
        with contained(self._client.notice):
            report = parsed(Forwarded, names.DIAGNOSTICS, given)
            if isinstance(cell := self.workspace.find_shown(report.uri), CellBuffer):
                is_current = report.version in (None, cell.document.version)
                cell.forwarded, notebook = report.in_document(cell.document) if is_current else [], cell.notebook
                cell.session.forwarded.receive(cell.path, forwarded_in_sketch(notebook), notebook.document.text)
                self._diagnostics.recheck(notebook)
                return
            if buffer := self.workspace.find(report.uri):
                versions = (buffer.document, *reversed(buffer.earlier))
                document = next((each for each in versions if report.version in (None, each.version)), None)
                # Positions in a version that we no longer have cannot be converted.
                diagnostics = report.in_document(document) if document else []
                buffer.session.forwarded.receive(buffer.path, diagnostics, (document or buffer.document).text)
                if buffer.checked and buffer.checked.document is buffer.document:
                    self._diagnostics.publish(buffer, buffer.checked)
                return
            # Other servers also report on libraries and deleted files.
            with suppress(CtxError):
                file = self.workspace.locate(report.uri)
                document = Document.of(file.text() if report.diagnostics else "", 0, self._encoding)
                file.session.forwarded.receive(file.path, report.in_document(document), document.text)

    def closed(self, uri: str) -> None:
        self._window.closed(uri)
        if buffer := self.workspace.find(uri):
            self.workspace.close(buffer)
            self._refresh.changed()
            self._server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, []))

    def notebook_closed(self, uri: str) -> None:
        self.notebooks.closed(uri)
        self._refresh.changed()

    def focus_reported(self, given: object) -> None:
        with contained(self._client.notice):
            focus = parsed(Focus, names.FOCUS, given)
            if focus.uri is None or untitled_name(focus.uri):
                self._window.left_files(focus.uri)
            else:
                self._focus(focus.uri, focus.range.to_lsp() if focus.range else None)

    def tabs_reported(self, given: object) -> None:
        with contained(self._client.notice):
            self._window.tabs_reported(parsed(OpenTabs, names.TABS, given).tabs)

    def _focus(self, uri: str, span: lsp.Range | None) -> Buffer | None:
        buffer = self.workspace.find_shown(uri)
        if buffer:
            selection = _selection(buffer.document, span) if span else None
            if selection and isinstance(buffer, CellBuffer):
                selection = selection_in_sketch(buffer.place, selection)
            buffer.session.documents.focused(buffer.path, selection)
        return buffer

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        self._focus(params.text_document.uri, lsp.Range(params.position, params.position))
        return await self.reading.hover(params)

    async def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        in_page = await self._pages.definition(params.text_document.uri, params.position)
        return in_page or await self.reading.definition(params)

    async def code_actions(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        # "Fix all on save" also comes for files in the background.
        uri, context = params.text_document.uri, params.context
        buffer = self.workspace.find_shown(uri) if context.only else self._focus(uri, params.range)
        if buffer is None:
            return []
        found = await actions.for_findings(buffer, params, self._client, self._pools.checks)
        # These apply to nearly any line, and would keep an editor's light bulb on.
        if not context.only and context.trigger_kind != lsp.CodeActionTriggerKind.Automatic:
            found += await self.reading.line_actions(uri, *buffer.document.lines_of(params.range)) or []
            found += actions.for_modes(self.workspace.preferences.current().mode)
        return found


def _selection(document: Document, span: lsp.Range) -> Selection:
    (line, column), (end_line, end_column) = sorted([document.point(span.start), document.point(span.end)])
    if end_column == 0 and end_line > line:
        end_line -= 1
        end_column = len(document.lines[end_line].rstrip("\r\n"))
    min_end = column + 1 if end_line == line else 1
    return Selection(line=line + 1, column=column + 1, end_line=end_line + 1, end_column=max(end_column, min_end))


def _editor_watch(process: int | None, exit_now: Callable[[], None]) -> Job:
    """Returns a job that ends the server when its editor dies without closing the connection."""
    # The process of an editor in another container is not visible. Its pipe still closes when it ends.
    is_visible = _is_running(process)

    def is_gone() -> bool:
        return is_visible and not _is_running(process)

    return Job("watch editor process", lambda: exit_now() if is_gone() else None, signs=is_gone)


def _is_running(process: int | None) -> bool:
    # On Windows, signal 0 is not a probe.
    if not process or process < 0 or sys.platform == "win32":
        return False
    try:
        os.kill(process, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True

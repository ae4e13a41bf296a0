"""What the server does for each message. Slow work leaves the event loop, so no handler blocks another."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ctx_ls.base.errors import CtxError, Notices, contained
from ctx_ls.base.text import count, one_line, printable
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.live_context import Selection
from ctx_ls.findings.ranking.modes import rules_of
from ctx_ls.findings.running.duplicates import is_same_rule
from ctx_ls.lsp import command_actions, custom_requests, names, saving
from ctx_ls.lsp.actions import Actions, is_wanted, workspace_edit
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.commands import Commands
from ctx_ls.lsp.completion import completions
from ctx_ls.lsp.diagnostics import to_diagnostic
from ctx_ls.lsp.document import Document
from ctx_ls.lsp.editor_process import editor_watch
from ctx_ls.lsp.options import SECTION, Options, own_section
from ctx_ls.lsp.params import Focus, Forwarded, parsed
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.read_requests import ReadRequests
from ctx_ls.lsp.refresh import RefreshNotifier
from ctx_ls.lsp.workspace import Buffer, CheckedDocument, Workspace, real_path
from ctx_ls.store.configuration import Preferences
from ctx_ls.worker.scheduler import TICK_SECONDS, Job, Scheduler

_FIX_WAIT_SECONDS = 5


class Service:
    def __init__(self, server: LanguageServer, params: lsp.InitializeParams, leave: Callable[[], None]) -> None:
        """`leave` ends the process, once the editor is gone."""
        self._server = server
        editor = one_line(params.client_info.name, 80) if params.client_info else "editor"
        self._client = Client(server, editor)
        self.notice = Notices(self._client.tell)
        self._scheduler = Scheduler(self.notice)
        self._capabilities = params.capabilities
        self._encoding = server.workspace.position_encoding or lsp.PositionEncodingKind.Utf16
        self._preferences = Preferences(self.notice)
        self._options = options = Options(params.initialization_options, self._preferences)
        # Two pools: hung checkers must not hold up hover.
        self._checks = Pool("check", self.notice)
        self._requests = Pool("request", self.notice)
        trusted = options.is_set("trusted")
        self.workspace = Workspace(
            self._client, self._scheduler, editor, self._preferences, trusted, self.notice, self._recheck
        )
        self.reading = ReadRequests(
            self.workspace,
            self._requests,
            self._preferences,
            self._capabilities,
            editor,
            self.notice,
            command_links=options.is_set("commandLinks"),
        )
        self.commands = Commands(self.workspace, self._client, self._requests, self._set_mode)
        self._news = RefreshNotifier(server, self._requests, notify_changes=options.is_set("notifyChanges"))
        self.folders_changed()
        # Some of this work needs the buffers, which belong to the event loop.
        follow = partial(self._client.wait_for, self._follow_changes)
        self._scheduler.add(
            Job("follow workspace", follow, delay=TICK_SECONDS, signs=self.commands.note_form_stamps),
            editor_watch(params.process_id, leave),
        )

    async def _follow_changes(self) -> None:
        await self.commands.collect_answers()
        self.workspace.review()
        await self._news.look(self.workspace.sessions)

    def shut(self) -> None:
        self._scheduler.close()
        self.commands.tidy_up()
        self.workspace.shut()

    def folders_changed(self) -> None:
        known = self._server.workspace
        uris = [folder.uri for folder in known.folders.values()] or [known.root_uri or ""]
        self.workspace.folders = [path for uri in uris if (path := real_path(uri))]
        self.workspace.review()

    async def reconfigure(self, pushed: object = None, *, at_start: bool = False) -> None:
        section = own_section(pushed)
        workspace = self._capabilities.workspace
        if section is None and workspace and workspace.configuration:
            with suppress(JsonRpcException):
                asked = lsp.ConfigurationParams(items=[lsp.ConfigurationItem(section=SECTION)])
                section = next(iter(await self._server.workspace_configuration_async(asked) or []), None)
        if section is not None:
            self._options.configure(section, at_start=at_start)
            self._settings_changed()

    def _set_mode(self, mode: str) -> None:
        self._options.choose_mode(mode)
        self._settings_changed()

    def _settings_changed(self) -> None:
        self._scheduler.wake()
        self._news.changed()
        for buffer in self.workspace.buffers.values():
            self._recheck(buffer)

    def opened(self, item: lsp.TextDocumentItem) -> None:
        self.workspace.open(item.uri, Document.of(item.text, item.version, self._encoding))

    def changed(self, params: lsp.DidChangeTextDocumentParams) -> None:
        if buffer := self.workspace.find(params.text_document.uri):
            buffer.earlier.append(buffer.document)
            buffer.document = buffer.document.changed(params.content_changes, params.text_document.version)
            buffer.session.documents.edited(buffer.path)
            self._recheck(buffer)

    async def will_save(self, params: lsp.WillSaveTextDocumentParams) -> list[lsp.TextEdit]:
        buffer, settings = self.workspace.find(params.text_document.uri), self._preferences.current()
        # An automatic save comes in the middle of typing.
        is_timely = params.reason != lsp.TextDocumentSaveReason.AfterDelay
        if buffer is None or settings.auto_fix.require_confirmation or not is_timely:
            return []
        buffer.offered = offer = await self._offer(buffer)
        return offer.edits if offer else []

    async def saved(self, uri: str) -> None:
        if (buffer := self.workspace.find(uri)) is None:
            return
        buffer.session.documents.saved(buffer.path)
        offer, buffer.offered = buffer.offered, None
        sync = self._capabilities.text_document and self._capabilities.text_document.synchronization
        asks_first = self._preferences.current().auto_fix.require_confirmation
        if isinstance(offer, saving.SaveFixes):
            if saving.was_made(offer, buffer):
                await self._requests.attempt(partial(saving.log, buffer, offer))
        elif asks_first or not (sync and sync.will_save_wait_until):
            await self._fix_after_save(buffer, ask=asks_first)

    async def _offer(self, buffer: Buffer) -> "saving.SaveFixes | None":
        document = buffer.document
        if not rules_of(self._preferences.current()).silent_categories:
            return None
        offer = await self._checks.attempt(partial(saving.offer_for, buffer, document))
        return offer if buffer.document is document else None

    async def _fix_after_save(self, buffer: Buffer, *, ask: bool) -> None:
        document, workspace = buffer.document, self._capabilities.workspace
        if not (workspace and workspace.apply_edit) or (offer := await self._offer(buffer)) is None:
            return
        question = printable(f"ctx-ls: Apply {count(len(offer.edits), 'style change')} to {buffer.path}?")
        choices = [lsp.MessageActionItem(title) for title in ("Apply", "Not now")]
        with suppress(JsonRpcException):
            if ask:
                asked = lsp.ShowMessageRequestParams(lsp.MessageType.Info, question, choices)
                answer = await self._server.window_show_message_request_async(asked)
                if answer is None or answer.title != "Apply" or buffer.document is not document:
                    return
            edit = workspace_edit(buffer.uri, document, offer.edits, self._capabilities)
            if (await self._server.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit))).applied:
                await self._requests.attempt(partial(saving.log, buffer, offer))

    async def answer(self, method: str, given: object) -> object:
        try:
            work = custom_requests.prepared(self.workspace, method, given)
            # Findings may wait for a checker.
            pools = {"ctx/status": self._checks, "ctx/findings": self._checks, "ctx/why": self.reading.drawing}
            return await pools.get(method, self._requests).run(work)
        except CtxError as error:
            raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None

    def forwarded(self, given: object) -> None:
        with contained(self.notice):
            told = parsed(Forwarded, names.DIAGNOSTICS, given)
            if buffer := self.workspace.find(told.uri):
                versions = (buffer.document, *reversed(buffer.earlier))
                document = next((each for each in versions if told.version in (None, each.version)), None)
                # Of a text that we no longer have, no place can be trusted.
                diagnostics = told.in_document(document) if document else []
                buffer.session.forwarded.receive(buffer.path, diagnostics, (document or buffer.document).text)
                if buffer.checked and buffer.checked.document is buffer.document:
                    self._publish(buffer, buffer.checked)
                return
            # Other servers also speak of libraries, and of files that are gone.
            with suppress(CtxError):
                place = self.workspace.locate(told.uri)
                document = Document.of(place.text() if told.diagnostics else "", 0, self._encoding)
                place.session.forwarded.receive(place.path, told.in_document(document), document.text)

    async def complete(self, params: lsp.CompletionParams) -> list[lsp.CompletionItem] | None:
        buffer = self.workspace.find(params.text_document.uri)
        if buffer is None or buffer.path not in OWN_FILES:
            return None
        lines, (line, column) = buffer.document.lines, buffer.document.point(params.position)
        return await self._requests.attempt(
            partial(completions, buffer.session.project, buffer.path, lines[:line], lines[line][:column]),
        )

    def closed(self, uri: str) -> None:
        if buffer := self.workspace.find(uri):
            self.workspace.close(buffer)
            self._news.changed()
            self._server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, []))

    def focus_reported(self, given: object) -> None:
        with contained(self.notice):
            focus = parsed(Focus, names.FOCUS, given)
            self.focused(focus.uri, focus.range.to_lsp() if focus.range else None)

    def focused(self, uri: str, span: lsp.Range | None) -> Buffer | None:
        buffer = self.workspace.find(uri)
        if buffer:
            buffer.session.documents.focused(buffer.path, _selection(buffer.document, span) if span else None)
        return buffer

    async def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        self.focused(params.text_document.uri, lsp.Range(params.position, params.position))
        return await self.reading.hover(params)

    async def code_actions(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        # "Fix all on save" also comes for files in the background.
        uri, context = params.text_document.uri, params.context
        buffer = self.workspace.find(uri) if context.only else self.focused(uri, params.range)
        if buffer is None:
            return []
        found = await self._for_findings(buffer, params)
        # These apply to nearly any line, and would keep an editor's light bulb on.
        if not context.only and context.trigger_kind != lsp.CodeActionTriggerKind.Automatic:
            found += await self.reading.command_actions(uri, *buffer.document.lines_of(params.range)) or []
            found += command_actions.modes(self._preferences.current().mode)
        return found

    async def _for_findings(self, buffer: Buffer, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        uri = params.text_document.uri
        document = buffer.document
        if buffer.check and not (buffer.checked and buffer.checked.document is document):
            await asyncio.wait([buffer.check], timeout=_FIX_WAIT_SECONDS)
        # A fix for another version of the text would damage this one.
        if buffer.checked is None or buffer.checked.document is not document:
            return []
        _, findings, fixes = buffer.checked
        if others := buffer.session.forwarded.on_screen(buffer.path, document.text):
            # A tool's own server offers the same fix.
            findings = [each for each in findings if not any(is_same_rule(each, twin) for twin in others.of(each))]
        actions = Actions(params, document, self._capabilities)
        found: list[lsp.CodeAction] = []
        if is_wanted(lsp.CodeActionKind.QuickFix.value, params):
            found += actions.quick_fixes(findings, fixes)
        if is_wanted(lsp.CodeActionKind.SourceFixAll.value, params) and any(each.auto_fixable for each in findings):
            found += actions.fix_all(await self._fixed_text(buffer, document))
        # An editor that asks for quick fixes alone may apply the only one unseen.
        if not params.context.only:
            found += [
                action for finding in actions.here(findings)[:1] for action in command_actions.dismissals(uri, finding)
            ]
        return found if buffer.document is document else []

    async def _fixed_text(self, buffer: Buffer, document: Document) -> str:
        if buffer.fixed is None or buffer.fixed[0] is not document:
            text = await self._checks.attempt(partial(saving.all_fixed, buffer, document))
            buffer.fixed = (document, document.text if text is None else text)
        return buffer.fixed[1]

    def _recheck(self, buffer: Buffer) -> None:
        buffer.wants_check = True
        if buffer.check is None or buffer.check.done():
            buffer.check = asyncio.create_task(self._check(buffer))

    async def _check(self, buffer: Buffer) -> None:
        """One run at a time for a buffer; only a result for its newest text is shown."""
        while buffer.wants_check and self._is_open(buffer):
            if buffer.checked and buffer.checked.document is not buffer.document:
                await asyncio.sleep(self._preferences.current().debounce_ms / 1000)
            buffer.wants_check = False
            document = buffer.document
            result = await self._checks.attempt(partial(buffer.session.checker.findings, buffer.path, document.text))
            if buffer.document is document and self._is_open(buffer):
                buffer.checked, buffer.fixed = CheckedDocument(document, *(result or ([], {}))), None
                self._publish(buffer, buffer.checked)

    def _is_open(self, buffer: Buffer) -> bool:
        return self.workspace.buffers.get(buffer.uri) is buffer

    def _publish(self, buffer: Buffer, checked: CheckedDocument) -> None:
        others = buffer.session.forwarded.on_screen(buffer.path, checked.document.text)
        shown = [finding for finding in checked.findings if not (others and any(others.of(finding)))]
        diagnostics = [to_diagnostic(finding, checked.document, self._capabilities) for finding in shown]
        params = lsp.PublishDiagnosticsParams(buffer.uri, diagnostics, checked.document.version)
        if params != buffer.published:
            buffer.published = params
            self._news.changed()
            self._server.text_document_publish_diagnostics(params)


def _selection(document: Document, span: lsp.Range) -> Selection:
    (line, column), (end_line, end_column) = sorted([document.point(span.start), document.point(span.end)])
    if end_column == 0 and end_line > line:
        end_line -= 1
        end_column = len(document.lines[end_line].rstrip("\r\n"))
    least = column + 1 if end_line == line else 1
    return Selection(line=line + 1, column=column + 1, end_line=end_line + 1, end_column=max(end_column, least))

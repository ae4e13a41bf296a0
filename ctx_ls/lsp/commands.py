"""Runs the commands that code actions, lenses and links send, such as "why" and "dismiss"."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.history.notes import lines_to_note
from ctx_ls.lsp import fix_all, names, params
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.dismissals import Dismissals
from ctx_ls.lsp.drafts import draft_decision
from ctx_ls.lsp.first_run import FirstRun
from ctx_ls.lsp.forms import Forms
from ctx_ls.lsp.page_commands import PageCommands
from ctx_ls.lsp.pages.places import shown_lines
from ctx_ls.lsp.params import positional
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.project import Project


@dataclass(eq=False)
class Commands:
    _workspace: Workspace
    _client: Client
    _pool: Pool
    _set_mode: Callable[[str], None]
    _forms: Forms
    _pages: PageCommands
    _first_run: FirstRun

    def __post_init__(self) -> None:
        self._dismissals = Dismissals(self._workspace, self._client, self._pool)

    async def execute(self, name: str, arguments: tuple[object, ...]) -> None:
        try:
            await self._dispatch(name, arguments)
        except CtxError as error:
            # The user ran the command, so even a repeated error is shown.
            self._client.show_message(str(error))

    def _dispatch(self, name: str, arguments: tuple[object, ...]) -> Awaitable[None]:
        if name == names.SET_MODE:
            return self._switch_mode(arguments[0] if arguments else None, is_quiet=arguments[1:2] == (True,))
        if name == names.RECORD_WHY:
            return self._record_why(positional(params.Note, name, arguments))
        if name in names.PAGE_COMMANDS:
            return self._pages.execute(name, arguments)
        if name == names.INIT:
            return self._first_run.start(**dict(positional(params.Capture, name, arguments)))
        if name == names.DRAFT_DECISION:
            return self._draft_decision(positional(params.Line, name, arguments))
        if name == names.RESTORE:
            return self._dismissals.restore(**dict(positional(params.MaybeNamed, name, arguments)))
        if name == names.FIX_ALL:
            return fix_all.run(self._workspace, positional(params.File, name, arguments).uri, self._client, self._pool)
        named = positional(params.Named, name, arguments)
        if name in names.DISMISSALS:
            return self._dismissals.dismiss(name, named.uri, named.id)
        project = self._workspace.session_for(named.uri).project
        return self._open_decision(project, named.id, self._workspace.locate(named.uri).path if named.uri else "")

    async def _switch_mode(self, mode: object, *, is_quiet: bool) -> None:
        if not isinstance(mode, str) or (mode := mode.strip().lower()) not in DEFAULTS:
            raise CtxError(f"{one_line(repr(mode), 40)} is not a mode; choose flow, balanced or quality.")
        self._set_mode(mode)
        if not is_quiet:
            self._client.inform(f"This editor is now in {mode} mode.")

    async def _open_decision(self, project: Project, id: str, near: str) -> None:
        if (decision := await self._pool.run(lambda: project.decisions.named(id, near=near))) is None:
            raise CtxError(f"No decision has the id {one_line(id, 80)}; `ctx decisions` lists them.")
        if not await self._client.show(project.root / decision.path):
            summary = f": {one_line(decision.summary, 400)}" if decision.summary else ""
            self._client.inform(f"{one_line(f'{decision.id} {decision.title}', 200)}, in {decision.path}{summary}")

    async def _draft_decision(self, asked: params.Line) -> None:
        file = self._workspace.locate(asked.uri)
        project = _require_store(file.session.project)
        history = await self._pool.run(lambda: project.lines.in_buffer(file.path, file.text()))
        line = (await self._pool.run(file.in_text, range(asked.line, asked.line + 1)))[0]
        await draft_decision(project, history, line, self._client, self._pool)

    async def _record_why(self, asked: params.Note) -> None:
        file = self._workspace.locate(asked.uri)
        project, text = _require_store(file.session.project), await self._pool.run(file.text)
        first, last = sorted([asked.first_line, asked.last_line])
        lines = await self._pool.run(file.in_text, range(first, last + 1))
        lines = await self._pool.run(lines_to_note, file.path, text, lines)
        record = partial(self._record, project, file.path, text, lines)
        if asked.text is not None:
            return await record(asked.text)
        where = one_line(shown_lines(file.path, text, lines).label, 200)
        await self._forms.open(project, "reason", f"why {where} is there.\n     Saving records it.", record)

    async def _record(self, project: Project, path: str, text: str, lines: range, reason: str) -> None:
        await self._pool.run(lambda: project.notes.record(reason, [(path, lines)], {path: text}))
        # A reason that is given at the guard's question also answers it.
        buffer = next((each for each in self._workspace.buffers.values() if each.file == project.root / path), None)
        for finding in buffer.checked.findings if buffer and buffer.checked else []:
            if buffer and finding.id in buffer.session.guard.shown and finding.line - 1 in lines:
                await self._dismissals.dismiss(names.DISMISS, buffer.uri, finding.id)
        self._client.inform(f"Recorded why {shown_lines(path, text, lines).label} is there.")


def _require_store(project: Project) -> Project:
    if not project.layout.initialised:
        raise CtxError(f"{project.root} has no store to record this in; run `ctx init` first.")
    return project

"""Runs the commands that code actions, lenses and links send, such as "why" and "dismiss"."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.line_ranges import existing_lines
from ctx_ls.base.text import digest, file_stamp, one_line
from ctx_ls.findings.ranking.modes import DEFAULTS
from ctx_ls.history.notes import lines_to_note
from ctx_ls.lsp import fix_all, names, pages, params
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.dismissals import Dismissals
from ctx_ls.lsp.drafts import draft_decision
from ctx_ls.lsp.notes import NoteForm, place_of
from ctx_ls.lsp.params import positional
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.workspace import Workspace
from ctx_ls.project import Project
from ctx_ls.queries.file_history import FileHistory
from ctx_ls.queries.labels import byline, commit_label, source_label
from ctx_ls.store.rows import Intent

_WHY_SECONDS = 5


@dataclass(eq=False)
class Commands:
    _workspace: Workspace
    _client: Client
    _pool: Pool
    _set_mode: Callable[[str], None]

    def __post_init__(self) -> None:
        self._dismissals = Dismissals(self._workspace, self._client, self._pool)
        self._forms: list[NoteForm] = []
        self._pages: set[Path] = set()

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
        if name == names.WHY:
            return self._why(positional(params.Lines, name, arguments))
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
        if name == names.OPEN_INTENT:
            return self._open_intent(project, named.id)
        if name == names.OPEN_COMMIT:
            return self._open_commit(project, named.id)
        return self._open_decision(project, named.id, self._workspace.locate(named.uri).path if named.uri else "")

    async def _switch_mode(self, mode: object, *, is_quiet: bool) -> None:
        if not isinstance(mode, str) or (mode := mode.strip().lower()) not in DEFAULTS:
            raise CtxError(f"{one_line(repr(mode), 40)} is not a mode; choose flow, balanced or quality.")
        self._set_mode(mode)
        if not is_quiet:
            self._client.inform(f"This editor is now in {mode} mode.")

    async def _why(self, asked: params.Lines) -> None:
        file = self._workspace.locate(asked.uri)
        lines = await self._pool.run(file.in_text, range(asked.line, max(asked.line, asked.last_line or 0) + 1))
        project = file.session.project

        def tell() -> tuple[str, str, str]:
            history = project.lines.in_buffer(file.path, file.text())
            told = project.stories.tell_of(history, lines, _WHY_SECONDS)
            if not ((story := told.main_story()) and story.summary):
                raise CtxError(f"No prompt and no commit is recorded for {place_of(file.path, history.text, lines)}.")
            page = pages.page_of_lines(project, told, _intents_behind(history, lines))
            reason = f" Agent: {one_line(story.intent.reason, 300)}" if story.intent and story.intent.reason else ""
            return digest(page), page, f"{story.summary.text} ({source_label(story)}){reason}"

        await self._show(project, *await self._pool.run(tell))

    async def _open_intent(self, project: Project, id: str) -> None:
        intent = await self._pool.run(project.intents.named, id)
        reason = f" Agent: {one_line(intent.reason, 300)}" if intent.reason else ""
        message = f"{one_line(intent.headline, 600)} ({one_line(byline(intent), 160)}){reason}"
        await self._show(project, intent.id, await self._pool.run(pages.page_of, project, [intent]), message)

    async def _open_commit(self, project: Project, id: str) -> None:
        def read() -> tuple[str, str, str]:
            if (sha := project.git.commit_named(id)) is None:
                raise CtxError(f"This repository has no commit {one_line(id, 80)}.")
            commit = project.commits.details([sha])[sha]
            message = f"{sha[:7]} {commit_label(commit)} ({one_line(commit.author, 60)}) {one_line(commit.body, 400)}"
            return sha, pages.page_of_commit(project, commit), message.strip()

        await self._show(project, *await self._pool.run(read))

    async def _show(self, project: Project, id: str, page: str, message: str) -> None:
        """An editor that cannot open a page gets the message."""

        def write() -> Path:
            self._pages.add(file := pages.write(project, f"why-{id[:8]}", page))
            return file

        if not (self._client.can_show and await self._client.show(await self._pool.run(write))):
            self._client.inform(message)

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
        if asked.text is not None:
            await self._record(project, file.path, text, lines, asked.text)
            return
        form = await self._pool.run(NoteForm.create, project, file.path, text, lines)
        self._forms.append(form)
        if not await self._client.show(form.file):
            self._client.inform(f"Write the reason in {form.file}, and save it.")

    async def _record(self, project: Project, path: str, text: str, lines: range, reason: str) -> None:
        await self._pool.run(lambda: project.notes.record(reason, [(path, lines)], {path: text}))
        # A reason that is given at the guard's question also answers it.
        buffer = next((each for each in self._workspace.buffers.values() if each.file == project.root / path), None)
        for finding in buffer.checked.findings if buffer and buffer.checked else []:
            if buffer and finding.id in buffer.session.guard.shown and finding.line - 1 in lines:
                await self._dismissals.dismiss(names.DISMISS, buffer.uri, finding.id)
        self._client.inform(f"Recorded why {place_of(path, text, lines)} is there.")

    def note_form_stamps(self) -> object:
        return [file_stamp(each.file) for each in self._forms]

    def delete_pages(self) -> None:
        for file in (*self._pages, *(each.file for each in self._forms)):
            with suppress(OSError):
                file.unlink()

    async def record_saved_notes(self) -> None:
        """Polls the note forms, because an editor need not report the save of a Markdown file."""
        for each in self._forms:
            try:
                if reason := each.take_reason():
                    await self._record(each.project, each.path, each.text, each.lines, reason)
            except CtxError as error:
                self._client.show_message(str(error))


def _require_store(project: Project) -> Project:
    if not project.layout.initialised:
        raise CtxError(f"{project.root} has no store to record this in; run `ctx init` first.")
    return project


def _intents_behind(history: FileHistory, lines: range) -> list[Intent]:
    """Returns the intents behind lines, latest first, with those whose lines were since rewritten at the end."""
    existing_lines(history.path, lines, len(history.lines))
    return [each.intent for each in sorted(history.contributions(lines[0], lines[-1]), key=lambda each: not each.lines)]

"""Runs the commands that open a page, and follows the references in one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lsprotocol import types as lsp

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest, one_line, read_text, split_lines
from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp import names, params
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.forms import Forms
from ctx_ls.lsp.pages.answers import answers_page
from ctx_ls.lsp.pages.files import write_page
from ctx_ls.lsp.pages.records import commit_page, intent_page
from ctx_ls.lsp.pages.references import reference_at
from ctx_ls.lsp.pages.story import story_page
from ctx_ls.lsp.pages.styles import LinkedStyle, Page, PageStyle, ShownLines, to_html
from ctx_ls.lsp.params import parsed, positional
from ctx_ls.lsp.pools import Pool
from ctx_ls.lsp.uris import real_path
from ctx_ls.lsp.workspace import ProjectFile, Workspace
from ctx_ls.project import Project

Writer = Callable[[PageStyle], Page]
_UNWRAPPED_WIDTH = 80


@dataclass(eq=False)
class PageCommands:
    _workspace: Workspace
    _client: Client
    _pool: Pool
    _forms: Forms

    def __post_init__(self) -> None:
        self._files: set[Path] = set()
        # Helix does not wrap long lines by default. The other editors do, and would wrap ours a second time.
        self._width = _UNWRAPPED_WIDTH if self._client.name == "helix" else None

    async def execute(self, name: str, arguments: Sequence[object]) -> None:
        if name == names.FOLLOW:
            return await self._follow(positional(params.Cursor, name, arguments))
        if name == names.ASK and (asked := positional(params.Asked, name, arguments)).question is None:
            return await self._ask_for_question(asked.uri)
        project, write = self._writer(name, arguments)
        page = await self._pool.run(write, PageStyle(project, self._width))
        if not (self._client.can_show and await self._client.show(await self._pool.run(self._saved, project, page))):
            self._client.inform(page.message)

    def rendering(self, given: object) -> Callable[[], dict[str, object]]:
        """Prepares the answer to `ctx/page`, for an editor that shows the page itself."""
        asked = parsed(params.PageAddress, names.PAGE, given)
        project, write = self._writer(asked.command, asked.arguments)

        def render() -> dict[str, object]:
            page = write(LinkedStyle(project))
            return {"title": page.title, "html": to_html(page)}

        return render

    def _writer(self, name: str, arguments: Sequence[object]) -> tuple[Project, Writer]:
        """Reads the buffers on the event loop, and returns the rest of the work, which any thread may run."""
        if name == names.WHY:
            lines = positional(params.Lines, name, arguments)
            file = self._workspace.locate(lines.uri)
            return file.session.project, partial(_story, file, lines)
        project = self._workspace.session_for(positional(params.Anywhere, name, arguments).uri).project
        if name == names.ASK:
            question = positional(params.Asked, name, arguments).question or ""
            return project, partial(answers_page, question, progress=self._client.progress)
        if name not in (names.OPEN_INTENT, names.OPEN_COMMIT):
            raise CtxError(f"{one_line(name, 80)} is not a command that opens a page.")
        id = positional(params.Named, name, arguments).id
        if name == names.OPEN_INTENT:
            return project, lambda style: intent_page(project.intents.named(id), style)
        return project, lambda style: commit_page(_commit_named(project, id), style)

    async def _ask_for_question(self, uri: str | None) -> None:
        project = self._workspace.session_for(uri).project
        wanted = "your question about this project's history.\n     Saving asks it."
        await self._forms.open(project, "question", wanted, lambda text: self.execute(names.ASK, [uri, text]))

    def _saved(self, project: Project, page: Page) -> Path:
        self._files.add(file := write_page(project, f"why-{digest(page.text)[:8]}", page.text))
        return file

    def delete_files(self) -> None:
        for file in list(self._files):
            with suppress(OSError):
                file.unlink()

    async def definition(self, uri: str, position: lsp.Position) -> list[lsp.Location] | None:
        """Answers go-to-definition inside a page."""
        if not (destination := self._destination(uri, position.line, position.character)):
            return None
        found = await self._pool.attempt(destination)
        return [lsp.Location(found[0].as_uri(), found[1])] if found else None

    async def _follow(self, asked: params.Cursor) -> None:
        destination = self._destination(asked.uri, asked.line, asked.character)
        if not (destination and (found := await self._pool.run(destination))):
            raise CtxError("This line names no file, prompt or commit to open.")
        await self._client.show(*found)

    def _destination(self, uri: str, line: int, column: int) -> Callable[[], tuple[Path, lsp.Range] | None] | None:
        file = real_path(uri)
        if not (file and (project := self._workspace.project_of_page(file))):
            return None

        def find() -> tuple[Path, lsp.Range] | None:
            found = reference_at(project, "".join(split_lines(read_text(file, file.name))[line : line + 1]), column)
            if found is None:
                return None
            if isinstance(found, ShownLines):
                return project.root / found.path, _start_of(found.start - 1)
            style = PageStyle(project, self._width)
            page = commit_page(found, style) if isinstance(found, CommitDetails) else intent_page(found, style)
            return self._saved(project, page), _start_of(0)

        return find


def _start_of(line: int) -> lsp.Range:
    return lsp.Range(lsp.Position(line, 0), lsp.Position(line, 0))


def _story(file: ProjectFile, asked: params.Lines, style: PageStyle) -> Page:
    lines = file.in_text(range(asked.line, max(asked.line, asked.last_line or 0) + 1))
    return story_page(file.path, file.text(), lines, style)


def _commit_named(project: Project, id: str) -> CommitDetails:
    if (sha := project.git.commit_named(id)) is None:
        raise CtxError(f"This repository has no commit {one_line(id, 80)}.")
    return project.commits.details([sha])[sha]

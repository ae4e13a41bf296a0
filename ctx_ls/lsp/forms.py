"""Asks the user for text through a file, as git does for a commit message, because LSP cannot ask for text."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text, split_lines
from ctx_ls.lsp.client import Client
from ctx_ls.lsp.pages.files import write_page
from ctx_ls.lsp.pools import Pool
from ctx_ls.project import Project
from ctx_ls.store.files import writing

_SCISSORS = "<!-- Write above this line"
OnSaved = Callable[[str], Awaitable[None]]


@dataclass
class _Form:
    file: Path
    stamp: object
    on_saved: OnSaved
    text: str = ""

    def take_text(self) -> str | None:
        """Returns the saved text if it is new, and deletes the form's file."""
        if (stamp := file_stamp(self.file)) in (None, self.stamp):
            return None
        self.stamp = stamp
        written = read_text(self.file, self.file.name).partition(_SCISSORS)[0]
        # What was typed is not redacted, so it does not stay here.
        with writing(self.file):
            self.file.unlink()
        if (text := "\n".join(split_lines(written)).strip()) in ("", self.text):
            return None
        self.text = text
        return text


class Forms:
    def __init__(self, client: Client, pool: Pool) -> None:
        self._client = client
        self._pool = pool
        self._forms: list[_Form] = []

    async def open(self, project: Project, noun: str, wanted: str, on_saved: OnSaved) -> None:
        """`wanted` ends the sentence "Write above this line", and says what saving does."""
        text = f"\n{_SCISSORS} {wanted.replace('-->', '')} Close the file unsaved to give up. -->\n"
        file = await self._pool.run(write_page, project, f"{noun}-{secrets.token_hex(3)}", text)
        self._forms.append(_Form(file, file_stamp(file), on_saved))
        if not await self._client.show(file):
            self._client.inform(f"Write the {noun} in {file}, and save it.")

    def stamps(self) -> object:
        return [file_stamp(each.file) for each in self._forms]

    def take_saved(self) -> None:
        """Polls the files, because an editor need not report the save of a Markdown file."""
        for each in self._forms:
            try:
                if text := each.take_text():
                    self._client.in_background(each.on_saved(text))
            except CtxError as error:
                self._client.show_message(str(error))

    def delete_files(self) -> None:
        for each in self._forms:
            with suppress(OSError):
                each.file.unlink()

"""Validates the parameters of the messages and commands that ctx-ls adds to LSP."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from lsprotocol import types as lsp
from pydantic import Field, ValidationError

from ctx_ls.base.errors import CtxError
from ctx_ls.findings.model import Model
from ctx_ls.findings.running import forwarded
from ctx_ls.lsp.document import Document
from ctx_ls.settings.loading import error_message

M = TypeVar("M", bound=Model)
Index = Annotated[int, Field(ge=0)]
_LARGEST = 2**31 - 1


class Position(Model):
    line: Index
    character: Index

    def to_lsp(self) -> lsp.Position:
        # Editors say "to the end of the line" with the largest number that they have.
        return lsp.Position(min(self.line, _LARGEST), min(self.character, _LARGEST))


class Range(Model):
    start: Position
    end: Position

    def to_lsp(self) -> lsp.Range:
        return lsp.Range(self.start.to_lsp(), self.end.to_lsp())


class Anywhere(Model):
    uri: str | None = None


class File(Model):
    uri: str


class Origins(File):
    commits: bool = False


class Focus(Model):
    uri: str | None
    range: Range | None = None


class Tab(File):
    dirty: bool = False


class OpenTabs(Model):
    tabs: list[Tab]


class MaybeNamed(Anywhere):
    id: str | None = None


class Search(Anywhere):
    query: str = ""
    limit: int = Field(default=50, ge=1, le=10_000)


class Named(Anywhere):
    id: str


class Line(File):
    line: Index


class Lines(Line):
    last_line: Index | None = None


class Cursor(Line):
    character: Index = 0


class Asked(Anywhere):
    question: str | None = None


class Capture(Anywhere):
    history: bool | None = None


class PageAddress(Model):
    command: str
    arguments: list[object] = []


class Note(File):
    first_line: Index
    last_line: Index
    text: str | None = None


class _CodeDescription(Model):
    href: str | None = None


class _Diagnostic(Model):
    range: Range
    message: str
    severity: int | None = None
    code: int | str | None = None
    source: str | None = None
    tags: list[int] | None = None
    code_description: _CodeDescription | None = Field(default=None, alias="codeDescription")


class Forwarded(File):
    version: int | None = None
    diagnostics: list[_Diagnostic]

    def in_document(self, document: Document) -> list[forwarded.Diagnostic]:
        """Converts the diagnostics, without any of our own that the editor sent back."""
        return [
            forwarded.Diagnostic(
                each.source or "",
                "" if each.code is None else str(each.code),
                each.message,
                document.checker_point(each.range.start.to_lsp()),
                document.checker_point(each.range.end.to_lsp()),
                each.severity or lsp.DiagnosticSeverity.Error,
                lsp.DiagnosticTag.Unnecessary in (each.tags or []),
                each.code_description.href if each.code_description else None,
                each.range.start.line,
            )
            for each in self.diagnostics
            if (each.source or "").partition(" ")[0] != "ctx"
        ]


def parsed(model: type[M], name: str, params: object) -> M:
    try:
        # An empty Lua table arrives as a list.
        return model.model_validate(params or {})
    except ValidationError as error:
        detail = error.errors()[0]
        where = ".".join(map(str, detail["loc"])) or "the parameter"
        raise CtxError(f"{name}: {where} {error_message(detail)}.") from None


def positional(model: type[M], name: str, arguments: Sequence[object]) -> M:
    """Validates a command's arguments, which come in the order of the model's fields."""
    return parsed(model, name, dict(zip(model.model_fields, arguments, strict=False)))

"""Reads findings in ctx-ls's own JSON format."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from ctx_ls.findings.formats.report import Entry
from ctx_ls.findings.model import Model, Severity
from ctx_ls.findings.spans import FileLocator
from ctx_ls.settings.loading import error_message
from ctx_ls.settings.values import Keyword

_PASSED_ON = ("message", "severity", "blocking", "category", "detail", "suggestion", "auto_fixable", "fix_command")


class _NativeFinding(Model):
    file: str
    message: str = Field(min_length=1)
    id: str | int | None = None
    agent: str = Field(default="external", min_length=1, max_length=100)
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    severity: Annotated[Severity, Keyword] = "warning"
    blocking: bool = False
    category: str = "lint"
    code: str | None = None
    detail: str | None = None
    suggestion: str | None = None
    auto_fixable: bool = False
    fix_command: str | None = None
    is_new: bool | None = None
    caused_by_recent_change: bool = False
    context: dict[str, Any] = Field(default_factory=dict)


def entry(data: Any, files: FileLocator) -> Entry:
    try:
        given = _NativeFinding.model_validate({key: value for key, value in data.items() if value is not None})
    except ValidationError as error:
        detail = error.errors()[0]
        raise ValueError(f"a finding's {detail['loc'][0]} {error_message(detail)}") from None
    if (path := files.relative(given.file)) is None:
        raise ValueError(f"{given.file} is outside the repository")
    line, url = (given.line or 1) - 1, given.context.get("documentation_url")
    problem = files.problem(
        path,
        (line, given.column - 1 if given.column else None),
        ((given.end_line or line + 1) - 1, given.end_column) if given.end_column else None,
        code=given.code or given.category,
        documentation_url=url if isinstance(url, str) else None,
        **{name: getattr(given, name) for name in _PASSED_ON},
    )
    is_new = True if given.is_new is None and given.caused_by_recent_change else given.is_new
    return Entry(given.agent, path, problem, key=None if given.id is None else str(given.id), is_new=is_new)

"""Completes keys and values in project.yaml and constraints.yaml, from the models that read them."""

import re
import types
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from lsprotocol import types as lsp
from pydantic.fields import FieldInfo

from ctx_ls.base.yaml_documents import snake_case
from ctx_ls.findings.checkers import CHECKERS, SLOW_CHECKERS
from ctx_ls.knowledge.constraints import KINDS, Constraint
from ctx_ls.project import Project
from ctx_ls.settings.team import ProjectSettings
from ctx_ls.settings.values import SettingsModel
from ctx_ls.store.layout import CONSTRAINTS_FILE
from ctx_ls.syntax.patterns import LANGUAGES

_KEY = re.compile(r"([ \t-]*)([\w-]+):")


def completions(project: Project, path: str, above: list[str], typed: str) -> list[lsp.CompletionItem]:
    """`above` are the lines before the cursor's, and `typed` is the current line up to the cursor."""
    # The line may go on inside braces, as in `- {pattern: x, lang`.
    piece = re.split(r"[{,]", typed)[-1] if "{" in typed else typed
    parents = _parents(above, len(typed) - len(typed.lstrip(" \t-")))
    key = _KEY.match(piece)
    if path == CONSTRAINTS_FILE and not key and len(parents) < 2:
        return [_item(f"{name}: ", None) for name in (KINDS if parents else ["constraints"])]
    model: Any = Constraint if path == CONSTRAINTS_FILE else ProjectSettings
    names = [*(parents[2:] if path == CONSTRAINTS_FILE else parents), *([snake_case(key[2])] if key else [])]
    for name in names:
        field = _fields(model).get(name)
        model = field and next((each for each in _types(field.annotation) if _fields(each)), field.annotation)
    if _fields(model) and not key:
        return [_item(f"{name}: ", field.description) for name, field in _fields(model).items()]
    return [_item(value, detail) for value, detail in _values(project, names[-1] if names else "", model)]


def _parents(above: list[str], indent: int) -> list[str]:
    found: list[str] = []
    for line in reversed(above):
        if (key := _KEY.match(line)) and len(key[1]) < indent:
            found.insert(0, snake_case(key[2]))
            indent = len(key[1])
    return found


def _fields(model: Any) -> dict[str, FieldInfo]:
    is_section = isinstance(model, type) and issubclass(model, SettingsModel)
    return {field.alias or name: field for name, field in model.model_fields.items()} if is_section else {}


def _types(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) in (Union, types.UnionType, list, Annotated):
        yield from (inner for each in get_args(annotation) for inner in _types(each))
    else:
        yield annotation


def _values(project: Project, name: str, annotation: Any) -> Iterator[tuple[str, str | None]]:
    if name == "decision":
        yield from ((decision.id, decision.title) for decision in project.decisions.all())
    elif name == "language":
        yield from ((language, None) for language in LANGUAGES)
    elif name.endswith("_checkers"):
        yield from ((checker.name, None) for checker in (*CHECKERS, *SLOW_CHECKERS))
    for kind in _types(annotation):
        choices = get_args(kind) if get_origin(kind) is Literal else ("true", "false") if kind is bool else ()
        yield from ((choice, None) for choice in choices)


def _item(text: str, detail: str | None) -> lsp.CompletionItem:
    kind = lsp.CompletionItemKind.Property if text.endswith(": ") else lsp.CompletionItemKind.Value
    return lsp.CompletionItem(text.removesuffix(": "), kind=kind, detail=detail, insert_text=text)

"""Turns functions into MCP tools: their signatures give the schemas, and check the arguments."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError, create_model

from ctx_ls.base.errors import CtxError, cause
from ctx_ls.base.text import one_line, without_surrogates
from ctx_ls.briefing.budget import compact
from ctx_ls.briefing.json_forms import Answer
from ctx_ls.mcp_server.protocol import INVALID_PARAMS, Json, error

# Gemini CLI adds this to every tool, and passes it on.
_CLIENTS_OWN = {"wait_for_previous"}


class _Tool(NamedTuple):
    function: Callable[..., Answer]
    arguments: type[BaseModel]
    hints: Json


class ToolSet:
    def __init__(self, warning: str) -> None:
        """A `warning` is added to every answer."""
        self._warning = warning
        self._tools: dict[str, _Tool] = {}

    def tool(self, **hints: bool) -> Callable[[Callable[..., Answer]], None]:
        def add(function: Callable[..., Answer]) -> None:
            fields: dict[str, Any] = {
                name: (each.annotation, ... if each.default is each.empty else each.default)
                for name, each in inspect.signature(function).parameters.items()
            }
            # By default a tool counts as reaching the outside world, and Codex asks before such a tool writes.
            tool = _Tool(function, create_model(function.__name__, **fields), hints | {"openWorldHint": False})
            self._tools[function.__name__] = tool

        return add

    def answer(self, method: str, params: Json) -> Json:
        if method == "tools/list":
            return {"result": {"tools": [_described(name, tool) for name, tool in self._tools.items()]}}
        name, arguments = str(params.get("name")), params.get("arguments") or {}
        if name not in self._tools:
            return error(INVALID_PARAMS, f"Unknown tool: {name}")
        if not isinstance(arguments, dict):
            return error(INVALID_PARAMS, "A tool's arguments must be an object.")
        try:
            text = without_surrogates(compact(self._call(self._tools[name], arguments)))
        except CtxError as fault:
            return {"result": _text(without_surrogates(f"Error executing tool {name}: {fault}"), is_error=True)}
        # Some clients show the model only the text, and others only the object.
        return {"result": _text(text, is_error=False) | {"structuredContent": json.loads(text)}}

    def _call(self, tool: _Tool, arguments: Json) -> Answer:
        known, warnings = tool.arguments.model_fields, [self._warning]
        # A misspelt argument gives the answer to another question. It is no error, since a client may add its own.
        if unknown := sorted(arguments.keys() - known.keys() - _CLIENTS_OWN):
            warnings.append(f"Ignored {one_line(', '.join(unknown), 100)}: the arguments are {', '.join(known)}.")
        given = {name: _unquoted(value, known[name].annotation) for name, value in arguments.items() if name in known}
        try:
            checked = tool.arguments.model_validate(given)
        except ValidationError as faults:
            raise CtxError("; ".join(f"{each['loc'][0]}: {each['msg']}" for each in faults.errors())) from None
        try:
            answer = tool.function(**dict(checked))
        except OSError as fault:
            raise CtxError(f"Cannot use {one_line(str(fault.filename or 'a file'), 200)}: {cause(fault)}.") from None
        return {"warning": " ".join(warnings).strip(), **answer} if any(warnings) else answer


def _unquoted(value: object, annotation: object) -> object:
    """Some models send a list, or null, as a string of JSON."""
    if isinstance(value, str) and str not in (annotation, *get_args(annotation)):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _text(text: str, *, is_error: bool) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _described(name: str, tool: _Tool) -> Json:
    schema = _without_title(tool.arguments.model_json_schema())
    schema["properties"] = {key: _without_null(_without_title(each)) for key, each in schema["properties"].items()}
    return {
        "name": name,
        "description": inspect.getdoc(tool.function),
        "inputSchema": schema,
        "annotations": tool.hints,
    }


def _without_title(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key != "title"}


def _without_null(schema: Json) -> Json:
    """Drops "or null" from a type. It costs tokens, and a client that needs one `type` would have to guess."""
    if "anyOf" not in schema:
        return schema
    (only,) = (each for each in schema["anyOf"] if each["type"] != "null")
    return dict(only)

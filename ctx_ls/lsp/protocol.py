"""Corrects pygls's handling of messages where it departs from the LSP specification or from our needs."""

import inspect
import linecache
from collections.abc import Generator
from enum import Enum, EnumType
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    LanguageServerProtocol,
    default_converter,
    lsp_method,
)

from ctx_ls.lsp import names


def _member_or_value(value: object, kind: type[Enum]) -> object:
    return next((member for member in kind if member.value == value), value)


def free_what_attrs_leaves() -> None:
    """For each LSP type, attrs keeps its methods' source and a copy of the module's globals, 6 MB in all.

    Call this before any other thread uses those types.
    """
    linecache.clearcache()
    shared = vars(lsp)
    for kind in shared.values():
        if isinstance(kind, type) and hasattr(kind, "__attrs_attrs__") and kind.__module__ == lsp.__name__:
            own = inspect.getattr_static(kind, "__init__").__globals__
            if own is not shared:
                needed = {name: value for name, value in own.items() if not isinstance(shared.get(name), type)}
                own.clear()
                own.update(needed)


def lenient_converter() -> Any:
    """LSP's enumerations grow, and the specification says that a value which one side does not know is no error."""
    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(lsp).values():
        if isinstance(kind, EnumType):
            converter.register_structure_hook(kind, _member_or_value)
    return converter


class Protocol(LanguageServerProtocol):
    _is_initialised = False

    @lsp_method(lsp.INITIALIZE)
    def lsp_initialize(self, params: lsp.InitializeParams) -> Generator[Any, Any, lsp.InitializeResult]:
        self._is_initialised = True
        # Most main servers pick UTF-16, and Neovim warns when servers on one buffer differ.
        general = params.capabilities.general
        if general and lsp.PositionEncodingKind.Utf16 in (general.position_encodings or []):
            general.position_encodings = [lsp.PositionEncodingKind.Utf16]
        return (yield from super().lsp_initialize(params))

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Leaves the parameters of our own messages as plain JSON, which params.py validates."""
        if "jsonrpc" not in data or (method := data.get("method")) not in (*names.QUERIES, *names.NOTIFICATIONS):
            return self._structured(data)
        if "id" in data:
            return JsonRPCRequestMessage(data["id"], method, data["jsonrpc"], data.get("params"))
        return JsonRPCNotification(method, data["jsonrpc"], data.get("params"))

    def _structured(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcInvalidParams:
            if "id" in data and "method" in data:
                self._refuse(data["id"], lsp.ErrorCodes.InvalidParams, f"The parameters do not fit {data['method']}.")
            raise

    def handle_message(self, message: Any) -> None:
        """Answers every request, even one that comes too early or too late."""
        method = getattr(message, "method", None)
        if method in (None, lsp.EXIT) or (self._is_initialised != (method == lsp.INITIALIZE) and not self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            code = lsp.ErrorCodes.InvalidRequest if self._is_initialised else lsp.ErrorCodes.ServerNotInitialized
            self._refuse(message.id, code, "`initialize` comes first, once; only `exit` may follow `shutdown`.")

    def _refuse(self, id: int | str, code: lsp.ErrorCodes, why: str) -> None:
        self._send_response(id, error=lsp.ResponseError(code, why))

"""Speaks MCP on stdio, as a server that has only tools.

Every running agent starts a server, and the official library would cost each of them 40 MB and a second. The tests use
that library's client.
"""

import json
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from ctx_ls import __version__

Json = dict[str, Any]
AskTools = Callable[[str, Json], Json]
"""Takes `tools/list` or `tools/call` with its parameters, and returns a reply's `result` or `error` under that key."""

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
_UNSUPPORTED_VERSION = -32022
_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# From this version on there is no handshake, and each request names its version in `_meta`.
_STATELESS_VERSION = "2026-07-28"
_VERSION_KEY, _SERVER_KEY = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/serverInfo"
_SERVER = {"name": "ctx", "version": __version__}
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_MAX_MESSAGE_BYTES = 64_000_000
_THREADS = 8


def error(code: int, message: str, **details: object) -> Json:
    return {"error": {"code": code, "message": message} | ({"data": details} if details else {})}


class McpConnection:
    def __init__(self, instructions: str, ask_tools: AskTools) -> None:
        self._about: Json = {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}
        self._ask_tools = ask_tools
        self._awaited: set[str] = set()
        """The ids, as JSON, of the requests that are neither answered nor cancelled."""
        self._writing = threading.Lock()

    def serve(self, messages: IO[bytes]) -> None:
        """Returns when the input has ended and every request is answered."""
        pool = ThreadPoolExecutor(_THREADS, "tool")
        while line := messages.readline(_MAX_MESSAGE_BYTES):
            if len(line) == _MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
                self._send(None, error(INVALID_REQUEST, f"A message was over {_MAX_MESSAGE_BYTES // 1_000_000} MB."))
                while line and not line.endswith(b"\n"):
                    line = messages.readline(_MAX_MESSAGE_BYTES)
            elif line.strip() and (request := self._request_in(line)):
                self._awaited.add(json.dumps(request["id"]))
                pool.submit(self._answer, request["id"], request["method"], request.get("params") or {})
        pool.shutdown()

    def _request_in(self, line: bytes) -> Json | None:
        """Deals at once with anything that is not a valid request."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as fault:
            self._send(None, error(PARSE_ERROR, f"The message is not JSON: {fault}"))
            return None
        match message:
            case {"method": str(), "id": str() | int()} if isinstance(message.get("params") or {}, dict):
                return dict(message)
            case {"method": "notifications/cancelled", "params": {"requestId": id}}:
                self._awaited.discard(json.dumps(id))
            case {"method": _, "id": id}:
                self._send(id, error(INVALID_REQUEST, "A request needs an id, a method, and its params as an object."))
            case {"method": _} | {"result": _} | {"error": _}:
                pass  # No other notification concerns us, and we ask the client nothing.
            case _:
                self._send(None, error(INVALID_REQUEST, "Each line must hold one JSON-RPC message."))
        return None

    def _answer(self, id: str | int, method: str, params: Json) -> None:
        try:
            reply = self._reply_in_version(method, params)
        except Exception as fault:
            traceback.print_exc()
            reply = error(INTERNAL_ERROR, f"Internal error ({type(fault).__name__}).")
        if json.dumps(id) in self._awaited:
            self._awaited.discard(json.dumps(id))
            self._send(id, reply)

    def _reply_in_version(self, method: str, params: Json) -> Json:
        meta = params.get("_meta")
        if method == "initialize" or (version := meta.get(_VERSION_KEY) if isinstance(meta, dict) else None) is None:
            return self._reply(method, params)
        if version != _STATELESS_VERSION:
            supported = [_STATELESS_VERSION]
            return error(_UNSUPPORTED_VERSION, "Unsupported protocol version", requested=version, supported=supported)
        is_first = method == "server/discover"
        reply = {"result": self._about | {"supportedVersions": [version]}} if is_first else self._reply(method, params)
        if "result" in reply:
            reply["result"] |= {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER}}
            reply["result"] |= {} if method == "tools/call" else {"cacheScope": "private", "ttlMs": 0}
        return reply

    def _reply(self, method: str, params: Json) -> Json:
        if method == "initialize":
            wanted = params.get("protocolVersion")
            version = wanted if wanted in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
            return {"result": self._about | {"protocolVersion": version, "serverInfo": _SERVER}}
        if method in ("tools/list", "tools/call"):
            return self._ask_tools(method, params)
        # Some clients ask for these whatever the capabilities say.
        if method in _EMPTY_LISTS:
            return {"result": {_EMPTY_LISTS[method]: []}}
        return {"result": {}} if method == "ping" else error(METHOD_NOT_FOUND, f"Method not found: {method}")

    def _send(self, id: object, reply: Json) -> None:
        with self._writing, suppress(BrokenPipeError):
            print(json.dumps({"jsonrpc": "2.0", "id": id} | reply, separators=(",", ":")), file=sys.stdout, flush=True)

"""Implements the minimal LSP client with which the demo drives the real server."""

import json
import subprocess
from typing import Any

from ctx_ls.base.errors import CtxError


class ToyEditor:
    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdin and server.stdout
        self._to_server, self._from_server = server.stdin, server.stdout

    def notify(self, method: str, **params: object) -> None:
        self._send({"method": method, "params": params})

    def ask(self, method: str, **params: object) -> Any:
        self._send({"id": method, "method": method, "params": params or None})
        while (message := self._receive()).get("id") != method:
            pass
        return message.get("result")

    def diagnostics(self, version: int) -> Any:
        while True:
            message = self._receive()
            is_published = message.get("method") == "textDocument/publishDiagnostics"
            if is_published and message["params"].get("version") == version:
                return message["params"]["diagnostics"]

    def _send(self, message: dict[str, object]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._to_server.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._to_server.flush()

    def _receive(self) -> Any:
        length = 0
        while header := self._from_server.readline().strip():
            name, _, value = header.partition(b":")
            length = int(value) if name.lower() == b"content-length" else length
        if not length:
            raise CtxError("The language server stopped; run `ctx-ls --version` to check the installation.")
        return json.loads(self._from_server.read(length))

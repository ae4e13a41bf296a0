"""The least client that can time a language server."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

BARE = """
from pygls.lsp.server import LanguageServer
server = LanguageServer("bare", "1")
server.feature("textDocument/hover")(lambda params: None)
server.start_io()
"""
BARE_SERVER = [sys.executable, "-c", BARE]


class Server:
    def __init__(self, repo, command, options=None, *, starts=True):
        self.launched = time.perf_counter()
        self.repo, self.id, self.version = repo, 0, 1
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=repo.root, env=repo.env, **pipes)
        if starts:
            self.start(options)

    def start(self, options=None):
        repo = self.repo
        capabilities = {"textDocument": {"hover": {"contentFormat": ["markdown"]}, "publishDiagnostics": {}}}
        folders = [{"uri": repo.root.as_uri(), "name": "repo"}]
        start = {
            "processId": None,
            "rootUri": repo.root.as_uri(),
            "workspaceFolders": folders,
            "initializationOptions": options,
        }
        sync = self.ask("initialize", start | {"capabilities": capabilities})["capabilities"]["textDocumentSync"]
        self.start_seconds = time.perf_counter() - self.launched
        self.is_incremental = (sync["change"] if isinstance(sync, dict) else sync) == 2
        self.tell("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.process.terminate()
        self.process.communicate()

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def until(self, is_wanted):
        while True:
            head = b"".join(iter(lambda: self.process.stdout.readline() or sys.exit("A server ended."), b"\r\n"))
            message = json.loads(self.process.stdout.read(int(re.search(rb"(?i)length: (\d+)", head)[1])))
            if "method" in message and "id" in message:
                self._send(id=message["id"], result=None)
            elif is_wanted(message):
                return message

    def tell(self, method, params):
        self._send(method=method, params=params)

    def ask(self, method, params):
        return self.reply_to(method, params)["result"]

    def reply_to(self, method, params):
        self.id += 1
        self._send(id=self.id, method=method, params=params)
        return self.until(lambda message: message.get("id") == self.id)

    def open(self, path):
        self.uri, self.text, self.first = (self.repo.root / path).as_uri(), self.repo.read(path), ""
        self.tell(
            "textDocument/didOpen",
            {"textDocument": {"uri": self.uri, "languageId": "python", "version": 1, "text": self.text}},
        )
        return self

    def put_first(self, line):
        """Makes it the first line, in place of the last one that was put there."""
        span = {"start": {"line": 0, "character": 0}, "end": {"line": int(bool(self.first)), "character": 0}}
        self.first, self.version = line + "\n", self.version + 1
        change = {"range": span, "text": self.first} if self.is_incremental else {"text": self.first + self.text}
        self.tell(
            "textDocument/didChange",
            {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [change]},
        )

    def make_mistake(self):
        """Returns once the server has reported it."""
        self.put_first(name := f"oops{self.version}x")
        self.until(lambda message: name in str(message.get("params")))

    def hover(self, line):
        position = {"line": line + bool(self.first), "character": 5}
        return self.ask("textDocument/hover", {"textDocument": {"uri": self.uri}, "position": position})

    def megabytes(self):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def processor_seconds(self):
        return time.clock_gettime(~self.process.pid << 3 | 2)  # the kernel's id for a process's CPU clock

    def settle(self):
        """Waits until it has used next to no processor for a while."""
        used = -1
        while self.processor_seconds() - used > 0.04:
            used = self.processor_seconds()
            time.sleep(2)
        return self

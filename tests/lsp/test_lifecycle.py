from tests.bench.speed.wire import Server
from tests.sandbox import BIN

HOVER = {"textDocument": {"uri": "file:///a.py"}, "position": {"line": 0, "character": 0}}


def test_every_request_is_answered_with_the_specifications_code(repo):
    def error_of(method, params):
        return server.reply_to(method, params)["error"]["code"]

    server = Server(repo, [BIN / "ctx-ls"], starts=False)
    assert error_of("textDocument/hover", HOVER) == -32002
    server.start()
    assert error_of("initialize", {"processId": None, "capabilities": {}}) == -32600
    assert error_of("textDocument/hover", {}) == -32602
    assert error_of("$/unknown", {}) == -32601
    assert server.ask("textDocument/hover", HOVER) is None
    server.ask("shutdown", None)
    assert error_of("textDocument/hover", HOVER) == -32600
    server.tell("exit", None)
    server.process.communicate()
    assert server.process.returncode == 0

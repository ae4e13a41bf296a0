import asyncio
import builtins
import dis
import inspect

from lsprotocol import types as lsp

from ctx_ls.lsp.protocol import free_what_attrs_leaves
from tests.bench.speed.wire import Server
from tests.claude import Session
from tests.editor import until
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


def test_a_document_may_come_before_initialized(repo):
    """Helix does so now and then."""
    repo.write("a.py", "print(oops)\n")
    with Server(repo, [BIN / "ctx-ls"], starts=False) as server:
        server.ask("initialize", {"processId": None, "rootUri": repo.root.as_uri(), "capabilities": {}})
        server.open("a.py")
        server.tell("initialized", {})
        published = server.until(lambda message: message.get("method") == "textDocument/publishDiagnostics")
        assert [each["code"] for each in published["params"]["diagnostics"]] == ["F821"]


def test_values_from_a_later_version_of_the_protocol_are_passed_over(repo):
    repo.write("a.py", "import os\n")
    repo.commit("Read the settings from the environment")
    text = {
        "hover": {"contentFormat": ["html", "markdown"]},
        "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
        "completion": {"completionItemKind": {"valueSet": [0, 26]}, "insertTextMode": 9},
        "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2, 3]}},
    }
    edits = {"resourceOperations": ["copy"], "failureHandling": "ask"}
    capabilities = {"textDocument": text, "workspace": {"workspaceEdit": edits}}
    with Server(repo, [BIN / "ctx-ls"], starts=False) as server:
        start = {"processId": None, "rootUri": str(repo.root), "capabilities": capabilities, "trace": "compact"}
        server.ask("initialize", start)
        server.tell("initialized", {})
        assert server.ask("ctx/status", {})["root"] == str(repo.root)
        server.open("a.py")
        file, position = {"textDocument": {"uri": server.uri}}, {"line": 0, "character": 8}
        assert server.ask("textDocument/hover", file | {"position": position})["contents"]["kind"] == "markdown"
        where = {"range": {"start": position, "end": position}}
        odd = where | {"message": "Odd", "severity": 5, "tags": [7]}
        context = {"diagnostics": [odd], "triggerKind": 3, "only": ["quickfix", "later.kind"]}
        assert "import" in server.ask("textDocument/codeAction", file | where | {"context": context})[0]["title"]
        assert not server.ask("textDocument/willSaveWaitUntil", file | {"reason": 4})


async def test_leaving_while_a_progress_bar_is_asked_for_is_no_error(repo, start_editor):
    async def shut_down_first(params):
        await editor.client.shutdown_async(None)
        # Long enough for the waiting thread to complain.
        await asyncio.sleep(0.5)
        answered.set()

    repo.init()
    editor, answered = await start_editor(repo), asyncio.Event()
    editor.client.protocol.fm.features["window/workDoneProgress/create"] = shut_down_first
    Session(repo).ask("Ship for free").write("ship.py", "RATE = 490\n").reply("word " * 400_000)
    await until(answered.is_set)
    await editor.kill()
    assert editor.messages == []


def test_the_lsp_types_keep_every_global_that_their_methods_use():
    free_what_attrs_leaves()
    kinds = [kind for kind in vars(lsp).values() if hasattr(kind, "__attrs_attrs__")]
    methods = [each for kind in kinds for each in vars(kind).values() if inspect.isfunction(each)]
    used = {
        (step.argval, step.argval in method.__globals__ or hasattr(builtins, step.argval))
        for method in methods
        for step in dis.get_instructions(method)
        if step.opname == "LOAD_GLOBAL"
    }
    assert {is_known for _, is_known in used} == {True}
    assert "Position" not in lsp.Hover.__init__.__globals__

"""The Windows build, from `ctx init` to a hover. It is one test, since every process is slow to start under Wine."""

import json
import time
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from tests.code import CART, NO_PRINT, SHIPPING
from tests.editor import Editor, until
from tests.hooks import Agent
from tests.windows.wine import ROOT, WindowsSession

PROMPT = "Ship for free → 送料無料"
FILE = "src/送料.py"
SECONDS = 180
# The reader goes away before the first line, as `head` may.
UNREAD = """
import os, subprocess, sys
reading, writing = os.pipe()
os.close(reading)
sys.exit(subprocess.call(sys.argv[1:], stdout=writing))
"""


class WindowsEditor(Editor):
    def uri(self, path):
        """VS Code spells a drive so."""
        return (ROOT / path).as_uri().replace("C:", "c%3A")


@pytest.mark.timeout(900)
async def test_the_main_job(wine):
    wine.repo.write("src/cart.py", CART.replace("\n", "\r\n"))
    wine.repo.write(".context/constraints.yaml", NO_PRINT)
    wine.repo.commit("Let people collect items before paying", at=time.time() - 3600)

    run_commands(wine)
    await call_hooks(wine)
    await use_editor(wine)
    assert wine.run("python", "-c", UNREAD, wine.program("ctx"), "--help") == ""
    for script in ("pipe_checks.py", "command_checks.py"):
        assert wine.run("python", f"Z:{Path(__file__).with_name(script)}").strip() == "Checked."


def run_commands(wine):
    assert rf"Ready: {ROOT}\.context" in wine.run("ctx", "init", "--yes")
    WindowsSession(wine).ask(PROMPT).write(FILE, SHIPPING)
    assert "Imported 1 prompt and 1 edit" in wine.run("ctx", "import")
    assert f"\n  {PROMPT}\n" in wine.run("ctx", "why", "SRC\\送料.py:2")

    wine.repo.write("src/cart.py", f"{CART}print('new')\n".replace("\n", "\r\n"))
    findings = json.loads(wine.run("ctx", "check", "--json", status=1))["findings"]
    assert {(each["file"], each["line"], each["code"], each["is_new"]) for each in findings} == {
        ("src/cart.py", 6, "NO-PRINT", False),
        ("src/cart.py", 7, "NO-PRINT", True),
        (FILE, 2, "F821", True),
        (FILE, 4, "F821", True),
    }


async def call_hooks(wine):
    """A hook answers by itself. Once it may, it starts the worker that answers a later one."""

    def hook(**env):
        edit = {"file_path": str(wine.repo.root / "src/new.py"), "content": "print('→')\n"}
        event = json.loads(Agent(wine.repo).event("PreToolUse", tool_name="Write", tool_input=edit))
        output = wine.run("ctx-hook", "claude-code", stdin=json.dumps(wine.on_windows(event)), env=env)
        if faults := next(wine.profile.rglob("hook-faults.jsonl"), None):
            # On a busy machine, Wine can overrun any of a hook's time limits. A fault that lasts fails the test.
            print("The hook is called again, after this fault:", faults.read_text())
            faults.unlink()
            return ""
        # The reply is ASCII JSON, because PowerShell may read it in another encoding.
        assert "src/new.py:1 [NO-PRINT]" in output and "log.info('\\u2192')" in output
        return output

    def is_answered_by_worker():
        imports = hook(CTX_START_WORKER="on", PYTHONPROFILEIMPORTTIME="1")
        return "ctx_ls.hook" in imports and "without_worker" not in imports

    await until(hook, SECONDS)
    await until(is_answered_by_worker, SECONDS)
    await until(lambda: "A hook started a worker" in workers_log(wine), SECONDS)


async def use_editor(wine):
    editor = WindowsEditor(wine.repo)
    await editor.client.start_io("wine", wine.program("ctx-ls"), env=wine.env, cwd=wine.drive)
    await editor.client.initialize_session(lsp.InitializeParams(lsp.ClientCapabilities(), root_uri=editor.uri(".")))
    editor.open("src/cart.py")
    editor.change("src/cart.py", "oops\r\n" + wine.repo.read("src/cart.py"))
    await until(lambda: "F821" in [each.code for each in editor.shown("src/cart.py")], SECONDS)
    await editor.hover_with("collect items before paying", "src/cart.py", 3)
    editor.open(FILE)
    await editor.hover_with(PROMPT, FILE, 2)
    await until(lambda: "The worker stopped: another process takes over" in workers_log(wine), SECONDS)
    call = {"name": "get_intent_for_file", "arguments": {"path": FILE}}
    asked = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    assert json.dumps(PROMPT) in wine.run("ctx", "mcp", stdin=asked + "\r\n")
    await editor.stop()
    assert not [message for message in editor.messages if "Internal error" in message or "Cannot" in message]
    assert "Traceback" not in workers_log(wine)


def workers_log(wine):
    return "".join(log.read_text() for log in (wine.repo.root / ".git/ctx").glob("ctxd-*.log"))

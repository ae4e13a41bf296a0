"""Damaged input may be refused or skipped, but never crashes a reader. CTX_FUZZ_ROUNDS=50 tries much more."""

import hashlib
import json
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from ctx_ls.agents.common.databases import DatabaseReader, tables_in
from ctx_ls.agents.common.shell.effects import authored_paths
from ctx_ls.agents.common.shell.planned_edits import planned_edits
from ctx_ls.agents.common.shell.results import outcome_of_tests
from ctx_ls.agents.common.shell.written_text import shell_changes
from ctx_ls.agents.cursor.logs import CursorDatabase
from ctx_ls.agents.registry import all_agents, parse_event
from ctx_ls.base.clock import to_iso
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import encode, without_surrogates
from ctx_ls.base.yaml_documents import parse_yaml
from ctx_ls.findings.formats import read_report
from ctx_ls.history.capture.backlog import find_logs
from ctx_ls.history.capture.progress import CaptureProgress
from ctx_ls.hooks import edit_preview
from ctx_ls.hooks.respond import respond
from ctx_ls.knowledge.decisions.record import read_record
from ctx_ls.store.rows import Filters
from tests.claude import Session
from tests.code import CART, LEVY, NO_PRINT, SHIP, SHIPPING, TAX
from tests.history import log_writers
from tests.history import test_other_agents as others
from tests.hooks import Agent
from tests.input.mutations import mutants, of_file, of_text, of_value

PATCH = """*** Begin Patch
*** Update File: src/cart.py
*** Move to: src/basket.py
@@ def add(items, sku, qty):
     items.append((sku, qty))
-    return len(items)
+    print(len(items))
*** End of File
*** Add File: a.py
+x = 1
*** Delete File: b.py
*** End Patch"""
COMMAND = """cd src && sed -i -e '2,3s/qty/n/g;/sku/s|a|b|' cart.py; cat > "a b.py" <<'END' | tee -a c
print("$(pwd)")
END
(rm -r *.py; git mv cart.py d) && find . -exec sh -c 'echo `ls` > e' \\; || uv run pytest -q 2>&1"""


def write_other_agents_logs(repo):
    def now():
        return to_iso(time.time())

    creating = {"file_path": "ship.py", "content": SHIPPING}
    patch, shell = others.envelope("ship.py", SHIPPING), json.dumps({"cmd": "echo 1 > a && pytest"})
    changes = {"ship.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}}
    others.codex(
        repo,
        now,
        {"type": "task_started", "turn_id": "turn"},
        {"type": "user_message", "message": SHIP},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "1", "input": patch},
        {"type": "custom_tool_call_output", "call_id": "1", "output": "Success. Updated"},
        {"type": "function_call", "name": "exec_command", "call_id": "2", "arguments": shell},
        {"type": "function_call_output", "call_id": "2", "output": "Process exited with code 0"},
        {"type": "item_completed", "item": {"type": "FileChange", "id": "3", "changes": changes}},
    )
    hashed = hashlib.sha256(bytes(repo.root)).hexdigest()
    call = {"id": "1", "name": "write_file", "args": creating, "status": "success"}
    others.log(
        repo,
        f".gemini/tmp/{hashed}/chats/session-one.jsonl",
        {"sessionId": "one", "projectHash": hashed},
        {"id": "u", "timestamp": now(), "type": "user", "content": [{"text": SHIP}]},
        {"id": "g", "timestamp": now(), "type": "gemini", "content": "Done.", "toolCalls": [call]},
    )
    reply = f"ship.py\n```\n{others.block('', SHIPPING)}```"
    repo.write(".aider.chat.history.md", others.aider_header() + others.aider(SHIP, reply, "Applied edit to ship.py"))
    others.cursor_transcript(repo, (SHIP, "Write", creating), (LEVY, "ApplyPatch", patch))
    window = repo.home / ".config/Code/User/workspaceStorage/1"
    repo.write(window / "workspace.json", json.dumps({"folder": repo.root.as_uri()}))
    request = others.copilot_request(repo, SHIP, "ship.py", SHIPPING, applied=True)
    patches = [{"kind": 2, "k": ["requests"], "i": 0, "v": [request]}, {"kind": 1, "k": ["requests", 0, "a"], "v": 1}]
    others.log(repo, window / "chatSessions/one.jsonl", {"kind": 0, "v": {"requests": [request]}}, *patches)
    events = {
        "session.start": {"sessionId": "one", "context": {"cwd": str(repo.root)}},
        "user.message": {"content": SHIP},
        "tool.execution_start": {"toolCallId": "1", "toolName": "create", "arguments": creating},
        "tool.execution_complete": {"toolCallId": "1", "success": True},
    }
    records = [{"type": kind, "data": data, "id": kind, "timestamp": now()} for kind, data in events.items()]
    others.log(repo, ".copilot/session-state/one/events.jsonl", *records)


def test_cursors_database(repo, open_project):
    diff = {"chunks": [{"diffString": "+ a = 1"}]}
    edit = {"name": "edit_file", "result": {"diff": diff}, "params": {"relativeWorkspacePath": "a.py"}}
    others.cursor_database(repo, lambda: to_iso(time.time()), edit)
    project = open_project(repo)
    project.consent.agree(history=True)
    with closing(
        sqlite3.connect(repo.home / ".config/Cursor/User/globalStorage/state.vscdb", isolation_level=None)
    ) as db:
        for key, whole in db.execute("SELECT * FROM cursorDiskKV WHERE key LIKE '%:one%' ORDER BY key").fetchall():
            for text in (*mutants(whole, 15, of_file), whole):
                db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", [key, without_surrogates(text)])
                CaptureProgress(project.layout).start_over()
                project.importer.capture(find_logs([repo.root]))
    assert SHIP in repo.prompts()


@pytest.mark.parametrize("name", ["opencode", "opencode_2", "crush", "goose", "kiro_classic"])
def test_databases(repo, open_project, name):
    write = getattr(log_writers, name)
    project = open_project(repo)
    project.consent.agree(history=True)
    with log_writers.connect(write(repo, [log_writers.Turn(SHIP, "ship.py", SHIPPING)])) as db:
        columns = {"message": "data", "part": "data", "session_message": "data", "conversations_v2": "value"}
        columns["messages"] = "content_json" if name == "goose" else "parts"
        for table in sorted(tables_in(db) & columns.keys()):
            for row, whole in db.execute(f"SELECT rowid, {columns[table]} FROM {table}").fetchall():
                for text in (*mutants(whole, 10, of_file), whole):
                    db.execute(f"UPDATE {table} SET {columns[table]} = ? WHERE rowid = ?", [encode(text), row])
                    CaptureProgress(project.layout).start_over()
                    project.importer.capture(find_logs([repo.root]))
    assert repo.prompts()
    assert "damaged" not in repo.ctx("rebuild-index").stderr


def test_logs(repo, open_project):
    write_other_agents_logs(repo)
    for write in log_writers.FILES:
        write(repo, [log_writers.Turn(SHIP, "ship.py", SHIPPING)])
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING).edit("ship.py", "return 0", "return FREE")
    session.shell("echo 'x = 1' >> ship.py").subagent(LEVY).write("tax.py", TAX)
    session.reply("Done.")
    project = open_project(repo)
    logs = {log: reader for log, reader in find_logs([repo.root]).items() if log.is_file()}
    readers = {reader for agent in all_agents() for reader in agent.readers}
    databases = {reader for reader in readers if issubclass(reader, DatabaseReader)}
    assert {*logs.values(), *databases, CursorDatabase} >= readers
    project.consent.agree(history=True)
    for log, reader in sorted(logs.items()):
        whole = log.read_bytes()
        for text in mutants(whole.decode(errors="replace"), 25, of_file):
            log.write_bytes(text.encode(errors="replace"))
            CaptureProgress(project.layout).start_over()
            project.importer.capture({log: reader})
        log.write_bytes(whole)
    assert {SHIP, LEVY} <= {intent.prompt for intent in project.index.log(Filters(), 100_000)}
    assert "damaged" not in repo.ctx("rebuild-index").stderr


def test_records(repo, open_project):
    Session(repo).ask(SHIP).write("ship.py", SHIPPING).reply("Shipped.").ask("yes").write("tax.py", TAX)
    repo.init()
    (repo.root / ".git/ctx/journal.jsonl").unlink()
    (file,), project = repo.shared_files(), open_project(repo)
    for text in mutants(whole := file.read_text(), 100, of_file):
        file.write_bytes(text.encode(errors="replace"))
        project.index.refresh(thorough=True)
        project.outcomes.settled(project.index.search("euros", Filters(), 5))
        project.revival.retrieve("free euros")
        assert len(project.blame.origins("ship.py", SHIPPING)) == 4
    file.write_text(whole)
    assert set(repo.why("ship.py").values()) == {SHIP}


def test_commands_and_patches(repo):
    repo.write("src/cart.py", CART)
    for command in mutants(COMMAND, 600, of_text):
        command, root = without_surrogates(command), str(repo.root)
        for edit in planned_edits(command, root, lambda folder: []):
            assert isinstance(edit_preview.after(edit, CART), str)
        assert all(change.path for change in shell_changes(command, "", 0, root))
        assert len([*outcome_of_tests(command, True, "", 0)]) < len(authored_paths(command, root))
    for patch in mutants(PATCH, 600, of_text):
        event = json.dumps({"tool_name": "apply_patch", "tool_input": {"command": patch}})
        for edit in parse_event("codex", event.encode(), {}).edits:
            assert {type(side(edit, CART)) for side in (edit_preview.after, edit_preview.before)} <= {str, type(None)}


def test_hook_events(repo, open_project):
    repo.write("src/cart.py", CART)
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.init()
    project, agent = open_project(repo), Agent(repo)
    edit = {"file_path": "src/cart.py", "edits": [{"old_string": "len(items)", "new_string": "print(1)"}]}
    calls = [("MultiEdit", edit), ("Bash", {"command": COMMAND, "workdir": "."}), ("apply_patch", {"command": PATCH})]
    events = [
        agent.event("SessionStart", source="compact"),
        agent.event("UserPromptSubmit", prompt="Fix a.py, ship it"),
    ]
    for tool, arguments in calls:
        result = {"stdout": "Exit code 1", "exitCode": 1, "originalFile": CART, "returnDisplay": {}}
        events += [
            agent.event(name, tool_name=tool, tool_input=arguments, tool_response=result)
            for name in ("PreToolUse", "PostToolUse")
        ]
    for number, event in enumerate(each for seed in events for each in mutants(json.loads(seed), 25, of_value)):
        with suppress(CtxError):
            parsed = parse_event(("claude-code", "codex", "gemini")[number % 3], json.dumps(event).encode(), {})
            assert isinstance(json.loads(respond(project, parsed, without_worker=False) or "{}"), dict)
        assert "Internal error" not in agent.faults(), event


DECISIONS = {
    "0001-a.md": "---\nstatus: accepted\ndate: 2026-01-31\ntriggers: [cents]\nfiles: [src/*]\nsupersedes: ADR-2\n---\n"
    "# 1. Cents\n\n| Status | Superseded by [ADR-3](0003-c.md) |\n\n## Decision\n\nUse `to_cents()` in src/a.py.\n",
    "0002-b.rst": "Cents\n=====\n\n:Status: Accepted\n:Date: 31 Jan 2026\n\n"
    "Decision\n--------\n\nUse ``int``, `a <b>`_.\n",
    "0003-c.adoc": "= Cents\n:status: draft\n\n== Status\n\nDate: 01/31/2026\n\n"
    "== Decision\n\nlink:a.adoc[A] <!-- b -->\n",
}


def test_decisions():
    for name, seed in DECISIONS.items():
        assert read_record(name, seed, {}, 0).title == "Cents"
        for text in mutants(seed, 200, of_text):
            if decision := read_record(name, text, {}, 0):
                assert decision.title


def test_no_run_of_one_mark_hangs_the_reader_of_decisions():
    for run in (" ", "\n", "a.", "a/", "[", "[a](", "<!--", "`", "*", "|", "-", "#", "Status: "):
        for name, seed in DECISIONS.items():
            assert read_record(name, seed + run * (60_000 // len(run)) + "!", {}, 0).title == "Cents"


def test_yaml_and_constraints(repo, open_project):
    for text in mutants(f"{NO_PRINT}x: &a !!set {{a, 2026-01-31}}\ny: {{<<: {{a: 0x1f}}, b: *a}}\n", 150, of_text):
        with suppress(CtxError):
            parse_yaml(text, "a.yaml")
        repo.write(".context/constraints.yaml", text)
        assert len(open_project(repo).constraints.governing("src/a.py")) <= 2


def test_reports(repo, open_project):
    region = {"startLine": 1, "startColumn": 1, "endColumn": 2}
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": region}}
    result = {"ruleIndex": 0, "message": {"text": "{0}", "arguments": ["x"]}, "locations": [place]}
    seeds = [
        json.dumps({"runs": [{"tool": {"driver": {"name": "t", "rules": [{"id": "r"}]}}, "results": [result]}]}),
        json.dumps([{"file": "a.py", "message": "m", "line": 1, "column": 1, "end_column": 2, "context": {}}]),
        '<testsuite><testcase name="t" file="a.py"><failure message="m">a.py:1: boom</failure></testcase></testsuite>',
        '<coverage><class filename="a.py"><line number="1" hits="0"/></class></coverage>',
        "SF:a.py\nDA:1,0\nend_of_record\n",
    ]
    repo.write("a.py", "é = 1\n")
    files = open_project(repo).findings.added.locator()
    for seed in seeds:
        assert len(read_report(seed.encode(), files).entries) == 1
        for text in mutants(seed, 200, of_file):
            with suppress(ValueError):
                assert all(each.problem.line >= 1 for each in read_report(encode(text), files).entries)

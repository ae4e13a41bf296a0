"""The formats, and the corners of formats, that the sample logs do not show."""

import hashlib
import json
import re
import sqlite3
import time
from contextlib import closing

import pytest

from ctx_ls.base.clock import to_iso
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.editor import until

NOTIFY = BY_HAND.replace("    return", "    notify(order.customer, about=order)\n    return")


@pytest.fixture
def now():
    """Each call is a little later than the last."""
    ticks = iter(range(1, 10_000))
    start = time.time() - 1
    return lambda: to_iso(start + next(ticks) / 100)


def log(repo, path, *records):
    repo.write(repo.home / path, "".join(f"{json.dumps(record)}\n" for record in records))


def envelope(path, code):
    return f"*** Begin Patch\n*** Add File: {path}\n{re.sub('(?m)^(?=.)', '+', code)}*** End Patch"


def assert_shipping_alone(repo):
    """The person wrote what the failed edit would have."""
    repo.write("ship.py", SHIPPING)
    repo.write("tax.py", TAX)
    assert "Skipped" not in repo.init().stderr
    assert (lines_of(repo, "ship.py", SHIPPING), lines_of(repo, "tax.py", TAX)) == ({SHIP}, {None})
    assert repo.prompts() == [SHIP, LEVY]


def codex(repo, now, *payloads):
    meta = {"timestamp": now(), "type": "session_meta", "payload": {"id": "thread", "cwd": str(repo.root)}}
    kinds = {True: "response_item", False: "event_msg"}
    records = [{"timestamp": now(), "type": kinds["_call" in each["type"]], "payload": each} for each in payloads]
    log(repo, ".codex/archived_sessions/rollout-thread.jsonl", meta, *records)


def test_codex_between_versions(repo, now):
    def turn(prompt, path, code, success):
        changes = {str(repo.root / path): {"type": "add", "content": code}}
        return [
            {"type": "user_message", "message": f"# Context from my IDE setup:\n\n## My request for Codex:\n{prompt}"},
            {"type": "custom_tool_call", "name": "apply_patch", "call_id": path, "input": envelope(path, code)},
            {"type": "patch_apply_end", "call_id": path, "success": success, "changes": changes},
            {"type": "custom_tool_call_output", "call_id": path, "output": "Success. Updated the following files"},
        ]

    codex(repo, now, *turn(SHIP, "ship.py", SHIPPING, True), *turn(LEVY, "tax.py", TAX, False))
    assert_shipping_alone(repo)


def test_codex_overwrites_a_file_that_it_read(repo, now):
    def shell(id, command, output):
        arguments = json.dumps({"command": ["bash", "-lc", command], "workdir": str(repo.root)})
        result = json.dumps({"output": output, "metadata": {"exit_code": 0}})
        return [
            {"type": "function_call", "name": "shell", "call_id": id, "arguments": arguments},
            {"type": "function_call_output", "call_id": id, "output": result},
        ]

    patch = f"apply_patch <<'EOF'\n{envelope('mine.py', NOTIFY)}\nEOF"
    steps = [*shell("1", "sed -n '1,200p' mine.py", BY_HAND), *shell("2", patch, "Success. Updated the following")]
    codex(repo, now, {"type": "user_message", "message": "Notify the customer"}, *steps)
    repo.write("mine.py", NOTIFY)
    repo.init()
    assert repo.why("mine.py") == {1: None, 2: None, 3: "Notify the customer", 4: None}


def test_old_gemini_is_found_by_its_hash(repo, now):
    def turn(prompt, path, code, status):
        call = {"id": path, "name": "write_file", "args": {"file_path": path, "content": code}, "status": status}
        return [
            {"id": f"u{path}", "timestamp": now(), "type": "user", "content": prompt},
            {"id": f"g{path}", "timestamp": now(), "type": "gemini", "content": "", "toolCalls": [call]},
        ]

    hashed = hashlib.sha256(bytes(repo.root)).hexdigest()
    messages = [*turn(SHIP, "ship.py", SHIPPING, "success"), *turn(LEVY, "tax.py", TAX, "cancelled")]
    chat = {"sessionId": "one", "projectHash": hashed, "messages": messages}
    repo.write(repo.home / f".gemini/tmp/{hashed}/chats/session-one.json", json.dumps(chat, indent=2))
    assert_shipping_alone(repo)


def aider(prompt, reply, *said):
    typed = "".join(f"#### {line}  \n" for line in prompt.split("\n"))
    return f"\n{typed}\n{reply}\n\n> Tokens: 1 sent.  \n" + "".join(f"> {line}  \n" for line in said)


def aider_header():
    return time.strftime("\n# aider chat started at %Y-%m-%d %H:%M:%S\n", time.gmtime(time.time() + 1))


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "reply",
    [
        f"#### A heading\n\nship.py\n```python\n{SHIPPING}```",
        f"```python\nship.py\n{block('', SHIPPING)}```",
        f"```diff\n--- /dev/null\n+++ ship.py\n@@ ... @@\n{re.sub('(?m)^(?=.)', '+', SHIPPING)}```",
    ],
    ids=["whole", "diff-fenced", "udiff"],
)
def test_aiders_edit_formats(repo, reply):
    declined = aider(f"/code {LEVY}", "") + aider(LEVY, f"tax.py\n```\n{block('', TAX)}```", "Create new file? n")
    history = (
        aider_header() + aider(SHIP, reply, "Applied edit to ship.py") + declined.replace("> Tokens: 1 sent.", "", 1)
    )
    repo.write(".aider.chat.history.md", history.replace("\n", "\r\n"))
    assert_shipping_alone(repo)


async def test_aider_is_followed_live_through_a_partly_failed_reply(repo, start_editor):
    repo.init()
    editor = await start_editor(repo)
    reply = f"shop.py\n```\n{block('', SHIPPING)}```\nshop.py\n```\n{block('absent = 1' + chr(10), TAX)}```"
    echo = (
        "\n## SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in shop.py\n"
        f"{block('absent = 1' + chr(10), TAX)}\n# The other 1 SEARCH/REPLACE block were applied successfully.\n> ^C  \n"
    )
    turn = aider("Ship for free\nabove 50 euros", reply, "# 1 SEARCH/REPLACE block failed to match!")
    repo.write(".aider.chat.history.md", aider_header() + turn + echo)
    editor.open("shop.py", SHIPPING + TAX)
    assert SHIP in await until(lambda: editor.hover("shop.py", 1))
    assert await editor.hover("shop.py", 6) == ""


def cursor_database(repo, now, edit):
    rows = {"composer.content.after": SHIPPING, "composer.content.before": ""}
    rejected = {"name": "write", "rawArgs": {"file_path": "tax.py", "contents": TAX}, "userDecision": "rejected"}
    conversations = {"one": [SHIP, edit, LEVY, rejected], "elsewhere": ["Plan my holiday"]}
    for id, steps in conversations.items():
        headers = [{"bubbleId": str(number)} for number in range(len(steps))]
        rows[f"composerData:{id}"] = json.dumps({"fullConversationHeadersOnly": headers, "secretKey": "KEYMATERIAL"})
        for number, step in enumerate(steps):
            bubble = {"type": 1, "text": step}
            if isinstance(step, dict):
                tool = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in step.items()}
                bubble = {"type": 2, "toolFormerData": tool | {"status": "completed"}}
            rows[f"bubbleId:{id}:{number}"] = json.dumps(bubble | {"createdAt": now()})
    user = repo.home / ".config/Cursor/User"
    repo.write(user / "workspaceStorage/1/workspace.json", json.dumps({"folder": repo.root.as_uri()}))
    window = {"composer.composerData": json.dumps({"allComposers": [{"composerId": "one"}]})}
    (user / "globalStorage").mkdir()
    for folder, table, values in (("globalStorage", "cursorDiskKV", rows), ("workspaceStorage/1", "ItemTable", window)):
        with closing(sqlite3.connect(user / folder / "state.vscdb")) as db, db:
            db.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", values.items())


def cursor_transcript(repo, *turns):
    records = []
    for prompt, name, arguments in turns:
        records += [
            {
                "role": "user",
                "message": {"content": [{"type": "text", "text": f"<user_query>\n{prompt}\n</user_query>"}]},
            },
            {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": arguments}]}},
        ]
    log(
        repo,
        f".cursor/projects/{re.sub('[^A-Za-z0-9]', '-', str(repo.root))[1:]}/agent-transcripts/one/one.jsonl",
        *records,
    )


@pytest.mark.parametrize(
    "edit",
    [
        {
            "name": "edit_file_v2",
            "result": {f"{side}ContentId": f"composer.content.{side}" for side in ("before", "after")},
        },
        {"name": "edit_file", "result": {"diff": {"chunks": [{"diffString": re.sub("(?m)^(?=.)", "+ ", SHIPPING)}]}}},
        {"name": "apply_patch", "rawArgs": {"patch": envelope("ship.py", SHIPPING)}},
    ],
    ids=lambda edit: edit["name"],
)
def test_cursors_database_outranks_its_transcript(repo, now, edit):
    cursor_database(repo, now, edit | {"params": {"relativeWorkspacePath": "ship.py"}})
    cursor_transcript(repo, (SHIP, "Read", {}), (LEVY, "Write", {"path": "tax.py", "contents": TAX}))
    assert_shipping_alone(repo)
    assert b"KEYMATERIAL" not in repo.stored_bytes()


def test_cursors_transcript_as_it_grows(repo):
    turns = [(SHIP, "ApplyPatch", envelope("ship.py", SHIPPING))]
    cursor_transcript(repo, *turns)
    repo.write("ship.py", SHIPPING)
    repo.write("mine.py", NOTIFY)
    repo.init()
    replacing = {"path": str(repo.root / "mine.py"), "old_string": BY_HAND, "new_string": NOTIFY}
    cursor_transcript(repo, *turns, ("yes, do it", "StrReplace", replacing))
    assert lines_of(repo, "ship.py", SHIPPING) == {SHIP}
    assert repo.why("mine.py", "request") == {1: None, 2: None, 3: SHIP, 4: None}
    assert repo.prompts() == [SHIP, "yes, do it"]


def copilot_request(repo, prompt, path, code, *, applied, call=True):
    span = {"startLineNumber": 1, "startColumn": 1, "endLineNumber": 1, "endColumn": 1}
    group = {
        "kind": "textEditGroup",
        "uri": {"path": str(repo.root / path)},
        "edits": [[{"text": code, "range": span}]],
    }
    arguments = json.dumps({"filePath": str(repo.root / path), "content": code})
    rounds = [{"toolCalls": [{"id": path, "name": "create_file", "arguments": arguments}] * call}]
    time.sleep(0.002)
    request = {"requestId": path, "timestamp": time.time() * 1000, "message": {"text": prompt}}
    return request | {"response": [group] * applied, "result": {"metadata": {"toolCallRounds": rounds}}}


@pytest.mark.parametrize("call", [True, False], ids=["agent mode", "edit mode"])
def test_a_copilot_chat_that_is_patched_and_then_rewritten(repo, call):
    window = repo.home / ".config/Code/User/workspaceStorage/1"
    repo.write(window / "workspace.json", json.dumps({"folder": repo.root.as_uri()}))
    first = copilot_request(repo, SHIP, "ship.py", SHIPPING, applied=True, call=call)
    begun = [{"kind": 0, "v": {"requests": []}}, {"kind": 2, "k": ["requests"], "v": [{"message": "draft"}]}]
    pending = {key: value for key, value in first.items() if key != "result"}
    begun.append({"kind": 2, "k": ["requests"], "i": 0, "v": [pending]})
    log(repo, window / "chatSessions/one.jsonl", *begun)
    repo.init()
    log(
        repo,
        window / "chatSessions/one.jsonl",
        *begun,
        {"kind": 1, "k": ["requests", 0, "result"], "v": first["result"]},
    )
    assert repo.json("log")["intents"][0]["files"] == ["ship.py"]
    second = copilot_request(repo, LEVY, "tax.py", TAX, applied=False)
    log(repo, window / "chatSessions/one.jsonl", {"kind": 0, "v": {"requests": [first, second]}})
    assert_shipping_alone(repo)


def test_copilot_cli(repo, now):
    events = [("session.start", {"sessionId": "one", "context": {"cwd": str(repo.root)}})]
    for prompt, path, code in ((SHIP, "ship.py", SHIPPING), (LEVY, "tax.py", TAX)):
        events += [
            ("user.message", {"content": prompt}),
            (
                "tool.execution_start",
                {"toolCallId": path, "toolName": "create", "arguments": {"path": path, "file_text": code}},
            ),
            ("tool.execution_complete", {"toolCallId": path, "success": prompt == SHIP}),
        ]
    records = [{"type": kind, "data": data, "id": now(), "timestamp": now()} for kind, data in events]
    log(repo, ".copilot/session-state/one/events.jsonl", *records)
    assert_shipping_alone(repo)

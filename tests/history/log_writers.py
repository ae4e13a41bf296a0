"""Writes small logs in each agent's format. A turn is a prompt, and one file that a tool wrote or failed to write."""

import json
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count
from typing import NamedTuple

from ctx_ls.base.clock import to_iso

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_TIMES = [0]


class Turn(NamedTuple):
    prompt: str
    path: str
    code: str
    ok: bool = True


def ms():
    """Each call is a little later than the last."""
    _TIMES.append(max(int(time.time() * 1000), _TIMES.pop() + 2))
    return _TIMES[-1]


def iso():
    return to_iso(ms() / 1000)


def text(words):
    return [{"type": "text", "text": words}]


def document(repo, path, value):
    return repo.write(repo.home / path, json.dumps(value))


def lines(repo, path, records):
    return repo.write(repo.home / path, "".join(f"{json.dumps(record)}\n" for record in records))


def connect(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA synchronous = OFF")
    return closing(db)


def insert(db, table, **row):
    values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
    db.execute(f"CREATE TABLE IF NOT EXISTS {table}({', '.join(row)})")
    db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def opencode(repo, turns, session="one", parent=None, name="opencode", cwd=None):
    def message(role, part):
        id, now = f"{session}{ms()}", ms()
        data = {"role": role, "time": {"created": now}}
        insert(db, "message", id=id, session_id=session, time_created=now, data=data)
        insert(db, "part", id=id, message_id=id, session_id=session, time_updated=now, data=part)

    with connect(path := repo.home / f".local/share/{name}/{name}.db") as db:
        row = {"id": session, "parent_id": parent, "directory": str(cwd or repo.root)}
        insert(db, "session", **row, time_created=ms(), time_updated=ms())
        for turn in turns:
            message("user", text(turn.prompt)[0])
            given = {"filePath": str(repo.root / turn.path), "content": turn.code}
            state = {"status": "completed" if turn.ok else "error", "input": given}
            message("assistant", {"type": "tool", "tool": "write", "callID": turn.path, "state": state})
    return path


def opencode_2(repo, turns):
    with connect(path := repo.home / ".local/share/opencode/opencode-beta.db") as db:
        insert(db, "session_v2", id="two", parent_id=None, directory=str(repo.root), time_created=0, time_updated=0)
        for turn in turns:
            state = {"status": "completed" if turn.ok else "error", "input": {"path": turn.path, "content": turn.code}}
            call = {"type": "tool", "id": turn.path, "name": "write", "state": state}
            for kind, data in ("user", {"text": turn.prompt}), ("assistant", {"content": [call]}):
                data["time"] = {"created": (now := ms())}
                insert(db, "session_message", session_id="two", type=kind, seq=now, time_updated=now, data=data)
    return path


def kilo(repo, turns):
    return opencode(repo, turns, name="kilo")


def crush(repo, turns):
    def message(role, kind, **data):
        times = {"created_at": int(time.time()) + 3 * next(seconds), "updated_at": 0, "finished_at": 0}
        insert(db, "messages", id=str(ms()), session_id="one", role=role, parts=[{"type": kind, "data": data}], **times)

    seconds = count(-10)
    document(repo, ".local/share/crush/projects.json", {"projects": [{"path": str(repo.root), "data_dir": ".crush"}]})
    with connect(path := repo.root / ".crush/crush.db") as db:
        insert(db, "sessions", id="one", parent_session_id=None)
        for turn in turns:
            message("user", "text", text=turn.prompt)
            given = json.dumps({"file_path": turn.path, "content": turn.code})
            message("assistant", "tool_call", id=turn.path, name="write", input=given)
            message("tool", "tool_result", tool_call_id=turn.path, content="", is_error=not turn.ok)
    return path


def pi(repo, turns, version=3):
    messages = []
    for turn in turns:
        call = {"type": "toolCall", "id": "c", "name": "write", "arguments": {"path": turn.path, "content": turn.code}}
        messages += [
            {"role": "user", "content": turn.prompt},
            {"role": "assistant", "content": [call], "stopReason": "toolUse"},
            {"role": "toolResult", "toolCallId": "c", "content": [], "isError": not turn.ok},
        ]
    records = [
        {"type": "message", "id": f"e{number}", "parentId": f"e{number - 1}", "timestamp": iso(), "message": message}
        for number, message in enumerate(messages)
    ]
    header = {"type": "session", "version": version, "id": "one", "timestamp": iso(), "cwd": str(repo.root)}
    return lines(repo, ".pi/agent/sessions/--shop--/one.jsonl", [header, *records])


def qwen_code(repo, turns, path="chats/one.jsonl", **marks):
    def record(kind, part):
        ids = {"uuid": str(ms()), "sessionId": "one", "timestamp": iso(), "cwd": str(repo.root)}
        return ids | {"type": kind, "message": {"parts": [part]}} | marks

    records = []
    for turn in turns:
        call = {"id": "c", "name": "write_file", "args": {"file_path": turn.path, "content": turn.code}}
        records += [
            record("user", {"text": turn.prompt}),
            record("assistant", {"functionCall": call}),
            record("tool_result", {"functionResponse": {"id": "c", "response": {} if turn.ok else {"error": "No"}}}),
        ]
    return lines(repo, f".qwen/projects/shop/{path}", records)


def kimi_code(repo, turns, agent="main", version="1.5"):
    records = [{"type": "metadata", "protocol_version": version}]
    for turn in turns:
        call = {"type": "tool.call", "name": "Write", "args": {"path": turn.path, "content": turn.code}}
        records += [{"type": "turn.prompt", "input": text(turn.prompt), "origin": {"kind": "user"}, "time": ms()}]
        for event in call, {"type": "tool.result", "result": {"isError": not turn.ok}}:
            records += [{"type": "context.append_loop_event", "event": event | {"toolCallId": "c"}, "time": ms()}]
    document(repo, ".kimi-code/sessions/shop/one/state.json", {"cwd": str(repo.root)})
    return lines(repo, f".kimi-code/sessions/shop/one/agents/{agent}/wire.jsonl", records)


def cline(repo, turns, agent="one", version=1):
    messages = []
    for turn in turns:
        call = {"type": "tool_use", "id": "c", "name": "editor", "input": {"path": turn.path, "new_text": turn.code}}
        result = {"type": "tool_result", "tool_use_id": "c", "content": json.dumps({"success": turn.ok})}
        messages += [
            {"role": "user", "content": text(f'<user_input mode="act">{turn.prompt}</user_input>'), "ts": ms()},
            {"role": "user", "content": text('<hook_context source="x">Mind the rules</hook_context>'), "ts": ms()},
            {"role": "assistant", "content": [call], "ts": ms()},
            {"role": "user", "content": [result], "ts": ms()},
        ]
    document(repo, ".cline/data/sessions/one/one.json", {"cwd": str(repo.root)})
    return document(repo, f".cline/data/sessions/one/{agent}.messages.json", {"version": version, "messages": messages})


def cline_extension(repo, turns):
    details = text(f"<environment_details>\n# Current Working Directory ({repo.root}) Files\n</environment_details>")
    messages = []
    for turn in turns:
        call = f"<write_to_file>\n<path>{turn.path}</path>\n<content>\n{turn.code}</content>\n</write_to_file>"
        result = "The content was successfully saved." if turn.ok else "The user denied this operation."
        tag = "feedback" if messages else "task"
        messages += [
            {"role": "user", "content": text(f"<{tag}>\n{turn.prompt}\n</{tag}>") + details},
            {"role": "assistant", "content": text(call)},
            {"role": "user", "content": text(f"[write_to_file for '{turn.path}'] Result:") + text(result)},
        ]
    task = f".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/{ms() - 5000}"
    return document(repo, f"{task}/api_conversation_history.json", messages)


def continue_dev(repo, turns):
    history = []
    for turn in turns:
        state = {
            "toolCallId": turn.path,
            "toolCall": {"function": {"name": "create_new_file"}},
            "parsedArgs": {"filepath": turn.path, "contents": turn.code},
            "status": "done" if turn.ok else "canceled",
        }
        history += [
            {"message": {"role": "user", "content": text(turn.prompt)}, "editorState": {"type": "doc"}},
            {"message": {"role": "assistant", "content": ""}, "toolCallStates": [state]},
        ]
    return document(repo, ".continue/sessions/one.json", {"workspaceDirectory": repo.root.as_uri(), "history": history})


def vibe(repo, turns, session="one", version="v1"):
    """The snapshot is empty and the turns are in the journal, as while the client runs."""
    entries = []
    for turn in turns:
        detail = {"toolName": "file_system.write_file", "input": {"path": turn.path, "content": turn.code}}
        for entry in (
            {"type": "message", "role": "user", "source": "turn_start", "content": text(turn.prompt)},
            {"type": "effect", "detail": detail, "state": {"status": "completed" if turn.ok else "failed"}},
        ):
            entries += [
                entry | {"id": turn.path + entry["type"], "turnId": turn.path, "createdAt": ms(), "updatedAt": ms()}
            ]
    folder = repo.home / ".vibe/logs/session/unified" / session
    snapshot = {"history": {"entries": []}, "session": {"parentSessionId": "one"}}
    document(repo, folder / "meta.json", {"environment": {"working_directory": str(repo.root)}})
    document(repo, folder / "generations/1/projection-state.json", {"snapshot": snapshot})
    files = {"projection_state": "projection-state.json", "recovery_journal_segment": "journal/2.jsonl"}
    document(repo, folder / "generations/1/manifest.json", {name: {"path": path} for name, path in files.items()})
    if not (folder / "CURRENT").exists():
        current = {"generation": "1", "store_format": f"mistral.vibe.unified-session-store/{version}"}
        document(repo, folder / "CURRENT", current)
    steps = [{"payload": {"watermark": 1, "delta": [{"op": "append_entry", "entry": entry}]}} for entry in entries]
    return lines(repo, folder / "journal/2.jsonl", steps)


def vibe_2(repo, turns):
    messages = []
    for turn in turns:
        given = {"file_path": turn.path, "content": f"<<<<<<< SEARCH\npass\n=======\n{turn.code}>>>>>>> REPLACE"}
        call = {"id": "c", "function": {"name": "search_replace", "arguments": json.dumps(given)}}
        messages += [
            {"role": "user", "content": turn.prompt},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "file: x" if turn.ok else "<tool_error>No</tool_error>"},
        ]
    document(repo, ".vibe/logs/session/session_1/meta.json", {"environment": {"working_directory": str(repo.root)}})
    return lines(repo, ".vibe/logs/session/session_1/messages.jsonl", messages)


def droid(repo, turns, session="one", version=2):
    caller = {} if session == "one" else {"callingSessionId": "one"}
    records = [{"type": "session_start", "version": version, "cwd": str(repo.root)} | caller]
    for turn in turns:
        call = {
            "type": "tool_use",
            "id": "c",
            "name": "Create",
            "input": {"file_path": turn.path, "content": turn.code},
        }
        for role, content in (
            ("user", text("<system-reminder>Today is Friday</system-reminder>") + text(turn.prompt)),
            ("assistant", [call]),
            ("user", [{"type": "tool_result", "tool_use_id": "c", "content": "" if turn.ok else "Error: denied"}]),
        ):
            records += [{"type": "message", "timestamp": iso(), "message": {"role": role, "content": content}}]
    return lines(repo, f".factory/sessions/shop/{session}.jsonl", records)


def amp(repo, turns):
    messages = []
    for turn in turns:
        call = {
            "type": "tool_use",
            "id": "c",
            "name": "create_file",
            "input": {"path": turn.path, "content": turn.code},
        }
        result = {"type": "tool_result", "toolUseID": "c", "run": {"status": "done" if turn.ok else "error"}}
        messages += [
            {"role": "user", "content": text(turn.prompt), "meta": {"sentAt": ms()}},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]
    thread = {"created": 0, "env": {"initial": {"trees": [{"uri": repo.root.as_uri()}]}}, "messages": messages}
    return document(repo, ".local/share/amp/threads/T-one.json", thread)


def windsurf(repo, turns):
    steps = []
    for turn in turns:
        action = {"path": (repo.root / turn.path).as_uri(), "original_content": "", "new_content": turn.code}
        steps += [
            {"type": "user_input", "user_input": {"user_response": turn.prompt}},
            {"type": "code_action", "status": "done" if turn.ok else "error", "code_action": action},
        ]
    return lines(repo, ".windsurf/transcripts/one.jsonl", steps)


def local_data(repo):
    return repo.home / {"darwin": "Library/Application Support", "win32": "AppData/Local"}.get(
        sys.platform, ".local/share"
    )


def goose_message(db, role, content, session="one", **marks):
    row = {"session_id": session, "role": role, "content_json": json.dumps(content, separators=(",", ":"))}
    insert(db, "messages", id=ms(), **row, created_timestamp=ms() // 1000, metadata_json=marks)


def goose_tool(db, name, given, session="one", **result):
    call = {"status": "success", "value": {"name": name, "arguments": given}}
    response = {"status": "success", "value": {"content": text("Done"), "isError": False} | result}
    id = str(ms())
    goose_message(db, "assistant", [{"type": "toolRequest", "id": id, "toolCall": call}], session)
    goose_message(db, "user", [{"type": "toolResponse", "id": id, "toolResult": response}], session)


def goose(repo, turns, session="one", **columns):
    folder = "AppData/Roaming/Block/goose/data" if sys.platform == "win32" else ".local/share/goose"
    with connect(path := repo.home / folder / "sessions/sessions.db") as db:
        row = {"id": session, "working_dir": str(repo.root), "session_type": "user", "parent_session_id": None}
        insert(db, "sessions", **row | {"recipe_json": None, "created_at": 0, "updated_at": 1} | columns)
        for turn in turns:
            goose_message(db, "user", text(turn.prompt), session)
            goose_message(db, "user", text("<turn-context>Friday</turn-context>"), session, userVisible=False)
            goose_tool(db, "write", {"path": turn.path, "content": turn.code}, session, isError=not turn.ok)
    return path


def zed_step(name, given, output, ok=True):
    id, said = str(ms()), output if isinstance(output, str) else "Done"
    use = {"ToolUse": {"id": id, "name": name, "input": {"type": "json", "value": given}}}
    result = {"is_error": not ok, "content": [{"Text": said}], "output": output}
    return {"Agent": {"content": [use], "tool_results": {id: result}}}


def zed_messages(repo, turns):
    for turn in turns:
        yield {"User": {"id": turn.prompt, "content": [{"Text": turn.prompt}]}}
        output = {"old_text": "", "new_text": turn.code}
        yield zed_step("edit_file", {"path": f"{repo.root.name}/{turn.path}", "mode": "create"}, output, turn.ok)


def zed(repo, turns, session="one", parent=None, version="0.3.0", more=()):
    snapshot = {"worktree_snapshots": [{"worktree_path": str(repo.root)}], "timestamp": to_iso(time.time() - 5)}
    thread = {"messages": [*zed_messages(repo, turns), *more], "initial_project_snapshot": snapshot}
    data = zstd.compress(json.dumps(thread | {"updated_at": iso(), "version": version}).encode())
    name = "zed" if sys.platform == "linux" else "Zed"
    with connect(path := local_data(repo) / name / "threads/threads.db") as db:
        columns = "id PRIMARY KEY ON CONFLICT REPLACE, parent_id, updated_at, data_type, data"
        db.execute(f"CREATE TABLE IF NOT EXISTS threads({columns})")
        insert(db, "threads", id=session, parent_id=parent, updated_at=iso(), data_type="zstd", data=data)
    return path


def roo_says(role, content, **marks):
    return {"role": role, "content": content, "ts": ms()} | marks


def roo_tool(name, given, result=None):
    id = str(ms())
    result = result or json.dumps({"path": given["path"], "operation": "modified"}, separators=(",", ":"))
    return [
        roo_says("assistant", [{"type": "tool_use", "id": id, "name": name, "input": given}]),
        roo_says("user", [{"type": "tool_result", "tool_use_id": id, "content": result}]),
    ]


def roo_details(repo):
    return text(f"<environment_details>\n# Current Workspace Directory ({repo.root}) Files\n</environment_details>")


def roo_code(repo, turns, session="one", parent=None, more=()):
    """`more` is read after the turns are written, so that a generator's messages get later times."""
    messages = []
    for turn in turns:
        messages += [roo_says("user", text(f"<user_message>\n{turn.prompt}\n</user_message>") + roo_details(repo))]
        refusal = None if turn.ok else '{"status":"denied"}'
        messages += roo_tool("write_to_file", {"path": turn.path, "content": turn.code}, refusal)
    task = f".vscode-mock/global-storage/tasks/{session}"
    document(repo, f"{task}/history_item.json", {"id": session, "parentTaskId": parent})
    return document(repo, f"{task}/api_conversation_history.json", [*messages, *more])


def roo_code_xml(repo, turns, session="older", delegates=None):
    began, messages = ms(), []
    for turn in turns:
        call = f"<write_to_file>\n<path>{turn.path}</path>\n<content>\n{turn.code}</content>\n</write_to_file>"
        heading = text(f"[write_to_file for '{turn.path}'] Result:")
        result = "<file_write_result>\n<operation>created</operation>" if turn.ok else "The user denied this operation."
        tag = "feedback" if messages else "task"
        messages += [
            roo_says("user", text(f"<{tag}>\n{turn.prompt}\n</{tag}>") + roo_details(repo)),
            roo_says("assistant", text(call)),
            roo_says("user", heading + text("The user approved this operation.") + heading + text(result)),
        ]
    if delegates:
        messages += [roo_says("assistant", text(f"<new_task>\n<mode>code</mode>\n<message>{delegates}</message>"))]
    task = f".vscode-mock/global-storage/tasks/{session}"
    shown = [{"ts": began, "type": "say", "say": "text", "text": turns[0].prompt}]
    repo.write(repo.home / task / "ui_messages.json", json.dumps(shown, separators=(",", ":")))
    return document(repo, f"{task}/api_conversation_history.json", messages)


def junie_block(kind, state="IN_PROGRESS", **fields):
    event = {"state": state, "agentEvent": {"kind": kind} | fields}
    return {"kind": "SessionA2uxEvent", "event": event, "timestampMs": ms()}


def junie(repo, turns, more=()):
    records = []
    for turn in turns:
        change = {"afterContent": {"text": turn.code}, "afterRelativePath": turn.path}
        step = {"stepId": turn.path, "changes": [change], "status": "COMPLETED" if turn.ok else "CANCELED"}
        records += [
            {"kind": "UserPromptEvent", "requestId": turn.path, "prompt": turn.prompt, "timestampMs": ms()},
            {"kind": "TaskStartedEvent", "timestampMs": ms()},
            junie_block("CurrentDirectoryUpdatedEvent", currentDirectory=str(repo.root)),
            junie_block("FileChangesBlockUpdatedEvent", **step | {"status": "IN_PROGRESS"}),
            junie_block("FileChangesBlockUpdatedEvent", **step),
            junie_block("FileChangesBlockUpdatedEvent", "COMPLETED", **step),
            {"kind": "TaskState", "state": "COMPLETED", "timestampMs": ms()},
        ]
    return lines(repo, ".junie/sessions/one/events.jsonl", [*records, *more])


def kiro(repo, turns, session="one", version="v1", **facts):
    def record(kind, block, data, **more):
        content = [{"kind": block, "data": data}]
        return {"version": version, "kind": kind, "data": {"message_id": str(ms()), "content": content} | more}

    records = []
    for turn in turns:
        given = {"command": "create", "path": turn.path, "content": turn.code}
        result = {"toolUseId": "c", "content": [], "status": "success" if turn.ok else "error"}
        records += [
            record("Prompt", "text", turn.prompt, meta={"timestamp": ms() // 1000}),
            record("AssistantMessage", "toolUse", {"toolUseId": "c", "name": "write", "input": given}),
            record("ToolResults", "toolResult", result),
        ]
    facts = {"cwd": str(repo.root), "session_created_reason": "subagent"} | facts
    document(repo, f".kiro/sessions/cli/{session}.json", facts)
    return lines(repo, f".kiro/sessions/cli/{session}.jsonl", records)


def kiro_record(kind, id=None, **fields):
    return {"id": id or str(ms()), "timestamp": iso(), "payload": {"type": kind} | fields}


def kiro_tool(name, given, ok=True):
    id = str(ms())
    call = kiro_record("tool_call", toolCallId=id, toolName=name, args=given)
    return [call, kiro_record("tool_result", toolCallId=id, content="Done", success=ok)]


def kiro_editor(repo, turns, path="messages.jsonl", version="1.0.0"):
    records = []
    for turn in turns:
        records += [kiro_record("user", content=turn.prompt), kiro_record("turn_start")]
        records += kiro_tool("fs_write", {"path": str(repo.root / turn.path), "text": turn.code}, turn.ok)
    facts = {"schemaVersion": version, "workspacePaths": [str(repo.root)]}
    document(repo, ".kiro/sessions/shop/one/session.json", facts)
    return lines(repo, f".kiro/sessions/shop/one/{path}", records)


def kiro_classic(repo, turns):
    history = []
    for turn in turns:
        use = {"id": "c", "name": "fs_write", "args": {"command": "create", "path": turn.path, "file_text": turn.code}}
        result = {"tool_use_id": "c", "content": [{"Text": ""}], "status": "Success" if turn.ok else "Error"}
        asked = {"content": {"Prompt": {"prompt": turn.prompt}}, "timestamp": iso()}
        told = {"content": {"ToolUseResults": {"tool_use_results": [result]}}, "timestamp": None}
        history += [
            {"user": asked, "assistant": {"ToolUse": {"content": "", "tool_uses": [use]}}},
            {"user": told, "assistant": {"Response": {"content": "Done."}}},
        ]
    with connect(path := local_data(repo) / "kiro-cli/data.sqlite3") as db:
        row = {"key": str(repo.root), "conversation_id": "one", "value": {"history": history}}
        insert(db, "conversations_v2", **row, updated_at=ms())
    return path


DATABASES = [opencode, opencode_2, kilo, crush, goose, zed, kiro_classic]
FILES = [pi, qwen_code, kimi_code, cline, cline_extension, continue_dev, vibe, vibe_2, droid, amp, windsurf]
FILES += [roo_code, roo_code_xml, junie, kiro, kiro_editor]

"""Each client's own form of events and replies."""

import json

import pytest

from ctx_ls.agents.registry import parse_event
from tests.claude import Session
from tests.history.log_writers import Turn, vibe
from tests.hooks import Agent
from tests.sandbox import BIN

CART = "src/cart.py"
PATCH = f"*** Begin Patch\n*** Update File: {CART}\n@@\n-    return len(items)\n+    print(items)\n*** End Patch\n"
WRITE = {"file_path": "src/a.py", "content": "print(1)\n"}
SKETCH = "def add(items, sku, qty):\n    # ...existing code...\n    print(sku)\n    return len(items)"


def answer(repo, route, prefix="", env=None, **fields):
    event = prefix + json.dumps({"session_id": "s", "cwd": str(repo.root)} | fields)
    return repo.run(BIN / "ctx-hook", *route.split(), stdin=event, env=env, forked=True).stdout


@pytest.mark.parametrize(
    ("agent", "event", "tool", "given", "key"),
    [
        ("copilot", "PreToolUse", "Edit", PATCH, "permissionDecision"),
        ("copilot", "PreToolUse", "insert_edit_into_file", {"filePath": CART, "code": SKETCH}, "permissionDecision"),
        ("opencode", "PreToolUse", "apply_patch", {"patchText": PATCH}, "hookSpecificOutput"),
        (
            "cline",
            "PreToolUse",
            "run_commands",
            {"commands": ["cd /", "echo 'print(1)' > src/a.py"]},
            "hookSpecificOutput",
        ),
        ("cline", "PreToolUse", "editor", {"path": "src/a.py", "new_text": "print(1)\n"}, "hookSpecificOutput"),
        ("kimi-code", "PreToolUse", "Write", WRITE, "hookSpecificOutput"),
        ("mistral-vibe", "pre_tool", "file_system.write_file", WRITE, "decision"),
        ("crush", "PreToolUse", "write", WRITE, "decision"),
    ],
)
def test_a_forbidden_edit_is_denied_in_each_form(shop, agent, event, tool, given, key):
    name = {"event" if agent == "crush" else "hook_event_name": event}
    assert "deny" in str(json.loads(answer(shop, agent, **name, tool_name=tool, tool_input=given))[key])


def test_an_old_violation_in_a_sketch_and_a_view_of_a_frozen_file_are_allowed(shop):
    call = {"hook_event_name": "PreToolUse", "tool_name": "insert_edit_into_file"}
    assert answer(shop, "copilot", **call, tool_input={"filePath": CART, "code": "print('old')\nLIMIT = 3"}) == ""
    shop.write(".context/constraints.yaml", "constraints: [{id: SALE, scope: src/, freeze: true}]")
    assert "frozen" in answer(shop, "copilot", **call, tool_input={"filePath": CART, "code": "print('old')"})
    assert answer(shop, "copilot", **call | {"tool_name": "Edit"}, tool_input={"command": "view", "path": CART}) == ""


def test_a_powershell_command_is_checked_and_its_copies_get_no_prompt(shop):
    session = Session(shop).ask("Rename the items")
    agent = Agent(shop, session=session)
    agent.prompt("Rename the items")

    def run(command, path):
        def act():
            shop.write(path, "total = count_all(itmes, of_cart)\n")
            return "PostToolUse", {"tool_response": {"stdout": ""}}

        return agent.call("PowerShell", {"command": command}, act)

    assert "itmes" in run(f"(Get-Content {CART}) -replace 'items','itmes' | Set-Content {CART}", CART)
    run("Copy-Item ../other.py src/copy.py", "src/copy.py")
    session.reply("Done.")
    assert shop.json("log", "--limit", "1")["intents"][0]["files"] == [CART]


@pytest.mark.parametrize("has_worker", [False, True])
def test_cursor_is_always_answered_and_hears_of_prompts_and_compaction(shop, request, has_worker):
    if has_worker:
        request.getfixturevalue("daemon")

    def send(name, route="cursor", **fields):
        own = {"hook_event_name": name, "cursor_version": "3", "cwd": "", "workspace_roots": [str(shop.root)]}
        return json.loads(answer(shop, route, "\ufeff\ufeff", **own | fields))

    assert "NO-PRINT" in send("sessionStart")["additional_context"]
    assert send("preToolUse", tool_name="Write", tool_input=WRITE)["permission"] == "deny"
    reply = send("beforeSubmitPrompt", prompt="Fix the invoice's rounding")
    assert (reply["continue"], "ADR-001" in reply["additional_context"]) == (True, True)
    assert send("preCompact", trigger="auto") == {}
    assert "NO-PRINT" in send("beforeSubmitPrompt", prompt="Go on")["additional_context"]
    read = {"tool_name": "Read", "tool_input": {"file_path": CART}}
    quiet = [send("preToolUse", "claude-code", **read), send("preToolUse", cwd="/", **read), send("new")]
    assert [*quiet, send("preToolUse", env={"CTX_HOOKS": "off"})] == [{}] * 4
    assert shop.run(BIN / "ctx-hook", "claude-code", env={"CURSOR_VERSION": "3"}).stdout == Agent(shop).faults() == ""
    assert shop.run(BIN / "ctx-hook", "cursor", stdin='{"torn').stdout == "{}"


def test_an_event_that_comes_by_two_hooks_counts_once(shop):
    result = {"result_type": "success", "text_result_for_llm": "1 failed\n<shellId: 0 completed with exit code 1>"}
    ran = {"hook_event_name": "PostToolUse", "timestamp": "1", "tool_name": "Bash", "tool_result": result}
    for route in ("claude-code", "copilot", "copilot user") * 2:
        answer(shop, route, **ran, tool_input={"command": "pytest"})
    assert Agent(shop).commands_run() == [{"command": "pytest", "exit_code": 1, "error": "1 failed"}] * 2
    started = [
        answer(shop, route, hook_event_name="SessionStart", timestamp="1") for route in ("claude-code", "copilot")
    ]
    assert ("NO-PRINT" in json.loads(started[0])["additionalContext"], started[1]) == (True, "")


def test_a_shell_edit_in_vibe_gets_its_prompt_although_the_log_is_a_folder(shop):
    turn, code = Turn("Cap the cart", "src/a.py", "x = 1\n"), "LIMIT = compute_limit(50, strict=True)\n"
    folder = vibe(shop, [turn]).parents[1]
    call = {"session_id": folder.name, "transcript_path": str(folder), "tool_name": "file_system.bash"}
    call |= {"tool_input": {"command": "python -c 'write()' > src/limit.py"}}
    answer(shop, "mistral-vibe", hook_event_name="pre_tool", **call)
    shop.write("src/limit.py", code)
    answer(shop, "mistral-vibe", hook_event_name="post_tool", tool_output={"returncode": 0}, **call)
    (folder / "CURRENT").touch()
    assert shop.why("src/limit.py") == {1: turn.prompt}


def test_kimi_code_is_briefed_in_plain_text_at_its_first_prompt(shop):
    assert answer(shop, "kimi-code", hook_event_name="SessionStart") == ""
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": [{"type": "text", "text": "Fix the rounding"}]}
    assert answer(shop, "kimi-code", **prompt).startswith("ctx-ls keeps the context")
    assert answer(shop, "kimi-code", **prompt) == ""


@pytest.mark.parametrize(
    ("agent", "sample"),
    [("copilot", "copilot-cli"), *((each, each) for each in ("qwen-code", "kimi-code", "mistral-vibe"))],
)
def test_real_events_give_their_edits_failures_and_commands(samples, agent, sample):
    lines = (samples / "agents" / sample / "hook-inputs.jsonl").read_bytes().splitlines()
    done = [event for line in lines if (event := parse_event(agent, line, {})).kind == "after"]
    assert {(each.failed, "NEVER_WRITTEN" in str(each.edits)) for each in done if each.edits} == {
        (False, False),
        (True, True),
    }
    assert [each.command[:6] for each in done if each.command and not each.failed] == ["sed -i"]
    assert any(each.read.endswith("limits.py") for each in done)


def test_cursors_root_on_windows_loses_its_leading_slash():
    assert parse_event("cursor", b'{"workspace_roots": ["/c:/shop"]}', {}).cwd == "c:/shop"

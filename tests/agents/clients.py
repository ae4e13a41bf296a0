"""The real agent clients, against a scripted model. Run as a module, it is what runs inside the network namespace."""

import http.server
import itertools
import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

URL = "http://127.0.0.1:8399"
ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": URL,
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_PROVIDER_WIRE_API": "completions",
    **dict.fromkeys(("COPILOT_OFFLINE", "COPILOT_ALLOW_ALL", "npm_config_offline"), "true"),
    **dict.fromkeys(("COPILOT_PROVIDER_BASE_URL", "OPENAI_BASE_URL"), f"{URL}/v1"),
    **dict.fromkeys(("COPILOT_MODEL", "OPENAI_MODEL"), "mock"),
    **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"), "dummy"),
    **dict.fromkeys(("COPILOT_PROVIDER_API_KEY", "OPENAI_API_KEY"), "dummy"),
    **{f"OPENCODE_DISABLE_{each}": "1" for each in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")},
    "PI_OFFLINE": "1",
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"), "1"),
}
COMMANDS = {
    "claude-code": ["claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__ctx", "-p"],
    "codex": ["codex", "exec", "-s", "danger-full-access", "--dangerously-bypass-hook-trust"],
    "gemini": ["gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"],
    "copilot": ["copilot", "-p"],
    "opencode": ["opencode", "run"],
    "qwen-code": ["qwen", "--yolo", "-p"],
    # pi needs a newer Node than the other tests use.
    "pi": ["node24", "pi", "--approve", "--provider", "mock", "--model", "mock", "-p"],
}
SETTINGS = {
    ".gemini/settings.json": {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    },
    ".qwen/settings.json": {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "memory": {"enableManagedAutoMemory": False},
        "privacy": {"usageStatisticsEnabled": False},
    },
    ".config/opencode/opencode.json": {
        "model": "mock/mock",
        "permission": {"edit": "allow", "bash": "allow"},
        "provider": {
            "mock": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
                "models": {"mock": {}},
            }
        },
    },
    ".pi/agent/models.json": {
        "providers": {
            "mock": {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]}
        }
    },
}
CODEX_SETTINGS = """model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
# The scripted model takes no time to think, so it could be done before the MCP server is up.
mcp_optional_startup_grace_ms = 60000
model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY", wire_api = "responses"}}
projects."{root}".trust_level = "trusted"
"""
numbers = itertools.count()


def prepare_clients(repo):
    """Points every client at the scripted model."""
    repo.write(repo.home / ".codex/config.toml", CODEX_SETTINGS.format(url=URL, root=repo.root))
    for name, settings in (SETTINGS | {".gemini/trustedFolders.json": {str(repo.root): "TRUST_FOLDER"}}).items():
        repo.write(repo.home / name, json.dumps(settings))


def run_client(repo, agent, prompt, steps, env=None):
    """Returns the requests that the model got, and leaves what the client printed in `~/client.txt`.

    Steps are ("read", path), ("edit", path, old, new), ("mcp", tool, arguments) and, for some, ("run", command).
    """
    job = json.dumps([agent, prompt, steps])
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, __file__, job]
    done = repo.run("unshare", "--map-root-user", "--net", *inside, env=ENVIRONMENT | (env or {}))
    repo.write(repo.home / "client.txt", done.stderr)
    return json.loads(done.stdout)


def claude_events(step):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if step:
        name, arguments = (f"mcp__ctx__{step[1]}", step[2]) if step[0] == "mcp" else (step[0].title(), edit_of(step))
        block = {"type": "tool_use", "id": f"toolu_{next(numbers)}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{next(numbers)}", "role": "assistant", "content": [], "model": "mock", "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(step):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if step:
        tool, arguments = "exec_command", {"cmd": f"cat {step[1]}"}
        if step[0] == "mcp":
            tool, arguments = f"mcp__ctx__{step[1]}", step[2]
        elif step[0] == "edit":
            lines = [sign + line for sign, text in zip("-+", step[2:], strict=True) for line in text.splitlines()]
            tool, arguments = (
                "apply_patch",
                "\n".join(["*** Begin Patch", f"*** Update File: {step[1]}", "@@", *lines, "*** End Patch"]),
            )
        script = f"text(await tools.{tool}({json.dumps(arguments)}))"
        item = {"type": "custom_tool_call", "call_id": f"c{next(numbers)}", "name": "exec", "input": script}
    response = {"id": f"r{next(numbers)}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini_events(step):
    part = {"text": "Done."}
    if step and step[0] == "mcp":
        part = {"functionCall": {"name": f"mcp_ctx_{step[1]}", "args": step[2]}}
    elif step:
        name, more = ("replace", {"instruction": "Change it"}) if step[0] == "edit" else ("read_file", {})
        part = {"functionCall": {"name": name, "args": edit_of(step) | more}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]


def chat_events(call_for, step):
    """The other clients speak OpenAI's chat completions. `call_for` gives the name and arguments of a step's tool."""
    delta = {"role": "assistant", "content": "Done."}
    if step:
        name, arguments = call_for(*step)
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{next(numbers)}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    head = {"id": f"c{next(numbers)}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [head | {"choices": [{"index": 0, "delta": delta}]}, head | {"choices": [end], "usage": usage}]


def chat_call(tools, keys, kind, *given):
    if kind == "mcp":
        return tools[kind] + given[0], given[1]
    if kind == "run":
        return tools[kind], {"command": given[0], "description": "Run it"}
    return tools[kind], edit_of((kind, *given), keys)


def pi_call(kind, *given):
    name, arguments = chat_call(tools_named("read edit bash mcp__ctx__"), ("path", "oldText", "newText"), kind, *given)
    return name, {"path": arguments.pop("path"), "edits": [arguments]} if kind == "edit" else arguments


def tools_named(names):
    return dict(zip(("read", "edit", "run", "mcp"), names.split(), strict=True))


def chat_client(names, *keys):
    return partial(chat_events, partial(chat_call, tools_named(names), keys))


def edit_of(step, keys=("file_path", "old_string", "new_string")):
    return dict(zip(keys, [str(Path.cwd() / step[1]), *step[2:]], strict=False))


EVENTS = {
    "claude-code": claude_events,
    "codex": codex_events,
    "gemini": gemini_events,
    "copilot": chat_client("view edit bash ctx-", "path", "old_str", "new_str"),
    "opencode": chat_client("read edit bash ctx_", "filePath", "oldString", "newString"),
    "qwen-code": chat_client("read_file edit run_shell_command mcp__ctx__", "file_path", "old_string", "new_string"),
    "pi": partial(chat_events, pi_call),
}


def main(agent, prompt, steps):
    received, events_for = [], EVENTS[agent]

    class Model(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            # Titles and summaries are asked for without tools.
            is_turn = agent == "codex" or bool(request.get("tools"))
            received.extend([json.dumps(request, ensure_ascii=False)] * is_turn)
            events = events_for(steps.pop(0) if steps and is_turn else None)
            is_whole = ":generateContent" in self.path
            self.send_response(200)
            self.send_header("content-type", "application/json" if is_whole else "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write((json.dumps(event) if is_whole else f"{name}data: {json.dumps(event)}\n\n").encode())
            self.wfile.write(b"data: [DONE]\n\n" * self.path.endswith("/chat/completions"))

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 8399), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = [shutil.which(word) if word == "pi" else word for word in COMMANDS[agent]]
    subprocess.run([*command, prompt], stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=150, check=True)
    print(json.dumps(received))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))

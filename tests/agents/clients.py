"""The real agent clients, against a scripted model. Run as a module, it is what runs inside the network namespace."""

import http.server
import itertools
import json
import subprocess
import sys
import threading
from pathlib import Path

AGENTS = ["claude-code", "codex", "gemini"]
URL = "http://127.0.0.1:8399"
ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": URL,
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_CLI_NO_RELAUNCH": "true",
    **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"), "dummy"),
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"), "1"),
}
COMMANDS = {
    "claude-code": ["claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__ctx", "-p"],
    "codex": ["codex", "exec", "-s", "danger-full-access", "--dangerously-bypass-hook-trust"],
    "gemini": ["gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"],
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


def run_client(repo, agent, prompt, steps):
    """Steps are ("read", path), ("edit", path, old, new) and ("mcp", tool, arguments). Returns the requests."""
    repo.write(repo.home / ".codex/config.toml", CODEX_SETTINGS.format(url=URL, root=repo.root))
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    repo.write(repo.home / ".gemini/settings.json", json.dumps(gemini))
    repo.write(repo.home / ".gemini/trustedFolders.json", json.dumps({str(repo.root): "TRUST_FOLDER"}))
    job = json.dumps([agent, prompt, steps])
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, __file__, job]
    return json.loads(repo.run("unshare", "--map-root-user", "--net", *inside, env=ENVIRONMENT).stdout)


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


def edit_of(step):
    return dict(zip(("file_path", "old_string", "new_string"), [str(Path.cwd() / step[1]), *step[2:]], strict=False))


def main(agent, prompt, steps):
    received, events_for = [], dict(zip(AGENTS, (claude_events, codex_events, gemini_events), strict=True))[agent]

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

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 8399), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run([*COMMANDS[agent], prompt], stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=150, check=True)
    print(json.dumps(received))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))

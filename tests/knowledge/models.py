"""A loopback server that speaks Anthropic's Messages API and Ollama's chat API, and is as strict about requests."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key"


def answer_to(schema, text):
    if "is_decision" in schema["properties"]:
        fields = {"title": "Use a queue", "context": "# Spikes", "decision": "Queue all mail.", "consequences": ""}
        return {"is_decision": True, "triggers": ["mail"], **fields}
    asked = re.findall(r"Change (\d+)\nRequest: (.*)", text)
    return {
        "changes": [
            {"number": int(number), "summary": f"Epitome of {ask}", "category": "feature"} for number, ask in asked
        ]
    }


class Models(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.faults = {}
        """By model: a status, `hang` or `babble`."""
        self.waits = []
        """The `retry-after` headers with which the next requests are turned down."""
        self.times = []
        self.ended = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def asked(self):
        return [body["model"] for body in self.received]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.received.append(body)
        fault, text = self.server.faults.get(body["model"]), body["messages"][-1]["content"]
        self.server.times.append(time.time())
        if self.server.waits:
            self.refuse(429, "rate_limit_error", self.server.waits.pop(0))
        elif fault == "hang":
            self.server.ended.wait()
        elif self.path == "/api/chat":
            content = "Sure!" if fault else json.dumps(answer_to(body["format"], text))
            is_refused = isinstance(fault, int) or body.get("stream", True)
            reply = (
                {"error": "model not found"} if is_refused else {"message": {"role": "assistant", "content": content}}
            )
            self.send(404 if is_refused else 200, reply)
        elif self.headers["x-api-key"] != KEY:
            self.refuse(401, "authentication_error")
        elif self.path != "/v1/messages" or not (self.headers["anthropic-version"] and body.get("max_tokens")):
            self.refuse(400, "invalid_request_error")
        elif body["tool_choice"]["type"] in ("tool", "any"):
            self.refuse(400, 'tool_choice: type "tool" and "any" are not supported for this model.')
        elif isinstance(fault, int):
            self.refuse(fault, "overloaded_error")
        else:
            (tool,) = body["tools"]
            answer, thought = answer_to(tool["input_schema"], text), {"type": "thinking", "thinking": ""}
            call = {"type": "tool_use", "id": "toolu_1", "name": tool["name"], "input": answer}
            prose = {"type": "text", "text": f"Here it is:\n```json\n{json.dumps(answer)}\n```"}
            block, reason = (prose, "end_turn") if fault == "babble" else (call, "tool_use")
            self.send(200, {"type": "message", "role": "assistant", "content": [thought, block], "stop_reason": reason})

    def refuse(self, status, kind, wait=None):
        self.send(status, {"type": "error", "error": {"type": kind, "message": kind}}, wait)

    def send(self, status, reply, wait=None):
        self.send_response(status)
        self.send_header("location", f"{self.server.url}/elsewhere")
        if wait:
            self.send_header("retry-after", wait)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *details):
        pass

"""Writes a Claude Code session in the shape of the real client's, and makes its edits."""

import difflib
import json
import re
import time
import uuid

from ctx_ls.base.clock import to_iso

MODEL = "some-model"


class Session:
    def __init__(self, repo, *, cwd=None, clock=None, parent=None):
        """With a `clock`, each record is a second after the last; otherwise records carry the real time."""
        self.repo, self.cwd, self.clock, self.parent = repo, cwd or repo.root, clock, parent
        self.id = parent.id if parent else str(uuid.uuid4())
        folder = repo.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.cwd))[-200:]
        self.log = folder / (f"{self.id}/subagents/agent-{uuid.uuid4().hex}.jsonl" if parent else f"{self.id}.jsonl")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.branch = "main"
        self._last = None

    def record(self, kind, content=None, **fields):
        if self.clock:
            self.clock += 1
        else:
            time.sleep(0.002)
        model = {"model": MODEL} if kind == "assistant" else {}
        record = {
            "parentUuid": self._last,
            "isSidechain": bool(self.parent),
            "type": kind,
            **({} if content is None else {"message": {"role": kind, "content": content, **model}}),
            "uuid": str(uuid.uuid4()),
            "timestamp": to_iso(self.clock or time.time()),
            "cwd": str(self.cwd),
            "sessionId": self.id,
            "gitBranch": self.branch,
            **fields,
        }
        self._last = record["uuid"]
        self.append(json.dumps(record, separators=(",", ":")) + "\n")
        return self

    def append(self, text):
        with self.log.open("a") as file:
            file.write(text)

    def ask(self, text, **fields):
        return self.record("user", text, **fields)

    def reply(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def call(self, name, **arguments):
        call = f"toolu_{uuid.uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        return call

    def result(self, call, output="ok", details=None, *, error=False):
        block = {"tool_use_id": call, "type": "tool_result", "content": output, **({"is_error": True} if error else {})}
        return self.record("user", [block], **({"toolUseResult": details} if details and not self.parent else {}))

    def write(self, path, content):
        file = self.cwd / path
        old = file.read_bytes().decode() if file.exists() else None
        call = self.call("Write", file_path=str(file), content=content)
        self.repo.write(file, content)
        details = {"type": "create"} if old is None else {"type": "update", **_change(old, content)}
        return self.result(call, "File created successfully" if old is None else "The file has been updated", details)

    def edit(self, path, old_string, new_string, *, replace_all=False):
        file = self.cwd / path
        old = file.read_bytes().decode()
        assert old.count(old_string) == 1 or (replace_all and old_string in old)
        new = old.replace(old_string, new_string)
        call = self.call(
            "Edit", file_path=str(file), old_string=old_string, new_string=new_string, replace_all=replace_all
        )
        self.repo.write(file, new)
        return self.result(
            call, details={"filePath": str(file), "oldString": old_string, "newString": new_string, **_change(old, new)}
        )

    def shell(self, command):
        call = self.call("Bash", command=command)
        done = self.repo.run("bash", "-c", command, cwd=self.cwd, status=None)
        return self.result(call, done.stdout, error=bool(done.returncode))

    def subagent(self, task):
        self.call("Agent", prompt=task)
        return Session(self.repo, cwd=self.cwd, parent=self).ask(task)

    def fork(self):
        twin = Session(self.repo, cwd=self.cwd, clock=self.clock)
        twin.append(self.log.read_text().replace(self.id, twin.id))
        twin._last = self._last
        return twin


def _change(old, new):
    """The client keeps the original only for a small file."""
    hunks = []
    for line in list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))[2:]:
        if header := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*)", line):
            places = zip(("oldStart", "oldLines", "newStart", "newLines"), header.groups(), strict=True)
            hunks.append({name: int(number or 1) for name, number in places} | {"lines": []})
        else:
            hunks[-1]["lines"].append(line)
    return {"originalFile": old if len(old) < 10_000 else None, "structuredPatch": hunks}

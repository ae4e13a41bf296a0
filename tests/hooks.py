"""An agent for the tests: it makes its edits, and calls the real `ctx-hook` around them as the real clients do."""

import json
import uuid
from pathlib import Path

from ctx_ls.agents.common.setup import SetupTarget
from ctx_ls.agents.registry import all_agents
from ctx_ls.briefing.memory import ConversationMemory
from ctx_ls.store.layout import CACHE
from tests.sandbox import BIN

GEMINI = {"UserPromptSubmit": "BeforeAgent", "PreToolUse": "BeforeTool", "PostToolUse": "AfterTool"}


class Denied(Exception):
    pass


SETUPS = {agent.name: agent.setup for agent in all_agents() if agent.setup}


def parts_of(agent, scope="project", **target):
    return SETUPS[agent].parts(SetupTarget(agent, scope, Path("/shop"), **target))


class Agent:
    def __init__(self, repo, name="claude-code", session=None):
        """With a `session`, events carry that log's id and path."""
        self.repo, self.name = repo, name
        self.common = {"session_id": session.id if session else str(uuid.uuid4()), "cwd": str(repo.root)}
        self.common |= {"transcript_path": str(session.log)} if session else {}

    def event(self, name, **fields):
        name = GEMINI.get(name, name) if self.name == "gemini" else name
        return json.dumps(self.common | {"hook_event_name": name, **fields})

    def hook(self, name, env=None, **fields):
        """The text that reaches the model."""
        result = self.repo.run(BIN / "ctx-hook", self.name, stdin=self.event(name, **fields), env=env, forked=True)
        assert (result.stderr, self.faults()) == ("", "")
        answer = json.loads(result.stdout or "{}")
        own = answer.get("hookSpecificOutput", {})
        if answer.get("decision") == "deny" if self.name == "gemini" else own.get("permissionDecision") == "deny":
            raise Denied(answer.get("reason") or own["permissionDecisionReason"])
        assert "permissionDecision" not in own
        return own.get("additionalContext", "")

    def faults(self):
        log = self.repo.home / ".local/share/ctx-ls/hook-faults.jsonl"
        return log.read_text() if log.exists() else ""

    def commands_run(self):
        """What the working memory holds of every conversation's commands."""
        return ConversationMemory(lambda: self.repo.root / CACHE).last_hour()["recent_commands"]

    def start(self, source="startup", **options):
        return self.hook("SessionStart", source=source, **options)

    def prompt(self, text, **options):
        return self.hook("UserPromptSubmit", prompt=text, **options)

    def call(self, tool, arguments, act, *, announce=True):
        fields = {"tool_name": tool, "tool_input": arguments}
        fields |= {} if self.name == "gemini" else {"tool_use_id": uuid.uuid4().hex}
        before = self.hook("PreToolUse", **fields) if announce else ""
        name, result = act()
        return before + self.hook(name, **fields, **result)

    def edit(self, path, old, new, **options):
        def act():
            self.repo.write(path, self.repo.read(path).replace(old, new, 1))
            return "PostToolUse", {"tool_response": "Exit code: 0\nSuccess." if self.name == "codex" else {}}

        if self.name == "codex":
            lines = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
            patch = "\n".join(["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"])
            return self.call("apply_patch", {"command": patch}, act, **options)
        tool, file = ("replace", path) if self.name == "gemini" else ("Edit", str(self.repo.root / path))
        return self.call(tool, {"file_path": file, "old_string": old, "new_string": new}, act, **options)

    def shell(self, command, meanwhile=lambda: None):
        def act():
            done = self.repo.run("bash", "-c", command, status=None)
            meanwhile()
            output = done.stdout + done.stderr
            if self.name == "gemini":
                code = f"\nExit Code: {done.returncode}" * bool(done.returncode)
                return "PostToolUse", {"tool_response": {"llmContent": f"Output: {output}{code}"}}
            if done.returncode and self.name == "claude-code":
                return "PostToolUseFailure", {"error": f"Exit code {done.returncode}\n{output}"}
            return "PostToolUse", {"tool_response": output if self.name == "codex" else {"stdout": output}}

        return self.call("run_shell_command" if self.name == "gemini" else "Bash", {"command": command}, act)

"""Only a person's words are a prompt, and a turn that no one typed does not take the last one."""

import json
import re
import time

import pytest

from ctx_ls.agents.registry import AGENT_NAMES, agent_named, parse_event
from ctx_ls.base.clock import to_iso
from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX

TALK = "Explain how the login page stores its cookies"
BROWSER = '<in-app-browser-context source="ambient-ui-state">\n- URL: /payroll\n</in-app-browser-context>\n\n'
GOAL = f'<codex_internal_context source="goal">\nGo on.\n<objective>\n{SHIP}\n</objective>\n</codex_internal_context>'
BUILD = "Implement the plan as specified, it is attached for your reference. Do NOT edit the plan file itself."
ATTACHED = "<system_instruction>\nThe user has attached these files.\n- /home/dev/notes.txt\n</system_instruction>\n"
TASK = json.dumps({"task_id": "b6", "tool_use_id": "toolu_1", "description": "Run tests", "task_type": "local_bash"})


class Log:
    """Writes another agent's log. Each method returns the log."""

    def __init__(self, repo, path):
        self.repo, self.path, self.lines, self.clock = repo, repo.home / path, "", time.time() - 900

    def add(self, **record):
        self.clock += 1
        self.lines += json.dumps({"id": f"e{len(self.lines)}", "timestamp": to_iso(self.clock), **record}) + "\n"
        self.repo.write(self.path, self.lines)
        return self

    def made(self, path, code):
        self.repo.write(path, code)
        return str(self.repo.root / path)


class Codex(Log):
    def __init__(self, repo):
        super().__init__(repo, ".codex/sessions/rollout-thread.jsonl")
        self.add(type="session_meta", payload={"id": "thread", "cwd": str(repo.root)})

    def event(self, kind, **payload):
        return self.add(type="event_msg", payload={"type": kind, **payload})

    def message(self, role, text):
        return self.add(type="response_item", payload={"type": "message", "role": role, "content": [{"text": text}]})

    def start(self):
        return self.event("task_started", turn_id=f"turn-{self.clock:020}")

    def ask(self, text):
        return self.start().event("item_completed", item={"type": "UserMessage", "content": [{"text": text}]})

    def reply(self, text):
        return self.message("assistant", text).event("task_complete")

    def write(self, path, code):
        changes = {self.made(path, code): {"type": "add", "content": code}}
        return self.event("item_completed", item={"type": "FileChange", "id": path, "changes": changes})


class Cursor(Log):
    def __init__(self, repo):
        super().__init__(
            repo, f".cursor/projects/{re.sub(r'[^a-z0-9]+', '-', str(repo.root))}/agent-transcripts/c.jsonl"
        )

    def ask(self, text):
        return self.add(role="user", message={"content": f"<user_query>\n{text}\n</user_query>"})

    def reply(self, text):
        return self.add(role="assistant", message={"content": text})

    def call(self, tool, **given):
        return self.add(role="assistant", message={"content": [{"type": "tool_use", "name": tool, "input": given}]})

    def write(self, path, code):
        return self.call("Write", path=self.made(path, code), contents=code)


class Copilot(Log):
    def __init__(self, repo):
        super().__init__(repo, ".copilot/session-state/s/events.jsonl")
        self.add(type="session.start", data={"sessionId": "s", "context": {"cwd": str(repo.root)}})

    def ask(self, text, **marks):
        return self.add(type="user.message", data={"content": text, **marks})

    def reply(self, text):
        return self.add(type="assistant.message", data={"content": text})

    def call(self, tool, **given):
        call = {"toolCallId": str(self.clock)}
        self.add(type="tool.execution_start", data={**call, "toolName": tool, "arguments": given})
        return self.add(type="tool.execution_complete", data={**call, "success": True})

    def write(self, path, code):
        return self.call("create", path=self.made(path, code), file_text=code)


class Gemini(Log):
    def __init__(self, repo):
        super().__init__(repo, ".gemini/tmp/shop/chats/session-1.jsonl")
        repo.write(repo.home / ".gemini/tmp/shop/.project_root", str(repo.root))

    def ask(self, text):
        return self.add(type="user", content=[{"text": text}])

    def reply(self, text):
        return self.add(type="gemini", content=text)

    def call(self, tool, **given):
        return self.add(
            type="gemini", toolCalls=[{"id": str(self.clock), "name": tool, "args": given, "status": "success"}]
        )

    def write(self, path, code):
        return self.call("write_file", file_path=self.made(path, code), content=code)


def published(repo):
    return "".join(path.read_text() for path in repo.shared_files())


def in_hook(agent, text):
    return parse_event(agent, json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": text}).encode(), {}).prompt


@pytest.mark.parametrize(
    ("agent", "wrapped"),
    [
        (
            "claude-code",
            f"<ide_selection>The user selected x</ide_selection>\n{SHIP}<system-reminder>Hi</system-reminder>",
        ),
        ("claude-code", f'<pasted_content id="0a1b">\n{SHIP}\n</pasted_content id="0a1b">'),
        (
            "claude-code",
            f'<system-instruction>\nThe user has added 1 comment.\nUser comment: "{SHIP}"\n</system-instruction>',
        ),
        ("codex", f"{ATTACHED}{SHIP}"),
        ("codex", f"{BROWSER}## My request:\n{SHIP}\n"),
        ("codex", f"\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n{BROWSER}## My request for Codex:\n{SHIP}"),
        ("codex", f"# Diff comments:\n\n## Comment 1\nFile: a.py\nComment:\n{SHIP}\n\n## My request for Codex:\n"),
        ("codex", f'<send_user_message_question_reply>\n[{{"answer":"{SHIP}"}}]\n</send_user_message_question_reply>'),
        ("codex", f"PLEASE IMPLEMENT THIS PLAN:\n{SHIP}"),
        ("codex", GOAL),
        ("gemini", f"<hook_context>Hi</hook_context>\n{SHIP}\n--- Content from referenced context ---\nsecret"),
        ("gemini", f"User steering update:\n<user_input>\n{SHIP}\n</user_input>\nInternal instruction: Re-evaluate."),
        ("cursor", f"--- Cursor Command: go.md ---\nBe brief.\n--- End Command ---\n{SHIP}"),
        ("copilot", f"<current_datetime>2026</current_datetime>\n\n{SHIP}"),
    ],
)
def test_wrappers_are_removed(agent, wrapped):
    assert in_hook(agent, wrapped) == SHIP


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_a_persons_own_markup_is_kept(agent):
    typed = [
        "<task>Add a fee</task>\n<order_rules>Cap it</order_rules>",
        "<system-reminder> tags leak into the report; strip them",
        "Wrap the hint in <system-reminder>Be brief</system-reminder>",
        "Parse this:\n<environment_context>\n<cwd>/a</cwd>\n</environment_context>",
        '{"task_id": "7", "task_type": "email"}',
        "# Context\nWe sell shoes.\n\n## My request:\nAdd a fee",
        "Implement the plan in docs/fees.md",
        "System: Debian 12. The build fails.",
    ]
    assert [in_hook(agent, text) for text in typed] == typed


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_hostile_messages_are_read_quickly(agent):
    heads = ["", "<goal_context>", "# Diff comments:\n", '<system_instruction>\nUser comment: "', "{"]
    pieces = [" ", "\n", "<objective>", "<system-reminder>", "</hook_context>", "Comment:\n", '"task_id":"', "<a "]
    start = time.process_time()
    for text in (f"{head}{piece * 50_000}x</system_instruction>" for head in heads for piece in pieces):
        agent_named(agent).wording.read(text)
    assert time.process_time() - start < 5


UNASKED = {
    "a task notice": lambda repo: (Session(repo), lambda log: log.ask(TASK)),
    "an attachment": lambda repo: (Session(repo), lambda log: log.ask(ATTACHED)),
    "a loop": lambda repo: (Session(repo), lambda log: log.ask("Check the build", isMeta=True, promptId="new")),
    "a subagent of a schedule": lambda repo: (
        Session(repo),
        lambda log: log.record("system", subtype="scheduled_task_fire").subagent("Check the build"),
    ),
    "no message": lambda repo: (Codex(repo), Codex.start),
    "a heartbeat": lambda repo: (Codex(repo), lambda log: log.ask("<heartbeat>\n<automation_id>a</automation_id>")),
    "a job": lambda repo: (Gemini(repo), lambda log: log.ask("Background execution update:\n<background_output>\nok")),
    "a result": lambda repo: (Cursor(repo), lambda log: log.ask("Briefly inform the user about the task result.")),
    "a schedule": lambda repo: (Copilot(repo), lambda log: log.ask("Check the build", source="schedule-1")),
}


@pytest.mark.parametrize("cause", UNASKED)
def test_a_turn_that_no_one_typed_does_not_take_the_last_prompt(repo, cause):
    log, start = UNASKED[cause](repo)
    log = start(log.ask(TALK).reply("It signs them."))
    repo.init()
    log.write("ship.py", SHIPPING)
    repo.ctx("import")
    assert (repo.why("ship.py")[1], repo.prompts(), published(repo)) == (None, [TALK], "")


def test_a_watched_comment_does_not_take_aiders_last_prompt(repo):
    edit = f"ship.py\n```\n<<<<<<< SEARCH\n=======\n{SHIPPING}>>>>>>> REPLACE\n```\n> Applied edit to ship.py  \n"
    talk = f"# aider chat started at 2026-01-05 10:00:00\n\n#### {TALK}  \n\nIt signs them.\n"
    repo.write(".aider.chat.history.md", f"{talk}> Processing your request...  \n\n{edit}")
    repo.write("ship.py", SHIPPING)
    repo.init()
    assert (repo.prompts(), published(repo)) == ([TALK], "")


def test_a_notice_goes_on_with_the_turn_that_started_the_task(repo):
    session = Session(repo).ask(SHIP)
    call = session.call("Bash", command="pytest", run_in_background=True)
    session.result(call).ask(TALK).ask(TASK.replace("toolu_1", call)).write("ship.py", SHIPPING)
    copilot = Copilot(repo).ask(LEVY).call("bash", command="pytest", mode="async").reply("It is running.")
    repo.init()
    copilot.ask("<system_notification>Done</system_notification>", source="system").write("tax.py", TAX)
    assert (repo.why("ship.py")[1], repo.why("tax.py")[1]) == (SHIP, LEVY)


GOALS = {
    "context": lambda repo: Codex(repo).ask(TALK).reply("So.").start().message("user", GOAL),
    "event": lambda repo: (
        Codex(repo).ask(TALK).reply("So.").event("thread_goal_updated", goal={"objective": SHIP, "status": "active"})
    ).start(),
    "command": lambda repo: (
        Session(repo).ask(TALK).ask(f'A session-scoped Stop hook is now active with condition: "{SHIP}".', isMeta=True)
    ),
}


@pytest.mark.parametrize("source", GOALS)
def test_a_goals_objective_is_the_request(repo, source):
    log = GOALS[source](repo)
    repo.init()
    log.write("ship.py", SHIPPING)
    repo.ctx("import")
    assert (repo.why("ship.py", "request")[1], "cookies" in published(repo)) == (SHIP, False)


APPROVALS = {
    "cursor": (lambda repo: Cursor(repo).ask(TALK).call("CreatePlan", plan=f"# {SHIP}"), f"Shipping\n\n{BUILD}"),
    "cursor's title": (Cursor, f"{SHIP}\n\n{BUILD}"),
    "codex": (
        lambda repo: Codex(repo).ask(TALK).reply(f"<proposed_plan># {SHIP}</proposed_plan>"),
        "Implement the plan.",
    ),
    "copilot": (lambda repo: Copilot(repo).ask(SHIP).reply("Here is a plan."), "Start implementation"),
}


@pytest.mark.parametrize("client", APPROVALS)
def test_a_button_approves_the_plan_or_the_request_before_it(repo, client):
    plan, button = APPROVALS[client]
    log = plan(repo)
    repo.init()
    log.ask(button).write("ship.py", SHIPPING)
    repo.ctx("import")
    assert (repo.why("ship.py")[1], repo.why("ship.py", "request")[1]) == ("", SHIP.rstrip("."))
    assert "mplement" not in published(repo)


def test_yes_does_not_answer_what_was_asked_before_other_work(repo):
    Session(repo).ask(TALK).ask(ATTACHED).shell("true").ask("yes, do it").write("ship.py", SHIPPING)
    repo.init()
    assert (repo.why("ship.py", "request")[1], "cookies" in published(repo)) == ("yes, do it", False)

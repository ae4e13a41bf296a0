"""Reads Claude Code's session logs. Most records with the user's role were not typed by anyone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctx_ls.agents.claude_code import config_folder
from ctx_ls.agents.claude_code.wording import WORDING
from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import Change, Event, Narration, Prompt, Reply, Unprompted
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, remember, string
from ctx_ls.agents.common.log_retention import LogRetention
from ctx_ls.agents.common.options import OFFERING_TOOLS, options_in
from ctx_ls.agents.common.patches import cell_edit, old_and_new
from ctx_ls.agents.common.prompts import without_preamble
from ctx_ls.agents.common.shell.results import outcome_of_tests, rejection
from ctx_ls.agents.common.shell.written_text import shell_changes
from ctx_ls.agents.common.wording import starts_task
from ctx_ls.base import lazy
from ctx_ls.store.files import read_json

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_DELEGATING_TOOLS = ("Agent", "Task")
_BOOKKEEPING = lazy.regex(
    r"system|summary|mode|tag|[\w-]+-(?:title|name|color|mode|state|setting|link|latch|snapshot|delta)|last-prompt|"
    r"call-started|tools-used|api-request[\w-]*|saved_hook_context"
)
_GOAL = lazy.regex(r'A session-scoped Stop hook is now active with condition: "(.*?)"(?:\.\s|\.?\Z)', re.S)
_TASK_ID = lazy.regex(r'(?:<[\w-]+-id>|_id": ?")([\w-]+)')
# What is delegated after these still serves the request that formed the team, or that the command helps.
_SIDE_TALK = ("<teammate-message", "<bash-")
_REJECTION = lazy.regex(r"The user doesn't want to proceed with this tool use\..*?the user said:\s*(.+)", re.S)


class _Call(NamedTuple):
    name: str
    input: Json
    time: float
    cwd: str | None
    at: int


def log_retention() -> LogRetention | None:
    file = config_folder() / "settings.json"
    days = (read_json(file) or {}).get("cleanupPeriodDays")
    days = days if isinstance(days, int | float) else 30
    return LogRetention(f"{days:g} days", file, ("cleanupPeriodDays",), 99999) if days < 3650 else None


class SessionReader(JsonLinesReader):
    agent = "claude-code"

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        super().__init__(path, roots)
        self._calls: dict[str, _Call] = {}
        self._queue: list[tuple[Json, int]] = []
        self._command: tuple[Json, str, int] | None = None

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "projects"]

    def parent(self) -> Path | None:
        if not self.path.name.startswith("agent-"):
            return None
        for folder in self.path.parents[:4]:
            if folder.name == "subagents":
                return folder.parent.with_name(f"{folder.parent.name}.jsonl")
        return self.path.with_name(f"{Path(self.state.get('session', '')).name}.jsonl")

    def offsets_to_replay(self) -> Iterable[int]:
        held = [at for _, at in self._queue] + ([self._command[2]] if self._command else [])
        return held + [call.at for call in self._calls.values()]

    def on_damaged_line(self, line: bytes, at: int) -> Iterable[Event]:
        if not re.search(rb'"type": ?"(?:assistant|tool_result|progress)"|"tool_use_id"', line):
            self.state["lost_at"] = at
        return ()

    def read(self, record: Json, at: int) -> Iterator[Event]:
        kind = record.get("type")
        if "uuid" in record:
            yield from self._follow_chain(record)
        if kind == "user":
            yield from self._user(record, at)
        elif kind == "assistant":
            yield from self._assistant(record, at, record)
        elif kind == "progress":
            yield from self._progress(record, at)
        elif kind == "attachment":
            yield from self._attachment(record, at)
        elif kind == "queue-operation":
            yield from self._queue_operation(record, at)
        elif kind == "system" and record.get("subtype") == "scheduled_task_fire":
            yield self._unprompted(at, record)
        elif not _BOOKKEEPING.fullmatch(string(kind)):
            self.unknown[string(kind)] += 1

    def _follow_chain(self, record: Json) -> Iterator[Event]:
        """If the chain of parents breaks at a damaged line, that line may have been a prompt."""
        lost_at = self.state.pop("lost_at", None)
        if lost_at is not None and record.get("parentUuid") not in (None, self.state.get("uuid")):
            yield Unprompted([lost_at])
        self.state["uuid"] = record["uuid"]
        self.state["session"] = optional_string(record.get("sessionId")) or self.state.get("session", self.path.stem)
        self.state["cwd"] = optional_string(record.get("cwd")) or self.state.get("cwd")

    def _prompt(self, record: Json, text: str, at: list[int], *, queued: bool = False) -> Prompt:
        time = parse_time(record["timestamp"])
        if not queued:
            self.state.pop("asked_at", None)
            self._calls = {id: call for id, call in self._calls.items() if time - call.time < 3600}
            self.state["turn"] = prompt_id = optional_string(record.get("promptId"))
            if prompt_id:
                remember(self.state.setdefault("turns", {}), prompt_id, time)
        session = optional_string(record.get("sessionId")) or self.path.stem
        cwd = optional_string(record.get("cwd")) or self.state.get("cwd")
        key = f"{record.get('uuid') or session}@{time}"
        return Prompt(key, time, session, text, cwd, optional_string(record.get("gitBranch")), queued=queued, at=at)

    def _user(self, record: Json, at: int) -> Iterator[Event]:
        blocks = _blocks(record)
        if results := [block for block in blocks if block.get("type") == "tool_result"]:
            details = record.get("toolUseResult") if len(results) == 1 else None
            for result in results:
                yield from self._result(record, result, details, self._asked_at(record), at)
            return
        text = _message_in(blocks)
        is_own = not any(map(record.get, ("isMeta", "isSidechain", "sourceToolUseID")))
        if not text and is_own and any(map(_is_attachment, blocks)):
            # The prompt has no text, but later edits must not go to the previous one.
            yield self._unprompted(at, record)
        if not text or record.get("isCompactSummary") or record.get("sourceToolUseID"):
            return
        command, self._command = self._command, None
        kind, prompt_id = WORDING.read(text).kind, optional_string(record.get("promptId"))
        is_new_turn = prompt_id not in (None, self.state.get("latest"), *self.state.get("turns", ()))
        self.state["latest"] = prompt_id
        if record.get("isSidechain"):
            if not record.get("isMeta"):
                self.state["asked_at"] = parse_time(record["timestamp"])
        elif record.get("isMeta") and command and record.get("parentUuid") == command[0].get("uuid"):
            # Only a custom command is followed by its expansion.
            yield self._prompt(command[0], command[1], [command[2], at])
        elif goal := _GOAL.match(text):
            yield self._prompt(record, goal[1], [at])
        elif _origin(record) == "auto-continuation" or (record.get("isMeta") and kind == "typed" and not is_new_turn):
            return
        elif kind == "notice" or _origin(record) == "task-notification":
            yield from self._notification(record, text, at)
        elif kind == "other" or record.get("isMeta") or not _is_human(record):
            yield self._unprompted(at, None if text.startswith(_SIDE_TALK) else record)
        elif text.startswith("<command-message>"):
            yield self._prompt(record, _slash_command(text), [at])
        elif text.startswith("<command-name>"):
            self._command = (record, _slash_command(text), at)
        elif plan := optional_string(record.get("planContent")) or (kind == "plan" and WORDING.read(text).text):
            yield replace(self._prompt(record, "", [at]), plan=plan)
        else:
            yield self._prompt(record, text, [at])

    def _unprompted(self, at: int, record: Json | None = None) -> Unprompted:
        self.state.pop("asked_at", None)
        return Unprompted([at], parse_time(record["timestamp"]) if record else None)

    def _asked_at(self, record: Json) -> float | None:
        """Two terminals on one session interleave their turns; `promptId` tells them apart."""
        prompt_id = record.get("promptId")
        if prompt_id != self.state.get("turn") and prompt_id in self.state.get("turns", {}):
            return float(self.state["turns"][prompt_id])
        return self.state.get("asked_at")

    def _notification(self, record: Json, text: str, at: int) -> Iterator[Event]:
        """What the agent does when a background task ends belongs to the turn that started the task."""
        tasks = self.state.get("tasks", {})
        started = [tasks[id] for id in _TASK_ID.findall(text) if id in tasks]
        if started:
            self.state["asked_at"] = started[0]
        else:
            yield self._unprompted(at, record)

    def _assistant(self, message: Json, at: int, record: Json) -> Iterator[Event]:
        in_latest_turn = message is record and not record.get("isSidechain") and "asked_at" not in self.state
        blocks = [block for block in _blocks(message) if block.get("type") in ("text", "tool_use")]
        time = parse_time(message.get("timestamp") or record["timestamp"]) if blocks else 0
        for block in blocks:
            if block.get("type") == "text" and message["message"].get("model") != "<synthetic>":
                # A replayed line is read without the state, so one of an earlier turn would pass for this turn's.
                can_replay = in_latest_turn or message is not record or record.get("isSidechain")
                yield Narration(string(block["text"]), [at] if can_replay else [])
                if in_latest_turn:
                    yield Reply(time, block["text"])
            elif block.get("type") == "tool_use":
                if in_latest_turn:
                    yield Reply(time, "")
                if starts_task(block["name"], block.get("input")):
                    self._remember_task(block["id"], self._launch_time(record) or time)
                if block["name"] in (*_EDIT_TOOLS, *_DELEGATING_TOOLS, *OFFERING_TOOLS, "Bash"):
                    self._calls[block["id"]] = _Call(block["name"], block["input"], time, self.state.get("cwd"), at)

    def _launch_time(self, record: Json) -> float | None:
        return self.state.get("tasks", {}).get(record.get("parentToolUseID")) or self.state.get("asked_at")

    def _remember_task(self, task: str, time: float) -> None:
        remember(self.state.setdefault("tasks", {}), task, time)

    def _progress(self, record: Json, at: int) -> Iterator[Event]:
        """Some versions log a subagent's messages only here."""
        data = record.get("data") or {}
        message = data.get("message") if data.get("type") == "agent_progress" else None
        if not isinstance(message, dict):
            return
        if message.get("type") == "assistant":
            yield from self._assistant(message, at, record)
        elif message.get("type") == "user":
            for block in _blocks(message):
                if block.get("type") == "tool_result":
                    yield from self._result(record, block, message.get("toolUseResult"), self._launch_time(record), at)

    def _attachment(self, record: Json, at: int) -> Iterator[Event]:
        attachment = record["attachment"]
        if attachment.get("type") != "queued_command" or record.get("isSidechain") or attachment.get("isMeta"):
            return
        if attachment.get("commandMode", "prompt") == "prompt" and _is_human(attachment):
            blocks = _blocks({"message": {"content": attachment["prompt"]}})
            yield from self._queued(record, _message_in(blocks), [at])

    def _queue_operation(self, record: Json, at: int) -> Iterator[Event]:
        """Before there were attachments, text absorbed in mid-turn left only an `enqueue` and a bare `remove`."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._queue = [*self._queue[-20:], (record, at)]
        elif operation == "popAll":
            self._queue = []
        elif self._queue:
            queued, queued_at = self._queue.pop(0)
            if operation == "remove" and not {"content", "reason"} & record.keys():
                text = optional_string(queued.get("content")) or ""
                yield from self._queued(record, "" if text.startswith("/") else text, [queued_at, at])

    def _queued(self, record: Json, text: str, at: list[int]) -> Iterator[Event]:
        if (message := WORDING.read(text)).kind == "typed":
            yield self._prompt(record, message.text, at, queued=True)

    def _result(self, record: Json, result: Json, details: object, asked_at: float | None, at: int) -> Iterator[Event]:
        call = self._calls.pop(result["tool_use_id"], None)
        output = result.get("content")
        is_main = record["type"] == "user" and not record.get("isSidechain") and asked_at is None
        if call and is_main and call.name in OFFERING_TOOLS:
            yield from options_in(call.time, call.input, details.get("answers") if isinstance(details, dict) else None)
        if call and is_main and isinstance(output, str):
            if result.get("is_error") and output.startswith("The user doesn't want to proceed"):
                yield from [rejection(call.time)] if call.name in _EDIT_TOOLS else []
            elif call.name == "Bash" and not call.input.get("run_in_background"):
                yield from outcome_of_tests(
                    string(call.input["command"]), not result.get("is_error"), output, call.time
                )
        if result.get("is_error"):
            rejected = _REJECTION.match(output) if isinstance(output, str) else None
            if rejected and record["type"] == "user" and not record.get("isSidechain"):
                typed = WORDING.bare(rejected[1].split("\n\nNote: The user's next message")[0])
                yield replace(self._prompt(record, typed, [at]), steers=True)
            return
        if call is None:
            return
        details = details if isinstance(details, dict) else {}
        for task in filter(None, map(details.get, ("agentId", "backgroundTaskId"))):
            self._remember_task(task, asked_at or call.time)
        if call.name == "Bash":
            changes = shell_changes(string(call.input["command"]), result["tool_use_id"], call.time, call.cwd)
        elif call.name in _EDIT_TOOLS:
            path = string(call.input.get("file_path") or call.input["notebook_path"])
            parts, blind = _edited_text(call, details, str(output))
            changes = [Change(result["tool_use_id"], call.time, path, call.cwd, parts, blind=blind)]
        else:
            return
        yield from (replace(change, asked_at=asked_at) for change in changes)


def _blocks(record: Json) -> list[Json]:
    content = record["message"]["content"]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)]


def _message_in(blocks: list[Json]) -> str:
    texts = (WORDING.bare(string(block["text"])) for block in blocks if block.get("type") == "text")
    return "\n\n".join(text for text in texts if WORDING.read(text).kind not in ("nudge", "empty"))


def _is_attachment(block: Json) -> bool:
    """Programs that drive the agent attach a file by naming it in their preamble."""
    text = block.get("text", "")
    return block.get("type") in ("image", "document") or without_preamble(text) != text


def _origin(record: Json) -> str:
    return str((record.get("origin") or {}).get("kind", "human"))


def _is_human(record: Json) -> bool:
    return _origin(record) == "human" and record.get("promptSource") != "system"


def _slash_command(text: str) -> str:
    name, arguments = (re.search(f"<command-{tag}>(.*?)</command-{tag}>", text, re.S) for tag in ("name", "args"))
    return f"/{name[1].lstrip('/') if name else ''} {arguments[1] if arguments else ''}".strip()


def _edited_text(call: _Call, details: Json, output: str) -> tuple[list[tuple[str, str]], bool]:
    """Returns old and new text from the log's richest source, and whether the old text is unknown."""
    if call.name == "NotebookEdit":
        if details.get("original_file") and details.get("updated_file"):
            return [(string(details["original_file"]), string(details["updated_file"]))], False
        return cell_edit(call.input.get("edit_mode"), details.get("old_source"), call.input.get("new_source"))
    original = optional_string(details.get("originalFile") or details.get("originalFileContents"))
    patch = [old_and_new(hunk["lines"]) for hunk in details.get("structuredPatch") or []]
    if call.name == "Write":
        content = string(details.get("content", call.input["content"]))
        if patch and not original:
            return patch, False
        created = details.get("type") == "create" or "File created" in output
        return [(original or "", content)], not (original or created)
    edits = call.input.get("edits") or [call.input]
    pairs = [(string(edit["old_string"]), string(edit["new_string"])) for edit in edits]
    if original and len(pairs) == 1 and pairs[0][0] and pairs[0][0] in original and not details.get("userModified"):
        return [(original, original.replace(*pairs[0], -1 if edits[0].get("replace_all") else 1))], False
    return patch or pairs, False


READERS = (SessionReader,)

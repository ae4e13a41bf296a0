"""Reads Codex's logs. Depending on the version, an edit is a call's output, `patch_apply_end` or `FileChange`."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctx_ls.agents.codex import config_folder
from ctx_ls.agents.codex.wording import WORDING, objective_in
from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import Change, Event, Narration, Offer, Prompt, Proposal, Reply, Unprompted
from ctx_ls.agents.common.log_reader import Json, optional_string, parse_time, remember, string
from ctx_ls.agents.common.options import OFFERING_TOOLS, options_in
from ctx_ls.agents.common.patches import FilePatch, Parts, arguments_of, diff_parts, envelope_patches, first_of
from ctx_ls.agents.common.shell.results import outcome_of_tests, rejection
from ctx_ls.agents.common.shell.written_text import patch_folder, shell_changes
from ctx_ls.agents.common.wording import starts_task
from ctx_ls.base import lazy
from ctx_ls.base.text import digest, file_path

_KNOWN = lazy.regex(r"turn_context|compacted|world_state|token_usage_record|inter_agent_\w+")
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_INJECTED = lazy.regex(r"<[a-z]+_[a-z_]+[ >].*</[a-z_]+>\Z|# AGENTS\.md instructions", re.S)
# A prompt's key is made from its text without this part, so changing the pattern would duplicate stored turns.
_IDE_CONTEXT = lazy.regex(r"\A\s*# (?:Context from my IDE|Files mentioned by).*?^## My request for Codex:", re.S | re.M)
_QUOTED_PATCH = lazy.regex(r'"\*\*\* Begin Patch(?>(?:[^"\\]|\\.)*)"')
_EXIT_CODE = lazy.regex(r'(?m)^(?:Process exited with code|Exit code:) (-?\d+)|"exit_code": ?(-?\d+)')
_READ = lazy.regex(r"(?:cat|sed -n \S+|head(?: -n)? \S+) (['\"]?)([^\s'\"<>|;&]+)\1")
_READS_KEPT = 6


class _Call(NamedTuple):
    name: str
    arguments: Json
    time: float
    at: int


class RolloutReader(JsonLinesReader):
    agent = "codex"
    prompt_pattern = rb"UserMessage|user_message"

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        super().__init__(path, roots)
        self._calls: dict[str, _Call] = {}
        self._last_patch: tuple[str, int] | None = None
        """The last call's text, whose patches have more context than the diffs that report them."""
        self._reads: Json = {}
        """The output and offsets of the latest file reads, which are the only trace of text that an `add` overwrote."""
        self._unconfirmed: Prompt | None = None
        self._goal: tuple[str, int] | None = None
        """The objective of the thread's goal, which is empty unless it is active, and its offset."""

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [config_folder() / "sessions", config_folder() / "archived_sessions"]

    def parent(self) -> Path | None:
        if not (thread := self.state.get("parent")) or not re.fullmatch(r"[\w-]+", thread):
            return None
        return next((log for folder in self.folders([]) for log in folder.rglob(f"*{thread}.jsonl")), None)

    def offsets_to_replay(self) -> Iterable[int]:
        reads = [at for _, offsets in self._reads.values() for at in offsets]
        patch = [self._last_patch[1]] if self._last_patch else []
        prompt = self._unconfirmed.at if self._unconfirmed else []
        goal = [self._goal[1]] if self._goal else []
        return [0, *goal, *reads, *patch, *prompt, *(call.at for call in self._calls.values())]

    def read(self, record: Json, at: int) -> Iterator[Event]:
        kind = string(record["type"]) if "type" in record else ""
        if record.get("ordinal", 0) < self.state.get("first_own", 0):
            return
        if kind == "session_meta":
            self._begin(record["payload"], parse_time(record["timestamp"]))
        elif kind in ("event_msg", "response_item"):
            read = self._event if kind == "event_msg" else self._response
            time = parse_time(record["timestamp"])
            for event in read(record["payload"], time, at):
                if isinstance(event, Change | Reply) and self.state.pop("unexplained", False):
                    yield from self._untyped_turn(at)
                if isinstance(event, Change):
                    event.asked_at = self.state.get("delegated_at")
                if isinstance(event, Change) or "delegated_at" not in self.state:
                    yield event
        elif kind == "turn_context":
            self.state["cwd"] = optional_string(record["payload"].get("cwd")) or self.state.get("cwd")
        elif not _KNOWN.fullmatch(kind):
            self.unknown[kind or "untyped"] += 1

    def _begin(self, meta: Json, time: float) -> None:
        if "session" in self.state:
            return  # A fork or subagent repeats its parent's record.
        branch = optional_string((meta.get("git") or {}).get("branch"))
        self.state |= {"session": string(meta["id"]), "cwd": optional_string(meta.get("cwd")), "branch": branch}
        self.state["home"] = self.state["cwd"]
        source = meta.get("source")
        subagent = source.get("subagent") if isinstance(source, dict) else None
        if subagent or meta.get("thread_source") == "subagent":
            spawn = subagent.get("thread_spawn", {}) if isinstance(subagent, dict) else {}
            threads = (meta.get("session_id"), meta.get("parent_thread_id"), spawn.get("parent_thread_id"))
            self.state["parent"] = next(
                (each for each in threads if optional_string(each) and each != meta["id"]), None
            )
            self.state |= {"delegated_at": time, "first_own": meta.get("subagent_history_start_ordinal") or 0}

    def _event(self, payload: Json, time: float, at: int) -> Iterator[Event]:
        kind = payload.get("type")
        if kind == "task_started":
            self.state |= {
                "turn": optional_string(payload.get("turn_id")),
                "turn_at": at,
                "asked": False,
                "events": True,
                # Some versions log the prompt before the start of its turn.
                "unexplained": not self.state.pop("typed_early", False) and "delegated_at" not in self.state,
                "started": time,
            }
            self._calls = {}
            if "delegated_at" in self.state:
                self.state["delegated_at"] = time
        elif kind in ("task_complete", "turn_aborted"):
            self.state |= {"started": None, "unexplained": False}
        elif kind in ("thread_goal_updated", "thread_goal_cleared"):
            goal = payload.get("goal") or {}
            self._goal = (string(goal["objective"]) if goal.get("status") == "active" else "", at)
        elif kind == "user_message":
            yield from self._typed(string(payload["message"]), time, at)
        elif kind == "patch_apply_end":
            self._calls.pop(payload.get("call_id", ""), None)
            if payload["success"]:
                yield from self._file_changes(payload["changes"], payload.get("call_id") or str(time), time)
        elif kind == "item_completed":
            yield from self._item(payload["item"], time, at)

    def _item(self, item: Json, time: float, at: int) -> Iterator[Event]:
        kind, status, code = item.get("type"), item.get("status", "completed"), item.get("exit_code")
        if kind == "UserMessage":
            yield from self._typed(_text(item["content"]), time, at)
        elif kind == "Plan":
            yield Proposal(string(item["text"]), [at])
            yield Offer(time, item["text"])
        elif kind in ("SubAgentActivity", "CollabAgentToolCall"):
            self.state["awaits"] = True
        if kind in ("UserMessage", "FileChange", "CommandExecution"):
            self.state["items"] = True
        if kind == "FileChange" and status == "declined":
            yield rejection(time)
        elif kind == "FileChange" and status == "completed":
            yield from self._file_changes(item["changes"], item["id"], time)
        elif kind == "CommandExecution" and isinstance(code, int):
            command, output = _command_text(item["command"]), optional_string(item.get("aggregated_output")) or ""
            yield from outcome_of_tests(command, not code, output, time)
            if code == 0 and item.get("source") != "user_shell":
                cwd = file_path(optional_string(item.get("cwd")) or "") or self.state.get("cwd")
                yield from self._command(command, output, item["id"], time, cwd, [at])

    def _typed(self, text: str, time: float, at: int) -> Iterator[Event]:
        self._unconfirmed = None
        prompt = self._prompt(text, time, at)
        identity = [digest(prompt.text), self.state.get("turn_at")]
        is_repeat = self.state.get("last") == identity and prompt.queued
        self.state |= {"events": True, "asked": True, "last": identity, "unexplained": False}
        self.state["typed_early"] = not self.state.get("started")
        for event in [] if is_repeat else WORDING.events(prompt, awaited=self.state.get("awaits", False)):
            self.state["awaits"] = prompt.queued and self.state.get("awaits", False)
            yield event

    def _untyped_turn(self, at: int) -> Iterator[Event]:
        """Such a turn pursues the goal, or takes up the results of the last turn's subagents, or has no known cause."""
        time = self.state["started"]
        if self._goal and self._goal[0]:
            prompt = self._prompt(self._goal[0], time, at)
            prompt.at.append(self._goal[1])
            self.state["asked"] = True
            yield prompt
        elif not self.state.get("awaits"):
            yield Unprompted([self.state["turn_at"], at], time)

    def _prompt(self, text: str, time: float, at: int) -> Prompt:
        state, text = self.state, _IDE_CONTEXT.sub("", text).strip()
        session, turn = state.get("session", self.path.stem), state.get("turn")
        # Old versions copy a conversation into its fork under new times, but keep the turns' ids.
        key = f"{turn}#{digest(text)}" if turn and len(turn) > 16 else f"{session}@{time}"
        queued = bool(turn and state.get("asked"))
        offsets = [state.get("turn_at", at), at]
        return Prompt(key, time, session, text, state.get("home"), state.get("branch"), queued=queued, at=offsets)

    def _response(self, payload: Json, time: float, at: int) -> Iterator[Event]:
        kind = payload.get("type")
        if kind == "message" and payload.get("role") != "assistant":
            text = _text(payload["content"]) if payload.get("role") == "user" or self.state.get("unexplained") else ""
            if objective_in(text) and self.state.get("started"):
                yield from self._typed(objective_in(text), time, at)
            # Other prompts are taken from here only if the log has no event records.
            elif payload.get("role") == "user" and "events" not in self.state and not _is_context(text):
                self._unconfirmed = self._prompt(text, time, at)
            return
        if self._unconfirmed and "events" not in self.state:
            yield from WORDING.events(self._unconfirmed)
        self._unconfirmed = None
        if kind == "message":
            yield Narration(text := _text(payload["content"]), [at])
            yield Reply(time, text)
            if plan := text.partition("<proposed_plan>")[2].partition("</proposed_plan>")[0].strip():
                yield Proposal(plan, [at])
        elif kind in ("function_call", "custom_tool_call"):
            yield Reply(time, "")
            self.state["awaits"] = self.state.get("awaits") or starts_task(payload["name"], {})
            given = optional_string(first_of(payload, "input", "arguments")) or ""
            if payload["name"] in OFFERING_TOOLS:
                yield from options_in(time, json.loads(given or "{}"))
            self._last_patch = (given, at) if "*** Begin Patch" in given else None
            if payload["name"] in ("apply_patch", *_SHELL_TOOLS) and "items" not in self.state:
                self._calls[payload["call_id"]] = _Call(payload["name"], arguments_of(given), time, at)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call = self._calls.pop(payload["call_id"], None)
            if call and "items" not in self.state:
                yield from self._outcome(call, payload["call_id"], _text(payload["output"]), at)

    def _outcome(self, call: _Call, key: str, output: str, at: int) -> Iterator[Event]:
        is_wrapped = output.startswith('{"output"')
        exit_code = _EXIT_CODE.search(output[output.rfind('"metadata"') :] if is_wrapped else output)
        succeeded = int(exit_code[1] or exit_code[2]) == 0 if exit_code else output.startswith("Success")
        if call.name != "apply_patch" and exit_code:
            command = _command_text(first_of(call.arguments, "cmd", "command") or "")
            yield from outcome_of_tests(command, succeeded, output, call.time)
        elif "rejected by user" in output[:200]:
            yield rejection(call.time)
        if not succeeded:
            return
        cwd = os.path.join(self.state.get("cwd") or "", optional_string(call.arguments.get("workdir")) or "")
        text = _command_text(first_of(call.arguments, "input", "patch", "cmd", "command"))
        is_bare_patch = call.name == "apply_patch" or text.startswith("*** Begin Patch")
        if is_bare_patch or ("*** Begin Patch" in text and "Success. Updated" in output):
            cwd = cwd if is_bare_patch else patch_folder(text, cwd)
            yield from (self._change(patch, key, call.time, cwd) for patch in envelope_patches(text))
        else:
            printed = json.loads(output)["output"] if is_wrapped else output.partition("Output:\n")[2]
            yield from self._command(text, printed, key, call.time, cwd, [call.at, at])

    def _command(
        self, command: str, output: str, key: str, time: float, cwd: str | None, at: list[int]
    ) -> list[Change]:
        if read := _READ.fullmatch(command.strip()):
            remember(self._reads, _absolute(read[2], cwd), (output, at), _READS_KEPT)
        return shell_changes(command, key, time, cwd)

    def _file_changes(self, changes: Json, key: str, time: float) -> Iterator[Change]:
        sent = self._patches_sent()
        for path, change in changes.items():
            if change.get("type") == "update":
                parts = diff_parts(string(change["unified_diff"]))
                fuller = [each.parts for each in sent if path.endswith(each.path) and _adds_subset(each.parts, parts)]
                best = max([parts, *fuller], key=lambda parts: sum(len(new) for _, new in parts))
                patch = FilePatch(optional_string(change.get("move_path")) or path, best)
            else:
                patch = FilePatch(path, [("", string(change["content"]))] if change["type"] == "add" else [], True)
            yield self._change(patch, key, time, self.state.get("cwd"))

    def _patches_sent(self) -> list[FilePatch]:
        script = self._last_patch[0] if self._last_patch else ""
        with suppress(ValueError):
            texts = [json.loads(quoted) for quoted in _QUOTED_PATCH.findall(script)] or [script]
            return [patch for text in texts for patch in envelope_patches(text)]
        return []

    def _change(self, patch: FilePatch, key: str, time: float, cwd: str | None) -> Change:
        if patch.blind and patch.parts and (seen := self._reads.pop(_absolute(patch.path, cwd), None)):
            patch = patch._replace(parts=[(seen[0], new) for _, new in patch.parts])
        return patch.change(key, time, cwd)


def _is_context(text: str) -> bool:
    message = WORDING.read(text)
    return message.kind == "empty" or bool(_INJECTED.match(message.text))


def _absolute(path: str, cwd: str | None) -> str:
    return os.path.normpath(os.path.join(cwd or "", path))


def _adds_subset(one: Parts, other: Parts) -> bool:
    added = [{line for old, new in parts for line in {*new.split("\n")} - {*old.split("\n")}} for parts in (one, other)]
    return bool(added[0]) and added[0] <= added[1]


def _command_text(command: object) -> str:
    return string(command[-1] if isinstance(command, list) else command)


def _text(content: object) -> str:
    if isinstance(content, dict):
        content = content.get("content")
    if isinstance(content, list):
        return "\n".join(string(part["text"]) for part in content if "text" in part)
    return string(content)


READERS = (RolloutReader,)

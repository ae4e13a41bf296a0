"""Reads VS Code's saved Copilot chats, and the event streams of its extension and of Copilot CLI."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.json_lines import JsonLinesReader, records_in
from ctx_ls.agents.common.log_events import Change, Event, Narration, Prompt, Reply, Unprompted
from ctx_ls.agents.common.log_reader import (
    MALFORMED,
    Json,
    LogReader,
    ReadPosition,
    optional_string,
    parse_time,
    string,
)
from ctx_ls.agents.common.patches import EDITING_TOOLS, arguments_of, tool_changes
from ctx_ls.agents.common.places import vs_code_folders
from ctx_ls.agents.common.vscode_storage import window_folder, windows
from ctx_ls.agents.common.wording import Kind, starts_task
from ctx_ls.agents.copilot import config_folder
from ctx_ls.agents.copilot.wording import WORDING
from ctx_ls.base.text import file_path
from ctx_ls.store.files import read_json

_MARKS: dict[str, Kind] = {"confirmation": "nudge", "isSystemInitiated": "notice"}


def _storages(roots: Sequence[Path]) -> list[Path]:
    return [storage for user in vs_code_folders() for storage, _ in windows(user, roots)]


class CopilotChat(LogReader):
    """Reads a saved chat: one JSON document, or a log of changes to it that VS Code sometimes rewrites."""

    agent = "copilot"
    only_grows = False

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        folderless = [user / "globalStorage/emptyWindowChatSessions" for user in vs_code_folders()]
        return [*(storage / "chatSessions" for storage in _storages(roots)), *folderless]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix in (".json", ".jsonl")

    def concerns(self, searched: int) -> bool:
        return bool(window_folder(self.path.parent.parent)) or super().concerns(searched)

    def events(self, position: ReadPosition) -> Iterator[Event]:
        chat = read_json(self.path) if self.path.suffix == ".json" else self._replayed()
        if chat is None:
            self.unfinished = True
            return
        cwd, session = window_folder(self.path.parent.parent), optional_string(chat.get("sessionId")) or self.path.stem
        awaits = False
        for request in requests if isinstance(requests := chat.get("requests"), list) else []:
            try:
                time, text = parse_time(request["timestamp"]), string(request["message"]["text"]).strip()
                key = optional_string(request.get("requestId")) or f"{session}@{time}"
                marked = next((kind for field, kind in _MARKS.items() if request.get(field)), None)
                for event in WORDING.events(Prompt(key, time, session, text, cwd), awaited=awaits, kind=marked):
                    awaits = False
                    yield event
                awaits = awaits or any(starts_task(call["name"], call.get("arguments")) for call in _calls(request))
                # The calls, which tell old text from new, come only with the result.
                if "result" in request and key not in position.state:
                    yield from _edits(request, key, time, cwd)
                    yield Reply(time, _final_reply(request))
                    position.state[key] = True
            except MALFORMED:
                self.damaged += 1
                yield Unprompted()

    def _replayed(self) -> Json:
        holder: Json = {"chat": {}}
        with self.path.open("rb") as file:
            for line in file:
                records, intact = records_in(line)
                if not intact:
                    self.unfinished = not line.endswith(b"\n")
                    self.damaged += not self.unfinished
                for record in records:
                    try:
                        _apply(holder, record)
                    except MALFORMED:
                        self.damaged += 1
        return holder["chat"] if isinstance(holder.get("chat"), dict) else {}


def _apply(holder: Json, record: Json) -> None:
    keys: list[Any] = ["chat", *record.get("k", [])]
    *path, last = keys
    target: Any = holder
    for step in path:
        target = target[step]
    if record["kind"] == 2:
        kept = target.get(last) or [] if isinstance(target, dict) else target[last]
        target[last] = kept[: record.get("i")] + record.get("v", [])
    elif record["kind"] == 3:
        del target[last]
    else:
        target[last] = record.get("v")


def _metadata(request: Json) -> Json:
    return dict((request.get("result") or {}).get("metadata") or {})


def _calls(request: Json) -> list[Json]:
    return [call for step in _metadata(request).get("toolCallRounds") or [] for call in step.get("toolCalls") or []]


def _edits(request: Json, key: str, time: float, cwd: str | None) -> Iterator[Event]:
    """A file's edit group proves that it was changed; the tool's call, where there is one, says how."""
    groups: dict[str, list[Json]] = {}
    for part in request.get("response") or []:
        if part.get("kind") == "textEditGroup":
            path = optional_string(part["uri"].get("fsPath")) or file_path(f"file://{part['uri']['path']}")
            groups.setdefault(os.path.normpath(path), []).extend(edit for batch in part["edits"] for edit in batch)
    results, explained = _metadata(request).get("toolCallResults") or {}, set()
    steps = _metadata(request).get("toolCallRounds") or []
    calls = [(step.get("response"), call) for step in steps for call in step.get("toolCalls") or []]
    for number, (said, call) in enumerate(calls):
        yield Narration(optional_string(said) or "")
        if call["name"] not in EDITING_TOOLS:
            continue
        reported = call["id"] not in results or "successfully" in json.dumps(results[call["id"]]).lower()
        arguments = arguments_of(call["arguments"])
        for change in tool_changes(call["name"], arguments, call["id"], time + number / 1000, cwd):
            path = os.path.normpath(os.path.join(cwd or "", change.path))
            # A notebook's edit groups name its cells, not its file.
            if change.evidence == "inferred" or (reported and (path in groups or path.endswith(".ipynb"))):
                explained.add(path)
                yield change
    for path in groups.keys() - explained:
        new = "".join(string(edit["text"]).removeprefix("\n").removesuffix("\n") + "\n" for edit in groups[path])
        old = "".join(f"{edit['text']}\n" for edit in groups[path] if _is_restated(edit))
        yield Change(key, time, path, cwd, [(old, new)], blind=True)


def _is_restated(edit: Json) -> bool:
    """A line replaced by one of the same length was most likely sent again as it was."""
    span = edit["range"]
    width = span["endColumn"] - span["startColumn"]
    return bool(span["startLineNumber"] == span["endLineNumber"] and width == len(edit["text"]))


def _final_reply(request: Json) -> str:
    if steps := _metadata(request).get("toolCallRounds"):
        return optional_string(steps[-1].get("response")) or ""
    return "".join(
        optional_string(part.get("value")) or "" for part in request.get("response") or [] if "kind" not in part
    )


class CopilotEvents(JsonLinesReader):
    agent = "copilot"
    formats = ("1",)
    prompt_pattern = rb"user\.message"

    def __init__(self, path: Path, roots: Sequence[Path]) -> None:
        super().__init__(path, roots)
        self._calls: dict[str, tuple[Json, float, int]] = {}

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        cli = config_folder() / "session-state"
        return [cli, *(storage / "GitHub.copilot-chat/transcripts" for storage in _storages(roots))]

    def concerns(self, searched: int) -> bool:
        return bool(window_folder(self.path.parents[2])) or super().concerns(searched)

    def offsets_to_replay(self) -> Iterable[int]:
        return [0, *(at for _, _, at in self._calls.values())]

    def events(self, position: ReadPosition) -> Iterator[Event]:
        saved = self.path.parents[2] / "chatSessions" / self.path.name
        start = self.header().get("data")
        version = start.get("version", 1) if isinstance(start, dict) else 1
        if not (saved.exists() or saved.with_suffix(".json").exists()) and self.accepts(version):
            yield from super().events(position)

    def read(self, record: Json, at: int) -> Iterator[Event]:
        kind, data, time = record["type"], record.get("data") or {}, parse_time(record["timestamp"])
        if kind == "session.start":
            context = data.get("context") or {}
            cwd = optional_string(context.get("cwd")) or window_folder(self.path.parents[2])
            self.state |= {
                "session": string(data["sessionId"]),
                "cwd": cwd,
                "branch": optional_string(context.get("branch")),
            }
        elif kind == "user.message" and not record.get("agentId"):
            yield from self._user(record, time, at)
        elif kind == "assistant.message" and not data.get("parentToolCallId"):
            self.state["running"] = bool(data.get("toolRequests"))
            yield Narration(text := optional_string(data.get("content")) or "", [at])
            yield Reply(time, "" if data.get("toolRequests") else text)
        elif kind == "tool.execution_start":
            self.state["running"] = True
            if starts_task(data["toolName"], data.get("arguments")):
                self.state["awaits"] = True
            if data["toolName"] in EDITING_TOOLS:
                self._calls[data["toolCallId"]] = (data, time, at)
        elif kind == "tool.execution_complete" and (started := self._calls.pop(data["toolCallId"], None)):
            call, result = started[0], data.get("result") or {}
            failed = re.search(r"exited with exit code [1-9]", optional_string(result.get("content")) or "")
            if data.get("success", result.get("result_type") == "success") and not failed:
                arguments = arguments_of(call["arguments"])
                yield from tool_changes(call["toolName"], arguments, data["toolCallId"], time, self.state.get("cwd"))

    def _user(self, record: Json, time: float, at: int) -> Iterator[Event]:
        data, state = record["data"], self.state
        session, text = state.get("session", self.path.stem), string(data["content"])
        prompt = Prompt(
            f"{record.get('id')}@{time}", time, session, text, state.get("cwd"), state.get("branch"), at=[at]
        )
        source = optional_string(data.get("source")) or "user"
        marked: Kind | None = None
        if data.get("isAutopilotContinuation") or source.startswith(("skill", "autopilot", "hook", "instruction")):
            marked = "nudge"
        elif source != "user":
            marked = "other" if source.startswith("schedule") and not state.get("running") else "notice"
        for event in WORDING.events(prompt, awaited=bool(state.get("running") or state.get("awaits")), kind=marked):
            self._calls = {}
            state |= {"awaits": False, "running": not self.is_replaying}
            yield event


READERS = (CopilotChat, CopilotEvents)

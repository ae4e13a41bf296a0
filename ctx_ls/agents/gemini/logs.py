"""Reads Gemini CLI's sessions: a log of changes to messages, or in older versions one JSON document.

Removals and rewinds are not applied, because the edits happened anyway.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ctx_ls.agents.common.json_lines import JsonLinesReader
from ctx_ls.agents.common.log_events import Change, Event, Narration, OutcomeEvidence, Prompt, Reply, Unprompted
from ctx_ls.agents.common.log_reader import MALFORMED, Json, ReadPosition, optional_string, parse_time, remember, string
from ctx_ls.agents.common.log_retention import LogRetention
from ctx_ls.agents.common.options import OFFERING_TOOLS, options_in
from ctx_ls.agents.common.shell.results import outcome_of_tests, rejection
from ctx_ls.agents.common.shell.written_text import shell_changes
from ctx_ls.agents.common.wording import starts_task
from ctx_ls.agents.gemini import config_folder, data_folders
from ctx_ls.agents.gemini.wording import WORDING
from ctx_ls.base import lazy
from ctx_ls.base.text import decode
from ctx_ls.store.files import read_json

_EDIT_TOOLS = ("write_file", "replace", "edit")
_COMMAND_FAILED = lazy.regex(r"(?m)^Exit Code: (?!0\b|\(none\))|^Command was (?:automatically )?cancelled")
_WRITTEN_FILE = lazy.regex(r"Successfully [a-z ]+ file: (.+?)(?: \(\d+ replacements?\))?\.(?:\s|$)")


def log_retention() -> LogRetention | None:
    file, age = config_folder() / "settings.json", "30d"
    with suppress(*MALFORMED):
        retention = (read_json(file) or {})["general"]["sessionRetention"]
        if retention.get("enabled") is False:
            return None
        age = string(retention["maxAge"])
    return LogRetention(re.sub(r"d$", " days", age), file, ("general", "sessionRetention", "enabled"), False)


class ChatReader(JsonLinesReader):
    agent = "gemini"
    prompt_pattern = rb'"type": ?"user"(?!.*functionResponse)'

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [folder / "tmp" for folder in data_folders()]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.suffix in (".json", ".jsonl") and "chats" in path.parts[-3:-1]

    @cached_property
    def _project_folder(self) -> Path:
        return next(folder for folder in self.path.parents if folder.name == "chats").parent

    @cached_property
    def _named_cwd(self) -> str | None:
        with suppress(OSError):
            return decode((self._project_folder / ".project_root").read_bytes()).strip()
        with suppress(*MALFORMED):
            projects = (read_json(self._project_folder.parents[1] / "projects.json") or {})["projects"]
            return next((string(path) for path, slug in projects.items() if slug == self._project_folder.name), None)
        return None

    def _cwd(self) -> str | None:
        """Old versions record only a hash of the folder."""
        hashes = (self.state.get("project"), self._project_folder.name)
        hashed = (str(root) for root in self.roots if hashlib.sha256(os.fsencode(root)).hexdigest() in hashes)
        return self._named_cwd or next(hashed, None)

    def concerns(self, searched: int) -> bool:
        with self.path.open("rb") as file:
            named = re.search(r'"projectHash": ?"(\w+)"', decode(file.read(1000)))
        self.state["project"] = named and named[1]
        return self.is_inside(self._cwd()) or super().concerns(0 if self.path.suffix == ".json" else searched)

    def parent(self) -> Path | None:
        folder = self.path.parent
        if folder.name == "chats" or not re.fullmatch(r"[\w-]+", folder.name):
            return None
        return max(folder.parent.glob(f"session-*{folder.name[:8]}.json*"), default=None)

    def offsets_to_replay(self) -> Iterable[int]:
        return [0]

    def events(self, position: ReadPosition) -> Iterator[Event]:
        if self.path.suffix == ".jsonl":
            yield from super().events(position)
            return
        if (document := read_json(self.path)) is None:
            self.unfinished = True
            return
        self.state = {}
        try:
            yield from self.read(document, 0)
        except MALFORMED:
            self.damaged += 1

    def read(self, record: Json, at: int) -> Iterator[Event]:
        if "sessionId" in record:
            self.state |= {
                "session": string(record["sessionId"]),
                "project": optional_string(record.get("projectHash")),
            }
            if record.get("kind") == "subagent":
                self.state["delegated_at"] = parse_time(record["startTime"])
            for message in record.get("messages") or []:
                try:
                    yield from self._message(message, at)
                except MALFORMED:
                    self.damaged += 1
                    yield Unprompted()
        elif "id" in record:
            yield from self._message(record, at)
        elif "sessionId" in record.get("$set", {}):
            self.state["resumed"] = True
        elif not (kind := next(iter(record), "")).startswith("$"):
            self.unknown[kind] += 1

    def _message(self, message: Json, at: int) -> Iterator[Event]:
        kind, time = message["type"], parse_time(message["timestamp"])
        is_current = time >= self.state.get("asked", 0) and "delegated_at" not in self.state
        if kind == "user" and is_current:
            yield from self._user(message, time, at)
        elif kind == "gemini":
            calls = message.get("toolCalls") or []
            yield Narration(_text(message.get("content")))
            if is_current:
                yield Reply(time, "" if calls else _text(message.get("content")))
            for call in calls:
                done = self.state.setdefault("done", {})
                if is_current and call["name"] in OFFERING_TOOLS:
                    yield from options_in(time, call.get("args"))
                if is_current and starts_task(call["name"], call.get("args") or {}):
                    self.state["awaits"] = True
                if is_current and call["id"] not in done:
                    yield from _outcome_evidence(call, time)
                if call.get("status") == "success" and call["id"] not in done:
                    remember(done, call["id"], True, 20)
                    for change in self._changes(call, time):
                        change.asked_at = self.state.get("delegated_at", time)
                        yield change

    def _user(self, message: Json, time: float, at: int) -> Iterator[Event]:
        parts = message.get("content")
        text = _text(message.get("displayContent") or parts)
        kind = WORDING.read(text).kind
        listed = parts if isinstance(parts, list) else []
        is_picture = any("inlineData" in part for part in listed) and not any(
            "functionResponse" in part for part in listed
        )
        if (kind == "empty" and not is_picture) or (kind == "typed" and self._is_hook_feedback(time)):
            return
        session = self.state.get("session", self.path.stem)
        prompt = Prompt(f"{message['id']}@{time}", time, session, text, self._cwd(), at=[at])
        for event in WORDING.events(prompt, awaited=self.state.get("awaits", False)):
            self.state |= {"asked": time, "resumed": False, "awaits": False}
            yield event

    def _is_hook_feedback(self, time: float) -> bool:
        """Hook feedback looks like a prompt, but is missing from an interactive session's list of typed input."""
        last = self.state.get("asked")
        if last is None or self.state.get("resumed"):
            return False
        was_typed = any(last - 10 <= typed <= last for typed in self._typing_times)
        # The list must reach past this moment, or the entry may simply not be written yet.
        return was_typed and next((typed for typed in self._typing_times if typed > last), 0) > time + 1

    @cached_property
    def _typing_times(self) -> list[float]:
        with suppress(OSError, *MALFORMED):
            entries = json.loads((self._project_folder / "logs.json").read_bytes())
            own = (each for each in entries if each["sessionId"] == self.state["session"])
            return sorted(parse_time(each["timestamp"]) for each in own)
        return []

    def _changes(self, call: Json, time: float) -> list[Change]:
        name, arguments, cwd = call["name"], call.get("args") or {}, self._cwd()
        if name not in ("run_shell_command", *_EDIT_TOOLS) or (output := _output(call)) is None:
            return []
        if name == "run_shell_command":
            if _COMMAND_FAILED.search(output):
                return []
            folder = os.path.join(cwd or "", arguments.get("dir_path") or arguments.get("directory") or "")
            return shell_changes(string(arguments["command"]), call["id"], time, folder)
        shown = display if isinstance(display := call.get("resultDisplay"), dict) else {}
        written = _WRITTEN_FILE.match(output)
        path = optional_string(shown.get("filePath")) or (written[1] if written else string(arguments["file_path"]))
        blind = False
        if "newContent" in shown and not shown.get("truncated"):
            old, new = optional_string(shown.get("originalContent")) or "", shown["newContent"]
        elif name == "write_file":
            old, new, blind = "", arguments["content"], "new file" not in output
        else:
            old, new = arguments["old_string"], arguments["new_string"]
        return [Change(call["id"], time, path, cwd, [(string(old), string(new))], blind=blind)]


def _text(content: object) -> str:
    parts: list[Any] = content if isinstance(content, list) else [content or ""]
    texts = (part if isinstance(part, str) else "" if part.get("thought") else part.get("text", "") for part in parts)
    return "\n".join(texts)


def _output(call: Json) -> str | None:
    """Returns the call's output, or None if it failed."""
    responses = [part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or []]
    if any(response.get("error") for response in responses):
        return None
    return "".join(optional_string(response.get("output")) or "" for response in responses)


def _outcome_evidence(call: Json, time: float) -> Iterator[OutcomeEvidence]:
    if call.get("status") == "cancelled" and call["name"] in _EDIT_TOOLS:
        yield rejection(time)
    elif call.get("status") == "success" and call["name"] == "run_shell_command" and (output := _output(call)):
        yield from outcome_of_tests(string(call["args"]["command"]), not _COMMAND_FAILED.search(output), output, time)


READERS = (ChatReader,)

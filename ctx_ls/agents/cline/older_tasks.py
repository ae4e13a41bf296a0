"""Reads the tasks of Cline's VS Code extension, from before it shared the command line's format.

A tool is called either natively or by XML in the reply. Its result is text in the next message, under a heading.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ctx_ls.agents.cline import EXTENSION, data_folder
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, blocks_in, parse_time, string, text_in
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.places import extension_folders
from ctx_ls.agents.common.rewritten_logs import DocumentReader
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.common.wording import Wording
from ctx_ls.base import lazy
from ctx_ls.base.text import digest

_XML_CALL = lazy.regex(r"<(write_to_file|replace_in_file|execute_command|attempt_completion|plan_mode_respond)>")
_XML_ARGUMENTS = ("path", "content", "diff", "command", "result", "response")
_CLOSING_WORDS = {"attempt_completion": "result", "plan_mode_respond": "response"}
_HEADING = lazy.regex(r"\[(\w+)(?: for |\])")
_SUCCEEDED = lazy.regex(
    r"\] Result:\s*(?:The content was successfully saved|The user made the following updates|Successfully applied|"
    r"Command executed)"
)
_FOLDER = lazy.regex(r"(?m)^# Current Working Directory \((.+)\) Files$")
_TYPED = lazy.regex(
    r"(?:\A|\] Result:\n|(?:feedback|continuation|parameter\)|again\.):?\n)\s*<(task|feedback|answer|user_message)>"
)


class ClineTask(DocumentReader):
    agent = "cline"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [folder / "tasks" for folder in (*extension_folders(EXTENSION), data_folder())]

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "api_conversation_history.json"

    def translate(self, document: Any) -> Iterator[Event]:
        task = self.path.parent.name
        began = int(task) / 1000 if task.isdecimal() else self.path.stat().st_mtime
        return self.each_undated(document, began, partial(_message, Dialogue(Wording(), task, None)))


def _message(dialogue: Dialogue, number: int, message: Json, estimate: float) -> Iterator[Event]:
    time = parse_time(message["ts"]) if "ts" in message else estimate
    blocks = blocks_in(message["content"])
    if message["role"] == "assistant":
        yield from _assistant(dialogue, blocks, str(number), time)
        return
    texts = [text_in(block.get("content") if block["type"] == "tool_result" else [block]) for block in blocks]
    for text in texts:
        if text.startswith("<environment_details>") and (folder := _FOLDER.search(text)):
            dialogue.cwd = folder[1]
    yield from _results(dialogue, texts, time)
    for text in texts:
        # A file that a tool shows may hold the same tags.
        is_output = text.startswith(("[read_file", "[search_files", "[web_fetch", "<environment_details>"))
        if not is_output and (tag := _TYPED.search(text.partition("<final_file_content")[0])):
            typed = text[tag.end() :].partition(f"</{tag[1]}>")[0].strip()
            key = f"{dialogue.session}#{number}#{digest(typed)}"
            yield from dialogue.user(key, time, typed, kind="answer" if tag[1] == "answer" else None)


def _assistant(dialogue: Dialogue, blocks: list[Json], key: str, time: float) -> Iterator[Event]:
    text = text_in(blocks)
    calls = [ToolCall(each["id"], string(each["name"]), each["input"]) for each in blocks if each["type"] == "tool_use"]
    if not calls and (tag := _XML_CALL.search(text)):
        body, text = text[tag.end() :], text[: tag.start()]
        calls = [ToolCall(key, tag[1], {name: _between(body, name) for name in _XML_ARGUMENTS if f"<{name}>" in body})]
    yield from dialogue.assistant(time, text.rpartition("</thinking>")[2])
    dialogue.state["awaited"] = calls
    for call in calls:
        yield from dialogue.call(time, call)
        if call.name in _CLOSING_WORDS:
            yield from dialogue.assistant(time, string(arguments_of(call.arguments).get(_CLOSING_WORDS[call.name], "")))


def _between(text: str, tag: str) -> str:
    """A file's text may hold its own closing tag, so the last one counts."""
    inner = text.partition(f"<{tag}>")[2]
    is_code = tag in ("content", "diff")
    return inner.rpartition(f"</{tag}>")[0].removeprefix("\n") if is_code else inner.partition(f"</{tag}>")[0].strip()


def _results(dialogue: Dialogue, texts: list[str], time: float) -> Iterator[Event]:
    """Results come in the order of the calls. A heading may have a block to itself."""
    results: list[tuple[str, str]] = []
    for text in texts:
        if heading := _HEADING.match(text):
            results.append((heading[1], text))
        elif results and results[-1][1].endswith("Result:"):
            results[-1] = results[-1][0], f"{results[-1][1]}\n{text}"
    for call, (name, output) in zip(dialogue.state.pop("awaited", []), results, strict=False):
        if call.name == name:
            yield from dialogue.result(call.id, ToolResult(time, bool(_SUCCEEDED.search(output)), output))

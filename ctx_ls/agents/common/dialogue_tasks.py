"""Reads the tasks of Cline's older VS Code extension, whose format Roo Code inherited.

A tool is called either natively or by XML in the reply. Its result is text in the next message, which names the call
by its id or comes under a heading.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.log_reader import Json, blocks_in, parse_time, string, text_in
from ctx_ls.agents.common.patches import arguments_of
from ctx_ls.agents.common.rewritten_logs import DocumentReader
from ctx_ls.agents.common.tool_calls import ToolCall
from ctx_ls.agents.common.wording import Wording
from ctx_ls.base import lazy

_XML_ARGUMENTS = ("path", "content", "diff", "search", "replace", "use_regex", "command", "cwd", "result", "response")
_CLOSING_WORDS = {"attempt_completion": "result", "plan_mode_respond": "response"}
_HEADING = lazy.regex(r"\[(\w+)(?: for |\])")
_FOLDER = lazy.regex(r"(?m)^# Current (?:Working|Workspace) Directory \((.+)\) Files$")


class TaskHistory(DocumentReader):
    """A subclass says which texts a person typed, and what its tools' results mean."""

    formats = ("list",)
    xml_tools: ClassVar[str]
    """A regular expression for the names of the tools that matter."""

    @abstractmethod
    def prompts(self, dialogue: Dialogue, text: str, key: str, time: float) -> Iterable[Event]:
        """Yields what the person typed in one block of a message."""

    @abstractmethod
    def finished(self, dialogue: Dialogue, call: ToolCall, output: str, time: float) -> Iterable[Event]:
        """Yields a call's effects."""

    @classmethod
    def is_log(cls, path: Path) -> bool:
        return path.name == "api_conversation_history.json"

    def translate(self, document: Any) -> Iterator[Event]:
        if self.accepts("list" if isinstance(document, list) else "not a list of messages"):
            task = self.path.parent.name
            began = int(task) / 1000 if task.isdecimal() else self.path.stat().st_mtime
            dialogue = Dialogue(Wording(), task, None, is_delegated=self.parent() is not None)
            yield from self.each_undated(document, began, partial(self.message, dialogue))

    def message(self, dialogue: Dialogue, number: int, message: Json, estimate: float) -> Iterator[Event]:
        """`number` tells the message from the task's others."""
        time = parse_time(message["ts"]) if "ts" in message else estimate
        blocks = blocks_in(message["content"])
        if message["role"] == "assistant":
            yield from self._assistant(dialogue, blocks, str(number), time)
            return
        texts = [text_in(block.get("content") if block["type"] == "tool_result" else [block]) for block in blocks]
        for text in texts:
            if text.startswith("<environment_details>") and (folder := _FOLDER.search(text)):
                dialogue.cwd = folder[1]
        for call, output in _results(dialogue.state.pop("awaited", []), blocks, texts):
            yield from self.finished(dialogue, call, output, time)
        for text in texts:
            yield from self.prompts(dialogue, text, f"{dialogue.session}#{number}", time)

    def _assistant(self, dialogue: Dialogue, blocks: list[Json], key: str, time: float) -> Iterator[Event]:
        text, uses = text_in(blocks), [each for each in blocks if each["type"] == "tool_use"]
        calls = [ToolCall(each["id"], string(each["name"]), each["input"]) for each in uses]
        if not calls and (tag := re.search(f"<({self.xml_tools})>", text)):
            body, text = text[tag.end() :], text[: tag.start()]
            given = {name: _between(body, name) for name in _XML_ARGUMENTS if f"<{name}>" in _outside_code(body, name)}
            calls = [ToolCall(key, tag[1], given)]
        yield from dialogue.assistant(time, text.rpartition("</thinking>")[2])
        dialogue.state["awaited"] = calls
        for call in calls:
            yield from dialogue.call(time, call)
            if closing := _CLOSING_WORDS.get(call.name):
                yield from dialogue.assistant(time, string(arguments_of(call.arguments).get(closing, "")))


def _outside_code(body: str, tag: str) -> str:
    """A file's text may hold tags that are named like other arguments."""
    code = re.search(r"<(content|diff)>", body)
    return body if code is None or code[1] == tag else body[: code.start()] + body.rpartition(f"</{code[1]}>")[2]


def _between(text: str, tag: str) -> str:
    """A file's text may hold its own closing tag, so the last one counts."""
    inner = text.partition(f"<{tag}>")[2]
    is_code = tag in ("content", "diff")
    return inner.rpartition(f"</{tag}>")[0].removeprefix("\n") if is_code else inner.partition(f"</{tag}>")[0].strip()


def _results(calls: list[ToolCall], blocks: list[Json], texts: list[str]) -> Iterator[tuple[ToolCall, str]]:
    """Results under headings come in the order of the calls. A heading may have a block to itself."""
    headed: list[tuple[str, str]] = []
    for block, text in zip(blocks, texts, strict=True):
        if heading := _HEADING.match(text):
            headed.append((heading[1], text))
        elif headed and headed[-1][1].endswith("Result:"):
            headed[-1] = headed[-1][0], f"{headed[-1][1]}\n{text}"
        else:
            yield from ((call, text) for call in calls if call.id == block.get("tool_use_id"))
    # An approval with a comment gets a heading of its own, before the result.
    headed = [each for each in headed if "] Result:\nThe user approved this operation" not in each[1]]
    yield from ((call, output) for call, (name, output) in zip(calls, headed, strict=False) if call.name == name)

"""Reads Roo Code's tasks."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.dialogue_tasks import TaskHistory
from ctx_ls.agents.common.log_events import Change, Event, Excerpt, Unprompted
from ctx_ls.agents.common.log_reader import Json, optional_string, string
from ctx_ls.agents.common.patches import arguments_of, block_parts
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.agents.roo_code import storage_folders
from ctx_ls.agents.roo_code.subtasks import delegator_of
from ctx_ls.base import lazy
from ctx_ls.base.text import digest

# Only these openings lead to a person's words, because a tool's output may hold the same tags.
_TYPED = lazy.regex(
    r"(?s)(?:\s*|(?:The user (?:has provided|denied|approved)|You seem to be having trouble)[^\n]*\n|"
    r"(?:\s*|\[TASK RESUMPTION\].*?)New instructions for task continuation:\n|Command is still running.*?\n)"
    r"<(task|feedback|answer|user_message)>\n(.*?)\n</\1>"
)
_COMMENT = lazy.regex(r'\{"status":"(?:denied|approved|guidance)","feedback":("(?:[^"\\\n]|\\.)*")\}')
_ASKS = lazy.regex(r'"name": "ask_followup_question"|<ask_followup_question>')
_ATTACHED = lazy.regex(r" \(see below for [\w ]{1,30}\)")
_WRITTEN = lazy.regex(r'(?m)^(?:\{"path":.*?"operation":"|<operation>)(created|modified)')
_RAN = lazy.regex(r"(?m)^Command executed in terminal.*\. Exit code: 0$")
_LINE_HINTS = lazy.regex(r"\A(?::(?:start|end)_line:.*\n)*(?:-------\s*\n)?")


class RooTask(TaskHistory):
    agent = "roo-code"
    xml_tools = "write_to_file|apply_diff|insert_content|search_and_replace|execute_command|attempt_completion"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [folder / "tasks" for folder in storage_folders()]

    @cached_property
    def _delegator(self) -> Path | None:
        return delegator_of(self.path)

    def parent(self) -> Path | None:
        return self._delegator

    def message(self, dialogue: Dialogue, number: int, message: Json, estimate: float) -> Iterator[Event]:
        if message.get("isSummary"):
            # Some releases put it in place of all but the first message, so the turn under way is unknown.
            yield from [Unprompted()] if number <= 1 else []
            return
        # Condensing inserts and removes messages, so their times tell them apart.
        yield from super().message(dialogue, message.get("ts", number), message, estimate)
        if message["role"] == "assistant":
            said = json.dumps(message["content"], ensure_ascii=False)
            dialogue.state["question"] = said if _ASKS.search(said) else ""

    def prompts(self, dialogue: Dialogue, text: str, key: str, time: float) -> Iterator[Event]:
        tagged, comment = _TYPED.match(text), _COMMENT.match(text)
        if not (tagged or comment):
            return
        typed = _ATTACHED.sub("", tagged[2] if tagged else json.loads(comment[1]) if comment else "")
        question = dialogue.state.get("question")
        # The agent wrote the suggested answers, and the client may pick one by itself.
        if question and (dialogue.is_delegated or json.dumps(typed, ensure_ascii=False)[1:-1] in question):
            return
        if "delegated_at" in dialogue.state:
            dialogue.is_delegated = False  # Only a subtask's first message comes from its parent.
        yield from dialogue.user(f"{key}#{digest(typed)}", time, typed, kind="answer" if question else None)

    def finished(self, dialogue: Dialogue, call: ToolCall, output: str, time: float) -> Iterator[Event]:
        given, written = arguments_of(call.arguments), _WRITTEN.search(output)
        seen = dialogue.state.setdefault("seen", {})
        result = ToolResult(time, True, output, created=bool(written and written[1] == "created"))
        if call.name == "execute_command":
            result = result._replace(succeeded=bool(_RAN.search(output)))
        elif call.name == "read_file":
            result = result._replace(succeeded=bool(re.search(r"(?m)^ *\d+ \| ", output)))
        elif not written:
            return
        elif call.name == "apply_diff":
            # A call for several files has no path, or in XML has the later files within its first diff.
            if not optional_string(given.get("path")) or "</file>\n<file>" in given["diff"]:
                return
            parts = [(_LINE_HINTS.sub("", old), new) for old, new in block_parts(string(given["diff"]))]
            # The result does not say which parts failed. If some seek text that the agent never saw, those did.
            if "nable to apply all diff parts" in output:
                fitting = [(old, new) for old, new in parts if old in seen.get(given["path"], "")]
                if len(fitting) in (0, len(parts)):
                    return
                parts = fitting
            call, result = call._replace(name="edit"), result._replace(parts=parts)
        elif call.name == "insert_content":
            call, result = call._replace(name="edit"), result._replace(parts=[("", string(given["content"]))])
        elif call.name == "search_and_replace" and given.get("use_regex") not in ("true", True):
            pairs = given.get("operations") or [given]
            edits = [{"old_string": each.get("search"), "new_string": each.get("replace")} | each for each in pairs]
            call = ToolCall(call.id, "edit", given | {"edits": edits})
        for event in dialogue.effects(call, result):
            if isinstance(event, Change | Excerpt):
                seen[event.path] = _text_after(event, seen.get(event.path, ""))
            yield event


def _text_after(event: Change | Excerpt, text: str) -> str:
    """Returns what the agent knows of a file once it has read or changed it."""
    if isinstance(event, Excerpt):
        return event.text
    for old, new in event.parts:
        text = new if event.blind else text.replace(old, new, 1)
    return text


READERS = (RooTask,)

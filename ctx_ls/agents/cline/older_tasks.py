"""Reads the tasks of Cline's VS Code extension, from before it shared the command line's format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ctx_ls.agents.cline import EXTENSION, data_folder
from ctx_ls.agents.common.dialogue import Dialogue
from ctx_ls.agents.common.dialogue_tasks import TaskHistory
from ctx_ls.agents.common.log_events import Event
from ctx_ls.agents.common.places import extension_folders
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult
from ctx_ls.base import lazy
from ctx_ls.base.text import digest

_SUCCEEDED = lazy.regex(
    r"\] Result:\s*(?:The content was successfully saved|The user made the following updates|Successfully applied|"
    r"Command executed)"
)
_TYPED = lazy.regex(
    r"(?:\A|\] Result:\n|(?:feedback|continuation|parameter\)|again\.):?\n)\s*<(task|feedback|answer|user_message)>"
)


class ClineTask(TaskHistory):
    agent = "cline"
    xml_tools = "write_to_file|replace_in_file|execute_command|attempt_completion|plan_mode_respond"

    @classmethod
    def folders(cls, roots: Sequence[Path]) -> list[Path]:
        return [folder / "tasks" for folder in (*extension_folders(EXTENSION), data_folder())]

    def prompts(self, dialogue: Dialogue, text: str, key: str, time: float) -> Iterator[Event]:
        # A file that a tool shows may hold the same tags.
        is_output = text.startswith(("[read_file", "[search_files", "[web_fetch", "<environment_details>"))
        if not is_output and (tag := _TYPED.search(text.partition("<final_file_content")[0])):
            typed = text[tag.end() :].partition(f"</{tag[1]}>")[0].strip()
            yield from dialogue.user(
                f"{key}#{digest(typed)}", time, typed, kind="answer" if tag[1] == "answer" else None
            )

    def finished(self, dialogue: Dialogue, call: ToolCall, output: str, time: float) -> Iterator[Event]:
        return dialogue.result(call.id, ToolResult(time, bool(_SUCCEEDED.search(output)), output))

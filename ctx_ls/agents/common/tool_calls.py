"""Works out what a finished tool call changed or showed. Most agents have the same tools under other names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctx_ls.agents.common.log_events import Change, Excerpt, OutcomeEvidence
from ctx_ls.agents.common.log_reader import Json, optional_string, string
from ctx_ls.agents.common.patches import (
    FilePatch,
    Parts,
    argument,
    arguments_of,
    block_parts,
    first_of,
    path_in,
    tool_changes,
)
from ctx_ls.agents.common.shell.results import looks_failed, outcome_of_tests
from ctx_ls.base import lazy

# Each tool's usual name leads to the other names that it has, in lower case.
_TOOLS = {
    "read": "read_file view",
    "write": "write_file write_to_file create create_file create_new_file",
    "edit": "edit_file multiedit multi_edit replace search_replace replace_in_file single_find_and_replace",
    "apply_patch": "applypatch patch",
    "bash": "shell execute execute_command run_shell_command run_terminal_command",
}
_USUAL_TOOL = {name: usual for usual, others in _TOOLS.items() for name in (usual, *others.split())}
_HEADING_LINES = 8
_NUMBERED_LINE = lazy.regex(r"(?m)^ *\d+(?:\t|: ?| ?\| ?|→)(.*)$")


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: object
    """An object, or its JSON text."""


class ToolResult(NamedTuple):
    time: float
    succeeded: bool
    output: str = ""
    parts: Parts | None = None
    """The file's old and new lines, if the result shows them. They are more exact than the call's arguments."""
    created: bool = False
    """Whether the file is known to be new."""


def effects_of(call: ToolCall, result: ToolResult, cwd: str | None) -> Iterator[Change | Excerpt | OutcomeEvidence]:
    tool = _USUAL_TOOL.get(call.name.lower())
    if tool is None or not (result.succeeded or tool == "bash"):
        return
    if not result.succeeded and not looks_failed(result.output, only_reads=False):
        return  # The command may have been refused, and so never run.
    arguments = arguments_of(call.arguments)
    if tool == "read":
        if path := path_in(arguments):
            yield Excerpt(path, cwd, without_line_numbers(result.output))
        return
    if tool == "bash":
        command = string(argument(arguments, "command"))
        yield from outcome_of_tests(command, result.succeeded, result.output, result.time)
    if result.succeeded:
        for change in _changes(tool, arguments, call.id, result, cwd):
            change.blind = change.blind and not result.created
            yield change


def without_line_numbers(listing: str) -> str:
    """Some agents number the lines of a file that they read, and others do not."""
    numbered = _NUMBERED_LINE.findall(listing)
    is_numbered = numbered and 2 * len(numbered) > listing.count("\n") - _HEADING_LINES
    return "\n".join(numbered) + "\n" if is_numbered else listing


def _changes(tool: str, arguments: Json, key: str, result: ToolResult, cwd: str | None) -> Sequence[Change]:
    parts = result.parts
    if tool == "edit" and not parts and (blocks := optional_string(first_of(arguments, "diff", "content"))):
        parts = block_parts(blocks)
        if not parts:
            return []
    if parts and tool in ("write", "edit"):
        patch = FilePatch(string(path_in(arguments)), parts, partial=not result.parts)
        return [patch.change(f"{key}#0", result.time, cwd)]
    if tool == "edit" and isinstance(edits := arguments.get("content"), list):
        arguments = {"path": path_in(arguments), "edits": edits}
    return tool_changes(tool, arguments, key, result.time, cwd)

"""Gives Kiro's tools their usual names. Its three formats spell the same tools in slightly different ways."""

import re

from ctx_ls.agents.common.log_reader import Json, string
from ctx_ls.agents.common.patches import arguments_of, first_of
from ctx_ls.agents.common.tool_calls import ToolCall, ToolResult


def tool_call(id: object, name: object, arguments: object) -> ToolCall:
    given = arguments_of(arguments)
    if name in ("write", "fs_write", "fs_append", "str_replace"):
        text = first_of(given, "content", "file_text", "text")
        if name in ("write", "fs_write") and given.get("command", "create") == "create":
            name, given = "write", given | {"content": text}
        else:
            # An insertion has the argument that holds a whole file elsewhere.
            old, new = first_of(given, "oldStr", "old_str"), first_of(given, "newStr", "new_str")
            name, given = "edit", {"path": given.get("path"), "old_string": old, "new_string": new or text or ""}
    elif name in ("read", "fs_read") and len(operations := given.get("operations") or []) == 1:
        name, given = "read", operations[0] if operations[0].get("mode") == "Line" else {}
    return ToolCall(string(id), "bash" if name == "execute_bash" else string(name), given)


def tool_result(time: float, status: object, contents: list[object]) -> ToolResult:
    """Each of the contents is text or an object. A command that failed still has the status of success."""
    shown: Json = next((each for each in contents if isinstance(each, dict)), {})
    texts = (*contents, shown.get("stdout"), shown.get("stderr"))
    succeeded = str(status).lower() == "success" and not re.search("[1-9]", str(shown.get("exit_status", "")))
    return ToolResult(time, succeeded, "\n".join(each for each in texts if isinstance(each, str)))

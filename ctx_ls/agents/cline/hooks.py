"""Describes the calls that our plugin passes on from Cline. Its tools for reading and running take lists."""

import shlex

from ctx_ls.agents.cline.commands import command_line
from ctx_ls.agents.common.hook_dialect import HookDialect, Json, object_in, text_in
from ctx_ls.agents.common.hook_events import FileEdit, HookEvent
from ctx_ls.base.text import split_lines


class ClineDialect(HookDialect):
    edit_tools = (*HookDialect.edit_tools, "editor")

    def read_call(self, event: HookEvent, arguments: Json) -> None:
        path, new = text_in(arguments, "path"), text_in(arguments, "new_text") or ""
        if event.tool == "run_commands":
            given: object = next(filter(None, map(arguments.get, ("commands", "command", "cmd", "input"))), [])
            commands = [command_line(each) for each in _listed(given)]
            # Each starts in the workspace's folder, wherever the one before it went.
            back = f"\ncd {shlex.quote(event.cwd)}\n" if any("cd " in each for each in commands) else "\n"
            event.command = back.join(commands)
        elif event.tool == "read_files":
            first = next(iter(_listed(arguments.get("files"))), None)
            event.read = first if isinstance(first, str) else text_in(object_in(first), "path") or ""
        elif event.tool == "editor" and path and isinstance(line := arguments.get("insert_line"), int):
            event.edits.append(FileEdit(path, rewrite=lambda old: _inserted(new, line, old)))
        elif event.tool == "editor" and path and not arguments.get("old_text"):
            event.edits.append(FileEdit(path, content=new))
        else:
            super().read_call(event, arguments)

    def result_fields(self, response: object) -> Json:
        """A call that failed still counts as done. Only its results say so."""
        results = list(map(object_in, _listed(object_in(response).get("output"))))
        has_failed = bool(object_in(response).get("isError")) or any(each.get("success") is False for each in results)
        texts = (text_in(each, key) for each in results for key in ("result", "error"))
        return {"stdout": "\n".join(filter(None, texts)), "error": has_failed}


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _inserted(new: str, line: int, old: str) -> str:
    lines = split_lines(old)
    return "\n".join([*lines[: line - 1], new, *lines[line - 1 :], ""])


DIALECT = ClineDialect()

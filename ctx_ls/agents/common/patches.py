"""Extracts old and new text from the diffs and editing tools that agents have in common."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.common.log_reader import Json, optional_string, string
from ctx_ls.agents.common.shell.written_text import shell_changes
from ctx_ls.base import lazy
from ctx_ls.base.text import split_lines

Parts = list[tuple[str, str]]
_SECTION = lazy.regex(r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.+?)[ \t\r]*$")
_SEARCH = lazy.regex(r"(?m)^[<-]{3,} SEARCH>?\r?\n")
_DIVIDER = lazy.regex(r"(?m)^={3,}\r?\n")
_REPLACE = lazy.regex(r"(?m)^[>+]{3,} REPLACE")
_PATCH_TOOLS = ("apply_patch", "ApplyPatch")
_SHELL_TOOLS = ("Shell", "bash", "run_terminal_cmd", "run_terminal_command_v2", "run_in_terminal")
_WRITE_TOOLS = ("Write", "write", "create", "create_file")
_REPLACE_TOOLS = (
    *("StrReplace", "search_replace", "MultiEdit", "edit", "str_replace", "str_replace_editor"),
    *("replace_string_in_file", "multi_replace_string_in_file"),
)
_CELL_TOOLS = ("EditNotebook", "edit_notebook", "edit_notebook_file")
EDITING_TOOLS = (*_PATCH_TOOLS, *_SHELL_TOOLS, *_WRITE_TOOLS, *_REPLACE_TOOLS, *_CELL_TOOLS)
# Each argument's usual name leads to the other names that it has.
_ARGUMENTS = {
    "path": "file_path filePath filepath absolutePath absolute_path target_file relativeWorkspacePath",
    "content": "contents file_text",
    "old_string": "oldString old_str oldText old_text",
    "new_string": "newString new_str newText new_text",
    "edits": "replacements changes",
    "input": "patch patchText",
    "command": "cmd",
    "cwd": "working_directory workdir working_dir directory",
}


class FilePatch(NamedTuple):
    path: str
    parts: Parts
    blind: bool = False
    deletes: bool = False
    moved_from: str | None = None
    anchors: Sequence[tuple[str, ...]] = ()
    """The lines that each part comes after, from its `@@` headers."""
    ends_file: bool = False
    partial: bool = False

    def change(self, key: str, time: float, cwd: str | None) -> Change:
        return Change(key, time, self.path, cwd, self.parts, blind=self.blind, partial=self.partial)


def old_and_new(diff_lines: Iterable[str]) -> tuple[str, str]:
    lines = [line for line in diff_lines if not line.startswith("\\")]
    old, new = ("".join(f"{line[1:]}\n" for line in lines if not line.startswith(other)) for other in "+-")
    return old, new


def cell_edit(mode: object, old: object, new: object) -> tuple[Parts, bool]:
    """Returns the edit of a notebook's cell as parts of its JSON, and whether the old source is unknown."""
    is_insert = mode == "insert"
    before, after = (json.dumps({"source": source or ""}) for source in (None if is_insert else old, new))
    return [] if mode == "delete" else [(before, after)], old is None and not is_insert


def diff_parts(diff: str) -> Parts:
    """Returns the old and new text of each `@@` hunk in one file's diff."""
    return [old_and_new(split_lines(hunk)) for hunk in re.split(r"(?m)^@@.*\n?", diff)[1:] if hunk]


def block_parts(text: str) -> Parts:
    """Returns the old and new text of each block between SEARCH and REPLACE markers. It may be part of a line."""
    parts = []
    for block in _SEARCH.split(text)[1:]:
        if len(halves := _DIVIDER.split(_REPLACE.split(block, 1)[0], 1)) == 2:
            parts.append((halves[0].removesuffix("\n"), halves[1].removesuffix("\n")))
    return parts


def envelope_patches(text: str) -> list[FilePatch]:
    """Parses a patch between `*** Begin Patch` and `*** End Patch`."""
    _, *sections = _SECTION.split(re.split(r"(?m)^\*\*\* End Patch", text)[0])
    patches = []
    for action, path, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        moved = re.search(r"(?m)^\*\*\* Move to: (.+?)\s*$", body)
        hunks = "@@" + re.sub(r"(?m)^\*\*\* .*\n?", "", body)
        # An added file may overwrite one that was there.
        patch = FilePatch(moved[1] if moved else path, diff_parts(hunks), action == "Add", action == "Delete")
        ends_file = "\n*** End of File" in body
        patches.append(patch._replace(moved_from=path if moved else None, anchors=_anchors(hunks), ends_file=ends_file))
    return patches


def _anchors(hunks: str) -> list[tuple[str, ...]]:
    """Several `@@` lines in a row narrow down one place."""
    runs = re.findall(r"(?m)(?:^@@.*\n?)+", hunks)
    return [tuple(line[3:] for line in split_lines(run) if line[3:].strip()) for run in runs]


def arguments_of(given: object) -> Json:
    """Parses a tool call's arguments, which may be an object, JSON text or a bare patch."""
    if isinstance(given, str):
        given = json.loads(given) if given.lstrip().startswith("{") else {"input": given}
    return given if isinstance(given, dict) else {}


def first_of(arguments: Json, *names: str) -> Any:
    return next((arguments[name] for name in names if arguments.get(name) is not None), None)


def argument(arguments: Json, usual_name: str) -> Any:
    return first_of(arguments, usual_name, *_ARGUMENTS[usual_name].split())


def path_in(arguments: Json) -> str | None:
    return optional_string(argument(arguments, "path"))


def tool_changes(name: str, arguments: Json, key: str, time: float, cwd: str | None) -> list[Change]:
    """Returns the changes made by a successful call of one of the tools in `EDITING_TOOLS`."""
    if name in _SHELL_TOOLS:
        named = optional_string(argument(arguments, "cwd"))
        folder = os.path.join(cwd or "", named) if named else cwd
        return shell_changes(string(argument(arguments, "command")), key, time, folder)
    patches = []
    if name in _PATCH_TOOLS:
        patches = envelope_patches(string(argument(arguments, "input")))
    elif name in _CELL_TOOLS:
        mode = "insert" if arguments.get("is_new_cell") else arguments.get("editType")
        edit = cell_edit(mode, arguments.get("old_string"), first_of(arguments, "new_string", "newCode"))
        patches = [FilePatch(string(arguments.get("target_notebook") or path_in(arguments)), *edit)]
    elif name in (*_WRITE_TOOLS, *_REPLACE_TOOLS):
        for edit in argument(arguments, "edits") or [arguments]:
            path = string(path_in(edit) or path_in(arguments))
            if (content := argument(edit, "content")) is not None:
                patches.append(FilePatch(path, [("", string(content))], blind=True))
            elif (new := argument(edit, "new_string")) is not None:
                old = argument(edit, "old_string") or ""
                patches.append(FilePatch(path, [(string(old), string(new))], partial=True))
    return [patch.change(f"{key}#{number}", time, cwd) for number, patch in enumerate(patches)]

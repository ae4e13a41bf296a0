"""Translates an agent's hook JSON into a `HookEvent`, and our reply into the agent's JSON."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from ctx_ls.agents.common.cell_edits import with_cell_edited
from ctx_ls.agents.common.hook_events import FileEdit, HookEvent, Kind, TextReplacement
from ctx_ls.agents.common.patches import envelope_patches
from ctx_ls.agents.common.shell.written_text import patch_folder
from ctx_ls.base import lazy
from ctx_ls.base.text import without_surrogates

Json = dict[str, Any]

_TEXT_KEYS = ("command", "cmd", "input", "patch", "patchText")
_OLD_KEYS = ("old_string", "oldString", "old_str", "old_text", "oldText")
_NEW_KEYS = ("new_string", "newString", "new_str", "new_text", "newText")

# The client puts these lines before the output. The same words later on were printed by the command.
_EXIT_CODE = lazy.regex(
    r"\A(?:(?:Chunk ID|Wall time|Error): .*\n){0,3}(?:Error: )?(?:Exit code:?|Process exited with code) (-?\d{1,9})\b"
)


class HookDialect:
    """Implements the hook format that Claude Code introduced. An agent's subclass overrides what differs.

    The tables hold names of events and tools in lower case. They are broad, because clients run each other's hooks.
    """

    event_kinds: ClassVar[Mapping[str, Kind]] = {
        "sessionstart": "start",
        "userpromptsubmit": "prompt",
        "pretooluse": "before",
        "posttooluse": "after",
        "posttoolusefailure": "after",
        "precompact": "compact",
        "stop": "stop",
        "sessionend": "stop",
    }
    shell_tools: ClassVar[tuple[str, ...]] = (
        *("bash", "powershell", "shell", "run_in_terminal", "exec_command", "shell_command", "run_shell_command"),
    )
    read_tools: ClassVar[tuple[str, ...]] = ("read", "read_file", "view")
    edit_tools: ClassVar[tuple[str, ...]] = (
        *("write", "create", "create_file", "delete", "edit", "multiedit", "notebookedit"),
        *("strreplace", "str_replace_editor", "replace_string_in_file", "multi_replace_string_in_file"),
        *("editnotebook", "edit_notebook", "edit_notebook_file", "insert_edit_into_file", "write_file"),
    )
    takes_context_before_tool: ClassVar[bool] = False
    """Whether text that is added before a tool call reaches the model."""
    unheard: ClassVar[tuple[Kind, ...]] = ()
    """The other events whose reply never reaches the model."""

    def parse(self, agent: str, payload: Json, environment: Mapping[str, str]) -> HookEvent:
        """Builds the event from the JSON object that the agent passed to `ctx-hook`."""
        name = text_in(payload, "hook_event_name", "hookEventName", "event") or ""
        event = HookEvent(
            agent=agent,
            name=name,
            kind=self.event_kinds.get(name.lower(), "other"),
            session=text_in(payload, "session_id", "sessionId", "conversation_id") or "",
            cwd=text_in(payload, "cwd") or _first_root(payload) or os.getcwd(),
            environment=environment,
            subagent=text_in(payload, "agent_id") or "",
            transcript=text_in(payload, "transcript_path") or "",
            source=text_in(payload, "source", "trigger") or "",
            prompt=text_in(payload, "prompt") or "",
            tool=text_in(payload, "tool_name") or "",
            call=text_in(payload, "tool_use_id", "tool_call_id") or "",
        )
        if event.tool:
            given = payload.get("tool_input")
            # A tool that takes a patch may take it as bare text.
            self.read_call(event, object_in(given) or {"input": given})
        if event.kind == "after":
            self._read_result(event, payload)
        return event

    def read_call(self, event: HookEvent, arguments: Json) -> None:
        """Fills in the command that a tool runs, the file that it reads, or the edits that it makes."""
        tool, command = event.tool.lower(), arguments.get("command")
        path = text_in(arguments, "file_path", "filePath", "path", "notebook_path", "target_notebook", "absolute_path")
        is_list = command and isinstance(command, list)
        text = str(arguments["command"][-1]) if is_list else text_in(arguments, *_TEXT_KEYS)
        if tool in self.shell_tools:
            event.command = text or ""
            event.cwd = os.path.join(event.cwd, text_in(arguments, "dir_path", "workdir", "working_directory") or "")
        is_patch_tool = tool in ("apply_patch", "applypatch", "patch") or (tool in self.edit_tools and not path)
        applies_patch = is_patch_tool or "apply_patch" in event.command
        if text and "*** Begin Patch" in text and applies_patch:
            event.command, event.edits = "", list(_patch_edits(text, event.cwd))
        elif tool in self.read_tools or (tool in self.edit_tools and command == "view"):
            event.read = path or ""
        elif tool in self.edit_tools:
            parts = arguments.get("edits") or arguments.get("replacements")
            for part in map(object_in, parts) if isinstance(parts, list) else [arguments]:
                if named := text_in(part, "filePath", "file_path") or path:
                    if not event.edits or event.edits[-1].path != named:
                        event.edits.append(FileEdit(named, deletes=tool == "delete"))
                    _add_change(event.edits[-1], part)

    def _read_result(self, event: HookEvent, payload: Json) -> None:
        response = next(
            (payload[key] for key in ("tool_response", "tool_output", "tool_result") if key in payload), None
        )
        result = self.result_fields(response)
        outputs = [text_in(payload, "error", "error_message"), text_in(result, "stdout"), text_in(result, "stderr")]
        event.output = "\n".join(filter(None, outputs)) or (response if isinstance(response, str) else "")
        event.failed = event.name.lower().endswith("failure") or bool(result.get("error"))
        event.exit_code = code if isinstance(code := result.get("exitCode"), int) else None
        self.read_exit_code(event, result)
        event.failed |= bool(event.exit_code) and bool(event.command or event.tool == "apply_patch")
        if len(event.edits) == 1:
            event.edits[0].original = "" if result.get("type") == "create" else text_in(result, "originalFile")

    def result_fields(self, response: object) -> Json:
        """Returns a tool's response under the names `stdout`, `stderr`, `error`, `exitCode` and `originalFile`."""
        return object_in(response)

    def read_exit_code(self, event: HookEvent, result: Json) -> None:
        """Sets `event.exit_code` if the client states it in the output."""
        if stated := _EXIT_CODE.match(event.output):
            event.exit_code = int(stated[1])

    def reply(self, event: HookEvent, text: str, *, deny: bool) -> Json | str:
        """Returns the output that adds `text` to the conversation, or denies the call with `text` as the reason.

        It never answers "allow", which would skip the user's own permission rules.
        """
        return {"hookSpecificOutput": {"hookEventName": event.name, **reply_fields(text, deny=deny)}}


def reply_fields(text: str, *, deny: bool) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": text} if deny else {"additionalContext": text}


def text_in(data: Mapping[str, Any], *names: str) -> str | None:
    """Returns the first of these fields that holds a string."""
    return next((without_surrogates(data[name]) for name in names if isinstance(data.get(name), str)), None)


def object_in(value: object) -> Json:
    """Returns the value as an object, or an empty one. Some clients send an object as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _first_root(payload: Json) -> str | None:
    """On Windows, Cursor spells a root as in a URI: `/c:/shop`."""
    roots = payload.get("workspace_roots")
    root = str(roots[0]) if roots and isinstance(roots, list) else ""
    return root[1:] if root[:1] == "/" and root[2:4] == ":/" else root


def _with_new_lines(sketch: str, old: str) -> str:
    """Another model merges a sketch into the file, so it shows what is added, but not where."""
    known = {line.strip() for line in old.splitlines()}
    new = [line for line in sketch.splitlines() if line.strip() not in known and "existing code" not in line]
    return "\n".join([old, *map(str.strip, new), ""])


def _add_change(edit: FileEdit, part: Json) -> None:
    edit.content = text_in(part, "content", "contents", "file_text")
    if "new_source" in part:
        edit.rewrite = partial(with_cell_edited, part)
    elif (sketch := text_in(part, "code")) is not None:
        edit.rewrite = partial(_with_new_lines, sketch)
    # A cell's old and new text are not spelt as in the file's JSON.
    elif "target_notebook" not in part and (new := text_in(part, *_NEW_KEYS)) is not None:
        everywhere = any(map(part.get, ("replace_all", "replaceAll", "allow_multiple", "expected_replacements")))
        old = text_in(part, *_OLD_KEYS) or ""
        edit.replacements.append(TextReplacement(old, new, everywhere))


def _patch_edits(text: str, cwd: str) -> Iterator[FileEdit]:
    folder = cwd if text.lstrip().startswith("*** Begin Patch") else patch_folder(text, cwd)
    for patch in envelope_patches(text):
        path, source = os.path.join(folder, patch.path), patch.moved_from and os.path.join(folder, patch.moved_from)
        if patch.blind:
            yield FileEdit(path, content="".join(new for _, new in patch.parts))
        else:
            hunks = zip(patch.parts, patch.anchors, strict=False)
            replacements = [TextReplacement(*part, anchors=anchors) for part, anchors in hunks]
            if replacements and patch.ends_file:
                replacements[-1] = replacements[-1]._replace(at_end=True)
            yield FileEdit(path, replacements, deletes=patch.deletes, moved_from=source)
        if source:
            yield FileEdit(source, deletes=True)

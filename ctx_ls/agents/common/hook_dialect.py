"""Each agent's spelling of events, tools and replies."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ctx_ls.agents.common.hook_events import FileEdit, HookEvent, Kind, TextReplacement
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode, encode, without_surrogates
from ctx_ls.history.capture.summaries import without_preamble

Json = dict[str, Any]
_KINDS: dict[str, Kind] = {
    "sessionstart": "start",
    **dict.fromkeys(("userpromptsubmit", "beforeagent"), "prompt"),
    **dict.fromkeys(("pretooluse", "beforetool"), "before"),
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool"), "after"),
    "precompress": "compact",
    **dict.fromkeys(("stop", "afteragent", "sessionend"), "stop"),
}
_SHELLS = ("bash", "shell", "run_shell_command", "run_in_terminal", "exec_command", "shell_command")
_READERS = ("read", "read_file", "view")
_EDITORS = (
    *("write", "write_file", "create", "create_file", "delete", "edit", "multiedit", "notebookedit", "replace"),
    *("strreplace", "str_replace_editor", "replace_string_in_file", "multi_replace_string_in_file"),
)
# Gemini CLI passes on what hooks said before, as part of the prompt.
_INJECTED = re.compile(r"<(hook_context|ide_\w+|system-reminder)>.*?(?:</\1>|\Z)", re.S)
# The client's own words, before the output or (in Gemini CLI) after it. The same words within it are the command's.
_EXIT_CODE = re.compile(
    r"\A(?:(?:Chunk ID|Wall time|Error): .*\n){0,3}(?:Error: )?(?:Exit code:?|Process exited with code) (-?\d{1,9})\b"
)
_GEMINI_EXIT_CODE = re.compile(r"\nExit Code: (-?\d{1,9})(?:\n(?:[A-Z][\w ]+: .*|</\w+>)){0,4}\s*\Z")
_GEMINI_SIGNAL = re.compile(r"\nSignal: \w+(?:\n(?:[A-Z][\w ]+: .*|</\w+>)){0,4}\s*\Z")
_GEMINI_UNFINISHED = re.compile(r"(?:<\w+>\n)?Command (?:moved to background|is running in|was [\w ]*cancelled)")


def _text(data: Mapping[str, Any], *names: str) -> str | None:
    return next((without_surrogates(data[name]) for name in names if isinstance(data.get(name), str)), None)


def _object(value: object) -> Json:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def parse_event(agent: str, data: bytes, environment: Mapping[str, str]) -> HookEvent:
    try:
        given = dict(json.loads(decode(data)).items())
    except (ValueError, AttributeError, RecursionError):
        raise CtxError(f"The event that {agent[:40]} passed to ctx-hook is not a JSON object.") from None
    name, roots = _text(given, "hook_event_name", "hookEventName") or "", given.get("workspace_roots")
    event = HookEvent(
        # Cursor also runs the hooks that were written for Claude Code.
        agent="cursor" if "cursor_version" in given else agent,
        name=name,
        kind=_KINDS.get(name.lower(), "other"),
        session=_text(given, "session_id", "sessionId", "conversation_id") or "",
        cwd=_text(given, "cwd") or (str(roots[0]) if roots and isinstance(roots, list) else os.getcwd()),
        environment=environment,
        subagent=_text(given, "agent_id") or "",
        transcript=_text(given, "transcript_path") or "",
        source=_text(given, "source", "trigger") or "",
        prompt=without_preamble(_INJECTED.sub("", _text(given, "prompt") or "").strip()),
        tool=_text(given, "tool_name") or "",
        call=_text(given, "tool_use_id") or "",
    )
    if event.tool:
        _read_call(event, _object(given.get("tool_input")))
    if event.kind == "after":
        _read_result(event, given)
    return event


def _read_call(event: HookEvent, arguments: Json) -> None:
    tool, path = event.tool.lower(), _text(arguments, "file_path", "filePath", "path", "notebook_path", "absolute_path")
    command = arguments.get("command")
    text = (
        str(command[-1])
        if command and isinstance(command, list)
        else _text(arguments, "command", "cmd", "input", "patch")
    )
    if tool in _SHELLS:
        event.command = text or ""
        event.cwd = os.path.join(event.cwd, _text(arguments, "dir_path", "workdir", "working_directory") or "")
    if text and "*** Begin Patch" in text and (tool in ("apply_patch", "applypatch") or "apply_patch" in event.command):
        event.command, event.edits = "", list(_patch_edits(text, event.cwd))
    elif tool in _READERS:
        event.read = path or ""
    elif tool in _EDITORS:
        parts = arguments.get("edits") or arguments.get("replacements")
        for part in map(_object, parts) if isinstance(parts, list) else [arguments]:
            if named := _text(part, "filePath", "file_path") or path:
                if not event.edits or event.edits[-1].path != named:
                    event.edits.append(FileEdit(named, deletes=tool == "delete"))
                _add_change(event.edits[-1], part)


def _add_change(edit: FileEdit, part: Json) -> None:
    edit.content = _text(part, "content", "contents", "file_text")
    if (new := _text(part, "new_string", "newString", "new_str")) is not None:
        everywhere = any(map(part.get, ("replace_all", "allow_multiple", "expected_replacements")))
        edit.swaps.append(TextReplacement(_text(part, "old_string", "oldString", "old_str") or "", new, everywhere))


def _patch_edits(text: str, cwd: str) -> Iterator[FileEdit]:
    from ctx_ls.agents.common.patches import envelope_patches
    from ctx_ls.agents.common.shell.written_text import patch_folder

    folder = cwd if text.lstrip().startswith("*** Begin Patch") else patch_folder(text, cwd)
    for patch in envelope_patches(text):
        path, source = os.path.join(folder, patch.path), patch.moved_from and os.path.join(folder, patch.moved_from)
        if patch.blind:
            yield FileEdit(path, content="".join(new for _, new in patch.parts))
        else:
            swaps = [
                TextReplacement(*part, anchors=anchors)
                for part, anchors in zip(patch.parts, patch.anchors, strict=False)
            ]
            swaps[-1:] = [swap._replace(at_end=patch.ends_file) for swap in swaps[-1:]]
            yield FileEdit(path, swaps, deletes=patch.deletes, moved_from=source)
        if source:
            yield FileEdit(source, deletes=True)


def _read_result(event: HookEvent, given: Json) -> None:
    response = given.get("tool_response", given.get("tool_output"))
    details = {} if event.agent == "codex" else _object(response)
    said = [
        _text(given, "error", "error_message"),
        *(_text(details, name) for name in ("stdout", "stderr", "llmContent")),
    ]
    event.output = "\n".join(filter(None, said)) or (response if isinstance(response, str) else "")
    event.failed = event.name.lower().endswith("failure") or bool(details.get("error"))
    # Claude Code's output is only the command's own, unless that failed. Codex tells no exit code of a command.
    pattern = _GEMINI_EXIT_CODE if event.agent == "gemini" else _EXIT_CODE
    codes = pattern.findall(event.output) if event.failed or event.agent != "claude-code" else []
    if isinstance(code := details.get("exitCode"), int) or codes:
        event.exit_code = int(codes[0]) if codes else code
    elif event.command and event.agent == "gemini" and _GEMINI_SIGNAL.search(event.output):
        event.failed = True
    elif event.command and not event.failed and _tells_of_success(event, details):
        event.exit_code = 0
    event.failed |= bool(event.exit_code) and bool(event.command or event.tool == "apply_patch")
    if len(event.edits) == 1:
        original = _text(details, "originalFile") or _text(_object(details.get("returnDisplay")), "originalContent")
        event.edits[0].original = "" if details.get("type") == "create" else original


def _tells_of_success(event: HookEvent, details: Json) -> bool:
    """Silence means 0, unless the command still runs, was stopped, or has a status that the client excuses."""
    if event.agent == "claude-code":
        return not any(map(details.get, ("backgroundTaskId", "interrupted", "returnCodeInterpretation")))
    return event.agent == "gemini" and not _GEMINI_UNFINISHED.match(event.output)


def takes_context(event: HookEvent) -> bool:
    """Whether text that is added to this event reaches the model."""
    return event.kind != "before" or event.agent in ("claude-code", "codex", "copilot")


def reply(event: HookEvent, text: str, *, deny: bool) -> bytes:
    """It never says "allow": that would skip the person's own permission rules."""
    own: Json = (
        {"permissionDecision": "deny", "permissionDecisionReason": text} if deny else {"additionalContext": text}
    )
    answer: Json = {"hookSpecificOutput": {"hookEventName": event.name, **own}}
    if event.agent == "gemini" and deny:
        answer = {"decision": "deny", "reason": text}
    elif event.agent == "cursor":
        answer = (
            {"permission": "deny", "agent_message": text, "user_message": text}
            if deny
            else {"additional_context": text}
        )
    elif event.agent == "copilot":
        answer |= own  # its command line reads the top level, and VS Code the other
    return encode(json.dumps(answer, ensure_ascii=False)) if text else b""

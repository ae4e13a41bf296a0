"""Finds the edits in SpecStory's rendering of one tool call, which differs by agent and by version."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ctx_ls.agents.common.log_reader import MALFORMED, string
from ctx_ls.agents.common.patches import FilePatch, diff_parts, envelope_patches, old_and_new
from ctx_ls.base.text import split_lines

_TOOL = re.compile(r'data-tool-name="([^"]*)"')
_WRITING_TOOL = re.compile(r"(?i)(?!todo|task|checklist|mcp).*(?:write|edit|replace|patch|create(?:_?file)?$)")
_FAILED = re.compile(r"(?m)^(?:\*\*(?:Apply failed|Error:)\*\*|Status: \*\*(?!completed)|<tool_use_error>)")
_FENCE = re.compile(r"`{3,}")
_NAMED = re.compile(r"(?m)Edit file: (.+?)\s*</summary>|Apply patch for (.+?)\s*</summary>|^Path: `(.+)`$")
_RESULT = re.compile(
    r"(?m)^```text\n(?:File (created) successfully at: (.+?)(?: \(.*)?$|The file (.+?) has been updated)"
)
_SECTION = re.compile(r"(?m)^\*\*(Add|Update|Modify): `(.+)`\*\*$")
_ARGUMENT = re.compile(r"(?m)^- (content|filePath|newString|oldString|replacements|explanation):")
# Go prints a list of replacements in its own notation, with the keys in order.
_REPLACEMENT = re.compile(r"filePath:([^\n]+?) newString:(.*) oldString:(.*)", re.S)
_STEERING = re.compile(
    r"(?m)^```text\nThe user doesn't want to proceed with this tool use\..*the user said:\n((?s:.+))\n```"
)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#039;": "'", "&amp;": "&"}


def steering_in(block: str) -> str | None:
    """Returns what the person typed when they turned the call down."""
    return found[1].split("\n\nNote: The user's next message")[0] if (found := _STEERING.search(block)) else None


def patches_in(block: str) -> list[FilePatch]:
    """A patch has no parts where SpecStory keeps only the file's name, as it does for Claude Code's `Edit`."""
    tool = _TOOL.search(block, 0, 300)
    is_writing = _WRITING_TOOL.match(tool[1]) if tool else "Edit file: " in block[:300]
    if is_writing and not _FAILED.search(block):
        with suppress(*MALFORMED):
            return [patch for patch in _patches(block) if not patch.deletes and patch.path != "undefined"]
    return []


def _patches(block: str) -> Iterator[FilePatch]:
    opening = _FENCE.split(block, 1)[0]
    if "**Input:**" in opening:
        yield from _from_arguments(block)
    elif _SECTION.search(opening):
        _, *sections = _SECTION.split(block)
        for action, path, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
            yield FilePatch(path, diff_parts(f"@@\n{_fenced(body)}"), blind=action == "Add")
    elif "\n**Chunk 1**" in opening and (path := _path_in(opening)):
        chunks = [split_lines(_fenced(each))[1:] for each in re.split(r"(?m)^\*\*Chunk \d+\*\*$", block)[1:]]
        # These diffs have a space after each sign.
        yield FilePatch(path, [old_and_new(line[:1] + line[2:] for line in chunk) for chunk in chunks])
    elif "Parameters:" in opening:
        given, *_, result = map(json.loads, re.findall(r"(?m)^```json\n(\{\n(?: .*\n)*\})", block))
        yield FilePatch(string(given["file_path"]), [("", _unescaped(string(result["textEditContent"])))], blind=True)
    elif (text := _fenced(block)).startswith("*** Begin Patch"):
        yield from envelope_patches(text)
    elif path := _path_in(opening):
        if block.startswith("diff\n", len(opening) + 3):
            yield FilePatch(path, diff_parts(text if "@@" in text else f"@@\n{text}"))
        else:
            yield FilePatch(path, [("", text)] if text else [], blind=True)
    elif results := list(_RESULT.finditer(block)):
        result = results[-1]
        content = _fenced(block[: result.start()])
        yield FilePatch(result[2] or result[3], [("", content)] if content else [], blind=not result[1])


def _from_arguments(block: str) -> Iterator[FilePatch]:
    _, *pairs = _ARGUMENT.split(block.partition("\n**Result:**")[0])
    given = {
        name: _fenced(value) if value.startswith("\n") else value[value.index("`") + 1 : value.rindex("`")]
        for name, value in zip(pairs[::2], pairs[1::2], strict=True)
    }
    if "replacements" in given:
        each = re.split(r"\] map\[(?=explanation:|filePath:)", given["replacements"].rstrip().removesuffix("]]"))
        yield from (
            FilePatch(found[1], [(found[3], found[2])]) for found in filter(None, map(_REPLACEMENT.search, each))
        )
    elif "content" in given:
        yield FilePatch(given["filePath"], [("", given["content"])], blind=True)
    else:
        yield FilePatch(given["filePath"], [(given["oldString"], given["newString"])])


def _path_in(opening: str) -> str | None:
    return "".join(named.groups("")) if (named := _NAMED.search(opening)) else None


def _fenced(text: str) -> str:
    """Returns what lies between the first fence and the last, because older versions let code close its own fence."""
    lines = split_lines(text)
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    return _unescaped("".join(f"{line}\n" for line in lines[fences[0] + 1 : fences[-1]])) if fences else ""


def _unescaped(code: str) -> str:
    """Some versions escape code as HTML, and others only its backticks. Code with a bare `<`, `>` or `"` is not."""
    code = code.replace("&#96;", "`")
    return code if re.search('[<>"]', code) else re.sub("|".join(_ENTITIES), lambda found: _ENTITIES[found[0]], code)

"""Computes a file's text after a planned edit, or before a finished one."""

from collections.abc import Iterable

from ctx_ls.agents.common.hook_events import FileEdit, TextReplacement
from ctx_ls.base.text import split_lines


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def after(edit: FileEdit, text: str) -> str | None:
    """Returns the edited text, or None if the edit does not apply."""
    if edit.rewrite:
        return edit.rewrite(text)
    return _replaced(text, edit.replacements) if edit.content is None else with_lf(edit.content)


def before(edit: FileEdit, text: str) -> str | None:
    """Returns the text as it was before the edit, or None if that is unknown."""
    if edit.original is not None:
        return with_lf(edit.original)
    # A pure deletion cannot be reversed, because its position is unknown.
    if edit.content is not None or not edit.replacements or not all(each.new.strip() for each in edit.replacements):
        return None
    # A patch's hunks go down the file; a tool's edits each work on the result of the last.
    replacements = reversed(edit.replacements) if edit.replacements[0].anchors is None else edit.replacements
    return _replaced(text, [each._replace(old=each.new, new=each.old) for each in replacements])


def _replaced(text: str, replacements: Iterable[TextReplacement]) -> str | None:
    at = 0
    for replacement in replacements:
        old, new = with_lf(replacement.old), with_lf(replacement.new)
        for anchor in replacement.anchors or ():
            at = span[1] if (span := _find_lines(text, f"{anchor}\n", at)) else at
        if not old:
            text += new
        elif replacement.everywhere and old in text:
            text = text.replace(old, new)
        elif span := _find(text, old, at, replacement) or _find(text, old, 0, replacement):
            text, at = text[: span[0]] + new + text[span[1] :], span[0] + len(new)
        else:
            return None
    return text


def _find(text: str, old: str, at: int, replacement: TextReplacement) -> tuple[int, int] | None:
    if replacement.at_end and text.endswith(old):
        return len(text) - len(old), len(text)
    if replacement.anchors is None and (start := text.find(old, at)) >= 0:
        return start, start + len(old)
    return _find_lines(text, old, at)


def _find_lines(text: str, old: str, at: int) -> tuple[int, int] | None:
    """Codex and Gemini CLI also accept lines that differ in their white space."""
    lines = text[at:].split("\n")
    for normalise in (str, str.strip):
        whole, wanted = ("\n".join(["", *map(normalise, each), ""]) for each in (lines, split_lines(old)))
        if (offset := whole.find(wanted)) >= 0:
            first = whole.count("\n", 0, offset)
            start = at + sum(len(line) + 1 for line in lines[:first])
            return start, start + len("\n".join(lines[first : first + wanted.count("\n") - 1])) + old.endswith("\n")
    return None

"""A file's text after an edit that is yet to be made, or before one that was."""

from collections.abc import Iterable

from ctx_ls.agents.common.hook_events import FileEdit, TextReplacement
from ctx_ls.base.text import split_lines


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def after(edit: FileEdit, text: str) -> str | None:
    """None if the edit does not fit the text."""
    if edit.rewrite:
        return edit.rewrite(text)
    return _swapped(text, edit.swaps) if edit.content is None else with_lf(edit.content)


def before(edit: FileEdit, text: str) -> str | None:
    """None if that cannot be told."""
    if edit.original is not None:
        return with_lf(edit.original)
    # Where text was only deleted, nothing says from where.
    if edit.content is not None or not edit.swaps or not all(swap.new.strip() for swap in edit.swaps):
        return None
    # A patch's hunks go down the file; a tool's edits each work on the result of the last.
    swaps = reversed(edit.swaps) if edit.swaps[0].anchors is None else edit.swaps
    return _swapped(text, [swap._replace(old=swap.new, new=swap.old) for swap in swaps])


def _swapped(text: str, swaps: Iterable[TextReplacement]) -> str | None:
    at = 0
    for swap in swaps:
        old, new = with_lf(swap.old), with_lf(swap.new)
        for anchor in swap.anchors or ():
            at = place[1] if (place := _find_lines(text, f"{anchor}\n", at)) else at
        if not old:
            text += new
        elif swap.everywhere and old in text:
            text = text.replace(old, new)
        elif place := _find(text, old, at, swap) or _find(text, old, 0, swap):
            text, at = text[: place[0]] + new + text[place[1] :], place[0] + len(new)
        else:
            return None
    return text


def _find(text: str, old: str, at: int, swap: TextReplacement) -> tuple[int, int] | None:
    if swap.at_end and text.endswith(old):
        return len(text) - len(old), len(text)
    if swap.anchors is None and (start := text.find(old, at)) >= 0:
        return start, start + len(old)
    return _find_lines(text, old, at)


def _find_lines(text: str, old: str, at: int) -> tuple[int, int] | None:
    """Codex and Gemini CLI also accept lines that differ in their white space."""
    lines = text[at:].split("\n")
    for spelled in (str, str.strip):
        whole, wanted = ("\n".join(["", *map(spelled, each), ""]) for each in (lines, split_lines(old)))
        if (offset := whole.find(wanted)) >= 0:
            first = whole.count("\n", 0, offset)
            start = at + sum(len(line) + 1 for line in lines[:first])
            return start, start + len("\n".join(lines[first : first + wanted.count("\n") - 1])) + old.endswith("\n")
    return None

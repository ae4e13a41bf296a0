"""A file's text after an edit that is yet to be made, or before one that was."""

from collections.abc import Iterable

from ctx_ls.briefing.hooks.events import FileEdit, Swap
from ctx_ls.text import split_lines


def with_lf(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def after(edit: FileEdit, text: str) -> str | None:
    """None if the edit does not fit the text."""
    return _swapped(text, edit.swaps) if edit.content is None else with_lf(edit.content)


def before(edit: FileEdit, text: str) -> str | None:
    """None if that cannot be told."""
    if edit.original is not None:
        return with_lf(edit.original)
    # Where text was only deleted, nothing says from where.
    if edit.content is not None or not edit.swaps or not all(swap.new.strip() for swap in edit.swaps):
        return None
    return _swapped(text, [Swap(new, old, everywhere) for old, new, everywhere in reversed(edit.swaps)])


def _swapped(text: str, swaps: Iterable[Swap]) -> str | None:
    at = 0
    for swap in swaps:
        old, new = with_lf(swap.old), with_lf(swap.new)
        if not old:
            text += new
        elif swap.everywhere and old in text:
            text = text.replace(old, new)
        elif place := _find(text, old, at) or _find(text, old, 0):
            text, at = text[: place[0]] + new + text[place[1] :], place[0] + len(new)
        else:
            return None
    return text


def _find(text: str, old: str, at: int) -> tuple[int, int] | None:
    """Codex and Gemini CLI also accept lines that differ in their white space."""
    if (start := text.find(old, at)) >= 0:
        return start, start + len(old)
    lines, wanted = text[at:].split("\n"), [line.strip() for line in split_lines(old)]
    bare = [line.strip() for line in lines]
    for first in range(len(lines)):
        if bare[first] == wanted[0] and bare[first : first + len(wanted)] == wanted:
            start = at + sum(len(line) + 1 for line in lines[:first])
            return start, start + len("\n".join(lines[first : first + len(wanted)])) + old.endswith("\n")
    return None

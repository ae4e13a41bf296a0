"""Chooses the line to show a person who has just imported their conversations."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import is_notebook
from ctx_ls.queries.lines import LineQueries
from ctx_ls.store.index import Index
from ctx_ls.store.rows import Filters, Intent

_MAX_INTENTS = 500
_MAX_FILES = 40


class PromptedLine(NamedTuple):
    path: str
    line: int
    """It counts from 0."""
    intent: Intent


def first_prompted_line(index: Index, lines: LineQueries, open_texts: Mapping[str, str]) -> PromptedLine | None:
    """Looks in the open files, and then in those of the latest prompts. It takes the start of the longest run."""
    index.refresh()
    recent = (path for intent in index.log(Filters(), _MAX_INTENTS) for path in intent.files if not is_notebook(path))
    for path in [*dict.fromkeys([*open_texts, *recent])][:_MAX_FILES]:
        with suppress(CtxError):  # The file may be gone, or no longer be text.
            history = lines.in_buffer(path, open_texts[path]) if path in open_texts else lines.saved(path)
            longest = max((each for each in history.ranges() if each.intent), key=history.written_lines, default=None)
            if longest and longest.intent and history.written_lines(longest):
                first = next(line for line in range(longest.start - 1, longest.end) if history.lines[line].strip())
                return PromptedLine(path, first, longest.intent)
    return None

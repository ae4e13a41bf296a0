"""Splits a version of a file into the lines that are followed through history. A notebook's source is unfolded."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from ctx_ls.base.text import MAX_NOTEBOOK_BYTES, digest, require_text, split_lines
from ctx_ls.syntax.notebooks import NotANotebook, read_notebook

_MAX_OUTPUT_LINES, _MAX_OUTPUT_WIDTH = 100, 200


class TracedLines(NamedTuple):
    lines: list[str]
    file_lines: list[int] | None
    """For a notebook, the line of the JSON that holds each."""

    def standing_for(self, line: int) -> int:
        """Returns the first written line that a line of the file holds, or else the nearest above it."""
        if self.file_lines is None:
            return line
        held = range(bisect_left(self.file_lines, line), bisect_right(self.file_lines, line))
        return next((each for each in held if self.lines[each].strip()), held.stop - 1)


def traced_lines(name: str, text: str) -> TracedLines:
    return unfolded(text) or TracedLines(split_lines(require_text(name, text)), None)


def unfolded(text: str) -> TracedLines | None:
    """Replaces the JSON of source with the source, and shortens outputs. A blob has no name, so its text decides."""
    if len(text) > MAX_NOTEBOOK_BYTES or not text[:100].lstrip().startswith("{") or '"cell_type"' not in text:
        return None
    try:
        source = read_notebook(text).source_by_file_line
    except NotANotebook:
        return None
    lines, file_lines, last_source = list[str](), list[int](), 0
    for number, line in enumerate(split_lines(text)):
        if number in source:
            last_source = number
            lines += source[number]
        elif number - last_source <= _MAX_OUTPUT_LINES:
            lines.append(line if len(line) <= _MAX_OUTPUT_WIDTH else digest(line))
        file_lines += [number] * (len(lines) - len(file_lines))
    return TracedLines(lines, file_lines)

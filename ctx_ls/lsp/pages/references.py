"""Finds what the cursor is on in a page that an editor shows as source: a file's lines, an intent or a commit."""

import re

from ctx_ls.history.commits.details import CommitDetails
from ctx_ls.lsp.pages.styles import ShownLines
from ctx_ls.project import Project
from ctx_ls.store.layout import is_plain_relative
from ctx_ls.store.rows import Intent

_CODE = re.compile(r"(`+) ?(.+?) ?\1(?!`)")
_PLACE = re.compile(r"(?P<path>.+?)(?::(?P<start>\d{1,9})(?:-(?P<end>\d{1,9}))?|, cell \d+, line [\d-]+)?")


def reference_at(project: Project, line: str, column: int) -> ShownLines | Intent | CommitDetails | None:
    """Takes the one under the cursor, or else the line's first."""
    for code in sorted(_CODE.finditer(line[:2000]), key=lambda each: not each.start() <= column < each.end()):
        if re.fullmatch(r"[0-9a-f]{8}", code[2]):
            if isinstance(record := project.records.named(code[2]), Intent | CommitDetails):
                return record
        elif (place := _PLACE.fullmatch(code[2])) and is_plain_relative(place["path"]):
            start = max(1, int(place["start"] or 1))
            if project.layout.inside(place["path"]).is_file():
                return ShownLines(place["path"], start, int(place["end"] or start))
    return None

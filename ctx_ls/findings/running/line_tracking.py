"""Moves findings with an edit, when their checker is too slow to ask again."""

from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar
from zlib import crc32

from ctx_ls.base.text import encode, matching_lines, split_lines
from ctx_ls.findings.model import Problem

P = TypeVar("P", bound=Problem)


@lru_cache(8)
def line_hashes(text: str) -> bytes:
    """Returns two bytes for each line: enough to align two versions, and too few to reveal a line."""
    return array("H", [crc32(encode(line)) & 0xFFFF for line in split_lines(text)]).tobytes()


def moved(findings: Iterable[P], old_hashes: bytes, new_hashes: bytes) -> Iterator[P]:
    """Drops a finding whose first line changed, and a fix whose lines changed."""
    if old_hashes == new_hashes:
        yield from findings
        return
    old, new = array("H", old_hashes), array("H", new_hashes)
    now_at = {was: now for now, was in matching_lines(old, new).items()}
    for finding in findings:
        if (line := now_at.get(finding.line - 1)) is None:
            continue
        shift, fix = line + 1 - finding.line, getattr(finding, "fix", None)
        if fix:
            lines = range(fix.replacements[0].start[0], min(fix.replacements[-1].end[0] + 1, len(old)))
            edits = [
                each._replace(start=(each.start[0] + shift, each.start[1]), end=(each.end[0] + shift, each.end[1]))
                for each in fix.replacements
            ]
            fix = fix._replace(replacements=edits) if all(now_at.get(each) == each + shift for each in lines) else None
        end_line = min(finding.end_line + shift, len(new))
        has_fix = {"fix": fix} if hasattr(finding, "fix") else {}
        yield finding.model_copy(update={"line": line + 1, "end_line": end_line, **has_fix})

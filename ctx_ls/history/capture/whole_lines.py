"""Widens an edit of part of a line to the whole line, because a line's owner must account for all of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.common.log_reader import remember
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text, split_lines
from ctx_ls.git import Git
from ctx_ls.history.attribution.edits import Edit
from ctx_ls.history.attribution.tokens import hashes_of
from ctx_ls.store.index import Index

HadLines = Callable[[str, float, str], bool]
"""Given a path, a time and some lines, tells whether the file is known to have had those lines by then."""
_TEXTS_PER_FILE = 4
_FRESH_SECONDS = 20


class WholeLines:
    """Remembers what one conversation has seen of each file. The text is held only in memory."""

    def __init__(self, had_lines: HadLines) -> None:
        self._had_lines = had_lines
        self._texts: dict[str, list[str]] = {}
        self._shown: set[str] = set()

    def saw(self, path: str, text: str) -> None:
        self._shown.add(path)
        remember(self._texts, path, [text.replace("\r\n", "\n"), *self._texts.get(path, [])][:_TEXTS_PER_FILE])

    def complete(self, change: Change, root: Path, path: str) -> Change:
        """Fills in whole lines, and the old text of a file that was overwritten, where those are known."""
        if change.partial:
            return replace(change, parts=[self._widened(*part, change.time, root, path) for part in change.parts])
        seen = self._texts.pop(path, [])
        if len(change.parts) != 1 or change.parts[0][0] or change.evidence != "edit":
            return change
        written = change.parts[0][1]
        remember(self._texts, path, [written])
        if change.blind and seen and path in self._shown:
            return replace(change, parts=[(max(seen, key=len), written)])
        return change

    def _widened(self, old: str, new: str, time: float, root: Path, path: str) -> tuple[str, str]:
        old, new, texts = old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), self._texts.get(path, [])
        if not old:
            return old, new
        before = next((_lines_around(text, old) for text in texts if old in text), None)
        texts[:] = [text.replace(old, new) for text in texts]
        if before is None:
            before = self._from_file(old, new, time, root, path) or old
        return before, before.replace(old, new)

    def _from_file(self, old: str, new: str, time: float, root: Path, path: str) -> str | None:
        """Returns the old lines, if undoing the edit in today's file gives lines that were really there."""
        text, modified = "", 0.0
        with suppress(OSError, CtxError):
            text, modified = read_text(root / path, path).replace("\r\n", "\n"), (root / path).stat().st_mtime
        if new.strip() and text.count(new) == 1 and (after := _lines_around(text, new)).strip() != new.strip():
            before = after.replace(new, old)
            if before.count(old) == 1 and (modified < time + _FRESH_SECONDS or self._had_lines(path, time, before)):
                return before
        return None


def _lines_around(text: str, part: str) -> str:
    """Returns the lines from the part's first occurrence to its last."""
    start, end = text.rfind("\n", 0, text.find(part)) + 1, text.rfind(part) + len(part)
    return text[start : text.find("\n", end - 1) + 1 or len(text)]


def had_lines(git: Git, index: Index, path: str, time: float, text: str) -> bool:
    """Looks for the lines in the stored edits, and then in the last commit before that time."""
    wanted = hashes_of(split_lines(text)) - hashes_of([""])
    index.refresh()
    wanted -= {segment.hash for each in index.edits(path) if each.time <= time for segment in Edit.of(each).segments()}
    with git.unless_partial():
        for commit in git.commit_ids("-1", f"--before=@{int(time)} +0000", "HEAD") if wanted else ():
            wanted -= hashes_of(split_lines(git.show(path, commit) or ""))
    return not wanted

"""Follows the files that a decision names through renames, committed or not, so that they keep the decision."""

import json
import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.text import decode, digest, file_stamp
from ctx_ls.git import Git
from ctx_ls.knowledge.decisions.folders import SUFFIXES
from ctx_ls.knowledge.decisions.record import Decision
from ctx_ls.store.files import PRIVATE, read_json, replace_file
from ctx_ls.store.layout import Layout
from ctx_ls.store.tree import saved_text

_MAX_COMMITS = 3000
_MAX_TIPS, _MAX_COMPARED = 20, 200
_LEAST_SHARE = 0.5
"""Git, too, takes a file for renamed if half of it is kept."""
_CLOCK_TICK_NS = 50_000_000


class _Rename(NamedTuple):
    time: float
    old: str
    new: str


class _Past(NamedTuple):
    renames: list[_Rename]
    """The oldest first."""
    added: dict[str, float]
    """When each file that may be a record was first committed."""


class Renames:
    def __init__(self, layout: Layout, git: Git) -> None:
        self._layout = layout
        self._git = git
        self._past = lru_cache(1)(self._read_past)
        self._seen: set[str] = set()
        self._looked_at = math.inf
        self._surprises = 0

    def stamp(self) -> object:
        return self._git.stamp(), self._surprises

    def notice_file(self, path: str) -> None:
        """A plain `mv` changes nothing of git's. But it gives a new path, in a folder that has just changed."""
        if path not in self._seen and os.path.isfile(self._layout.root / path):
            self._seen.add(path)
            stamps = (file_stamp(self._layout.root / folder) for folder in PurePosixPath(path).parents)
            since, until = self._looked_at - _CLOCK_TICK_NS, time.time_ns() + _CLOCK_TICK_NS
            self._surprises += any(stamp and since < stamp[2] < until for stamp in stamps)

    def followed(self, decisions: list[Decision]) -> list[Decision]:
        """Gives each decision the present names of its files that were renamed."""
        if not (any(each.files for each in decisions) and (head := self._git.head())):
            return decisions
        self._looked_at = time.time_ns()
        past = self._past(head)
        renames = [*past.renames, *self._uncommitted()]
        committed = lru_cache(1)(lambda: self._git.committed_files(*{each.path for each in decisions}))

        def with_new_names(decision: Decision) -> Decision:
            names: set[str] = set()
            for moment, old, new in renames if decision.files else ():
                if old in names or (decision.covers(old) and is_meant(decision, old, moment)):
                    names.add(new)
            # With `!path`, a record lets go of a file.
            keeps = glob_matcher(["*", *(each for each in decision.files if each.startswith("!"))]) if names else bool
            left = [name for name in names if keeps(name) and not decision.covers(name)]
            present = sorted(name for name in left if os.path.isfile(self._layout.root / name))
            return replace(decision, renamed_files=present) if present else decision

        def is_meant(decision: Decision, old: str, moment: float) -> bool:
            """A glob or a folder does not mean the files that had left it before the record was written."""
            if old in (each.removeprefix("./").lstrip("/") for each in decision.files) or moment == math.inf:
                return True
            return moment >= past.added.get(decision.path, 0) and decision.path in committed()

        return list(map(with_new_names, decisions)) if renames else decisions

    def _read_past(self, head: str) -> _Past:
        """Reads only the commits that are new since the last time. What other branches renamed does no harm."""
        file = self._layout.lasting_cache() / f"renames-1-{digest(self._layout.root)}.json"
        saved = read_json(file) or {}
        tips, added = saved.get("tips", []), saved.get("added", {})
        renames = [_Rename(*each) for each in saved.get("renames", [])]
        if head in tips:
            return _Past(renames, added)
        for entry in reversed(self._git.additions_and_renames(head, tips, _MAX_COMMITS)):
            for _, path, former, *_ in entry.changes:
                if former:
                    renames.append(_Rename(entry.commit.time, former, path))
                if path.lower().endswith(SUFFIXES):
                    added.setdefault(path, added.get(former, 0) if former else entry.commit.time)
        renames = list(dict.fromkeys(renames))
        with suppress(CtxError):  # On a full disk, the commits are read again the next time.
            content = {"tips": [head, *tips][:_MAX_TIPS], "renames": renames, "added": added}
            replace_file(file, json.dumps(content).encode(), mode=PRIVATE)
        return _Past(renames, added)

    def _uncommitted(self) -> list[_Rename]:
        """Git pairs a deleted file with a new one only once both are staged, so the others are compared here."""
        renames = []
        with self._git.unless_partial():
            changed = self._git.changed_since("HEAD", staged=True)
            renames = [_Rename(math.inf, old, new) for new, old in changed.items() if old]
            paired = {each.old for each in renames}
            gone = [path for path in changed if path not in paired and not os.path.lexists(self._layout.root / path)]
            gone += self._git.deleted()
            renames += self._by_content(gone, self._git.untracked()) if gone else []
        return renames

    def _by_content(self, gone: Sequence[str], untracked: Sequence[str]) -> list[_Rename]:
        names = {PurePosixPath(path).name for path in gone}
        likely = sorted(untracked, key=lambda path: PurePosixPath(path).name not in names)[:_MAX_COMPARED]
        new = {path: lines for path in likely if (lines := _lines_of(saved_text(self._layout, path)))}
        renames = []
        with self._git.blob_reader() as read:
            for path in filter(str.isprintable, gone[:_MAX_COMPARED] if new else ()):
                old = _lines_of(decode(read(f":./{path}") or read(f"HEAD:./{path}") or b""))
                share, best = max((len(old & lines) / max(len(old), len(lines)), name) for name, lines in new.items())
                if share >= _LEAST_SHARE:
                    renames.append(_Rename(math.inf, path, best))
        return renames


def _lines_of(text: str | None) -> set[str]:
    return {*map(str.strip, (text or "").splitlines())} - {""}

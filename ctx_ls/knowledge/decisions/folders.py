"""Finds the files in which a repository keeps its decision records."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from ctx_ls.base import lazy
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import file_stamp, read_text
from ctx_ls.git import Git
from ctx_ls.store.layout import DECISIONS, PROJECT_FILE, Layout, is_plain_relative
from ctx_ls.store.tree import Tree

INDEX = f"{DECISIONS}/_index.yaml"
SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc")
_FOLDER = lazy.regex(
    r"(?:^|/)[\d._ -]*(?:[a-z]+[-_ ])?"
    r"(?:m?adrs?|(?:architectur(?:e|al))?decisions|decision(?:[-_ ]?(?:records?|logs?))?)/",
    re.I,
)
_NAME = lazy.regex(r"(?:^|/)adr[-_ ]?\d", re.I)
_NUMBERED_DESIGN = lazy.regex(r"architecture/\d{3,4}-[^/]*$", re.I)
_NOT_OURS = lazy.regex(r"(?:^|/)(?:(?:\w+-)?tests?|__tests__|testdata|_*fixtures_*|vendor|third[-_]party)/", re.I)
# A folder of records that git does not know yet, deep in the tree, is found within this time.
_SEARCH_SECONDS = 30


@dataclass(eq=False)
class DecisionFolders:
    _layout: Layout
    _git: Git
    _configured: Callable[[], Sequence[str]]

    def __post_init__(self) -> None:
        self._folders = lru_cache(1)(self._search)

    def files(self) -> dict[str, tuple[object, int]]:
        """Maps each file to its stamp, and the number of usual sections that it needs to count as a record."""
        root = self._layout.root
        near = [file_stamp(f"{root}/{name}") for name in (".", "docs", "doc", ".adr-dir")]
        found: dict[str, tuple[object, int]] = {}
        declared, likely = self._folders(
            (self._git.stamp(), *near, time.monotonic() // _SEARCH_SECONDS), file_stamp(f"{root}/{PROJECT_FILE}")
        )
        for folder in (*declared, *likely):
            is_declared = folder in declared
            for path in self._walk(folder, deep=is_declared):
                needed = 0 if is_declared else _sections_needed(path)
                is_markup = path == INDEX or path.lower().endswith(SUFFIXES)
                if needed is not None and is_markup and (stamp := file_stamp(f"{root}/{path}")):
                    found.setdefault(path, (stamp, needed))
        return found

    def _walk(self, folder: str, *, deep: bool) -> Iterator[str]:
        with suppress(OSError, ValueError):
            for entry in list(os.scandir(f"{self._layout.root}/{folder}")):
                path = f"{folder}/{entry.name}".lstrip("/")
                yield path
                if deep and entry.is_dir(follow_symlinks=False):
                    yield from self._walk(path, deep=True)

    def _search(self, stamp: object, settings: object) -> tuple[list[str], list[str]]:
        declared = [DECISIONS]
        with suppress(CtxError):
            # Parsing the settings takes longer than all else that `ctx blame` does, and few name a folder.
            if "folders" in read_text(self._layout.inside(PROJECT_FILE), PROJECT_FILE).lower():
                declared += self._configured()
        with suppress(CtxError):
            declared.append(read_text(self._layout.inside(".adr-dir"), ".adr-dir"))
        spelled = (folder.strip().replace("\\", "/").removeprefix("./").strip("/") for folder in declared)
        paths = Tree(self._git).files_named("adr", "decision", "architecture")
        records = (path for path in paths if path.lower().endswith(SUFFIXES) and _sections_needed(path) is not None)
        return list(filter(is_plain_relative, spelled)), sorted({path.rpartition("/")[0] for path in records})


def _sections_needed(path: str) -> int | None:
    if _NOT_OURS.search(path):
        return None
    if _FOLDER.search(path) or _NAME.search(path):
        return 1
    return 4 if _NUMBERED_DESIGN.search(path) else None

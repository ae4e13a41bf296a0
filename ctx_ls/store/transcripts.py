"""Notices transcripts that Entire or SpecStory keep in a repository, and says where the records made of them lie.

Those records are a cache in the user's cache folder. They are never in the journal, so nothing publishes them.
Every command asks whether there are any, so this runs no git and imports little.
"""

import os
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from ctx_ls.base.text import digest, file_stamp
from ctx_ls.base.user_folders import user_folder
from ctx_ls.store.files import private_folder
from ctx_ls.store.layout import Layout
from ctx_ls.store.sources import TRANSCRIPTS, Source, sources_below

ENTIRE_BRANCH = "entire/checkpoints/v1"
ENTIRE_REFS = "refs/entire/checkpoints"
SPECSTORY = ".specstory/history"


class TranscriptCache:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._names_checkpoints = lru_cache(16)(lambda file, stamp: _names_checkpoints(file))

    @cached_property
    def folder(self) -> Path:
        try:
            return user_folder("cache") / TRANSCRIPTS / digest(self._layout.root)
        except RuntimeError:  # The user has no home folder.
            return self._layout.private / TRANSCRIPTS / digest(self._layout.root)

    @cached_property
    def records(self) -> Path:
        """The folder that has a file of records for each transcript."""
        return self.folder / "records"

    def sources(self) -> list[Source]:
        return sources_below(str(self.records), TRANSCRIPTS)

    def index_folder(self) -> Path:
        """Without a store an index lasts for one process, which is too short for a history of this size."""
        return private_folder(self.folder) if self.holds_index else self._layout.cache()

    @cached_property
    def holds_index(self) -> bool:
        """This is decided once, so that all threads use one index."""
        with suppress(OSError):
            if not self._layout.initialised and self.signs():
                return os.access(private_folder(self.folder), os.W_OK)
        return False

    def signs(self) -> list[object]:
        """Returns a value that changes with the transcripts. It is empty if the repository has none."""
        files = [*self._ref_files(), *_entries(f"{self._layout.root}/{SPECSTORY}")]
        return [(file, stamp) for file in files if (stamp := file_stamp(file))]

    def _ref_files(self) -> list[str]:
        if self._layout.git_dirs is None:
            return []
        common = self._layout.git_dirs.common
        branches = [
            f"{folder}/{ENTIRE_BRANCH}" for folder in (f"{common}/refs/heads", *_entries(f"{common}/refs/remotes"))
        ]
        lists = (f"{common}/packed-refs", *_entries(f"{common}/reftable"))
        packed = [file for file in lists if (stamp := file_stamp(file)) and self._names_checkpoints(file, stamp)]
        return [*branches, *packed, *_entries(f"{common}/{ENTIRE_REFS}")]


def _entries(folder: str) -> list[str]:
    with suppress(OSError):
        return [f"{folder}/{name}" for name in sorted(os.listdir(folder))]
    return []


def _names_checkpoints(file: str) -> bool:
    """A reftable leaves out the start that a name shares with the one before it."""
    with suppress(OSError), open(file, "rb") as listing:
        return b"checkpoints/" in listing.read()
    return False

"""Tells whether the cached records match the repository's transcripts. Every command asks, so imports are light."""

import os
from contextlib import suppress

from ctx_ls.base.text import digest, file_stamp
from ctx_ls.git import Git
from ctx_ls.history.capture.backlog import settings_key
from ctx_ls.history.capture.progress import READER_VERSION
from ctx_ls.store.layout import INTENTS, Layout
from ctx_ls.store.transcripts import SPECSTORY, TranscriptCache

VERSION = (1, READER_VERSION)
"""Raise the first number when transcripts yield more or better records. They are then read again."""
STAMP_FILE = "stamp"


def present_stamp(layout: Layout, git: Git, cache: TranscriptCache) -> str:
    """Returns a value that changes whenever the records may, or an empty one if there are no transcripts."""
    if not (signs := cache.signs()):
        return ""
    # A commit may bring SpecStory's files in a subfolder, and a pull the turns that take their place.
    tracked = (git.head(), file_stamp(layout.root / INTENTS)) if os.path.isdir(layout.root / SPECSTORY) else None
    return digest(VERSION, signs, tracked, settings_key(layout))


def has_unread_transcripts(layout: Layout, git: Git, cache: TranscriptCache) -> bool:
    """Transcripts that have gone count too, because their records must follow."""
    stamp = present_stamp(layout, git, cache)
    with suppress(OSError):
        return (cache.folder / STAMP_FILE).read_bytes() != stamp.encode() or not os.path.isdir(cache.records)
    return bool(stamp)

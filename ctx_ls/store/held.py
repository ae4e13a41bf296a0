"""Stores the ids of the intents that this person holds back from the team."""

from collections.abc import Collection
from contextlib import suppress

from ctx_ls.base.text import decode
from ctx_ls.store.files import PRIVATE, make_private, replace_file
from ctx_ls.store.layout import Layout

_FILE = "held-back"


def held_back(layout: Layout) -> set[str]:
    with suppress(FileNotFoundError):
        return set(decode((layout.private / _FILE).read_bytes()).split())
    return set()


def save_held_back(layout: Layout, ids: Collection[str]) -> None:
    replace_file(make_private(layout.private) / _FILE, "\n".join(sorted(ids)).encode(), mode=PRIVATE, durable=True)

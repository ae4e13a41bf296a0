"""The conversations that did a feature branch's work, whatever their words."""

import re
from typing import NamedTuple

from ctx_ls.store.index import Index

TRUNKS = (None, "HEAD", "main", "master", "dev", "develop", "development", "next", "staging", "trunk")
# A branch with more is a trunk under another name.
_MAX_CONVERSATIONS = 20
_LATEST = 2000


class Branch(NamedTuple):
    name: str | None
    words: str
    """Of its name. A trunk has none, and no work."""
    work: dict[str, int]
    """By session, the row of its turn that changed most files."""


def branch_in(index: Index, name: str | None, period: tuple[float, float]) -> Branch:
    if name is None or name in TRUNKS:
        return Branch(name, "", {})
    turns = sorted(index.latest_on(name, *period, _LATEST), key=lambda each: (each.files, each.time))
    work = {each.session: each.row for each in turns}
    if len(work) > _MAX_CONVERSATIONS:
        return Branch(name, "", {})
    return Branch(name, re.sub(r"[\W_]+", " ", name.rpartition("/")[2]), work)

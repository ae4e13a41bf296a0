"""The conversations that did a feature branch's work, whatever their words."""

import re
from collections.abc import Mapping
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
    former_names: tuple[str, ...] = ()


def branch_in(index: Index, name: str | None, former_names: Mapping[str, float], period: tuple[float, float]) -> Branch:
    """A former name counts until it was given up: another branch may have taken it since."""
    if name is None or name in TRUNKS:
        return Branch(name, "", {})
    former = {each: min(until, period[1]) for each, until in former_names.items() if each not in TRUNKS}
    names = former | {name: period[1]}
    turns = [turn for each, until in names.items() for turn in index.latest_on(each, period[0], until, _LATEST)]
    work = {each.session: each.row for each in sorted(turns, key=lambda each: (each.files, each.time))}
    if len(work) > _MAX_CONVERSATIONS:
        return Branch(name, "", {})
    return Branch(name, re.sub(r"[\W_]+", " ", name.rpartition("/")[2]), work, tuple(former))

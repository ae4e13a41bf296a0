"""Finds the conversations that did a feature branch's work."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ctx_ls.store.index import Index

TRUNKS = (None, "HEAD", "main", "master", "dev", "develop", "development", "next", "staging", "trunk")
# A branch with more conversations is treated as a trunk.
_MAX_CONVERSATIONS = 20
_LATEST = 2000


class Branch(NamedTuple):
    name: str | None
    words: str
    """The words of the branch's name. For a trunk, this and `work` are empty."""
    work: dict[str, int]
    """For each session, the index row of the turn that changed the most files."""
    former_names: tuple[str, ...] = ()


def branch_in(index: Index, name: str | None, former_names: Mapping[str, float], period: tuple[float, float]) -> Branch:
    """A former name counts only until the rename, because another branch may have taken it since."""
    if name is None or name in TRUNKS:
        return Branch(name, "", {})
    former = {each: min(until, period[1]) for each, until in former_names.items() if each not in TRUNKS}
    names = former | {name: period[1]}
    turns = [turn for each, until in names.items() for turn in index.latest_on(each, period[0], until, _LATEST)]
    work = {each.session: each.row for each in sorted(turns, key=lambda each: (each.files, each.time))}
    if len(work) > _MAX_CONVERSATIONS:
        return Branch(name, "", {})
    return Branch(name, re.sub(r"[\W_]+", " ", name.rpartition("/")[2]), work, tuple(former))

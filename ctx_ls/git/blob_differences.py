"""Compares many pairs of blobs in one call of git."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ctx_ls.base.text import decode, encode
from ctx_ls.git import output
from ctx_ls.git.directories import GitDirs
from ctx_ls.git.runner import run_git

Differences = Mapping[tuple[str, str], Sequence[tuple[range, range]]]
"""For each pair of blobs, the old and the new lines of every difference."""


def blob_differences(dirs: GitDirs, pairs: Sequence[tuple[str, str]]) -> Differences:
    """Git compares many blobs only as parts of two trees. These are written outside the repository."""
    sides = zip(*pairs, strict=True)
    listings = ("".join(f"100644 blob {blob}\t{number:08}\n" for number, blob in enumerate(side)) for side in sides)
    with tempfile.TemporaryDirectory(prefix="ctx-ls-") as objects:
        Path(objects, "info").mkdir()
        Path(objects, "info/alternates").write_bytes(os.fsencode(dirs.common / "objects"))
        trees = run_git(dirs.top, ("mktree", "--batch", "--missing"), encode("\n".join(listings)), objects=objects)
        patch = run_git(dirs.top, ("diff-tree", *output.RANGES_OPTIONS, *decode(trees.stdout).split()), objects=objects)
    found = output.parse_ranges(patch.stdout)
    return {pair: found.get(number, []) for number, pair in enumerate(pairs)}

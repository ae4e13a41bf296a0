"""Writes the files in `intents/` so that they never cause a conflict in git.

Each is written whole, under a fresh random name, and never changed. An untracked one may be replaced by a superset.
"""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ctx_ls.base.text import decode, digest, encode, split_lines
from ctx_ls.git import Git
from ctx_ls.store.files import replace_file, writing
from ctx_ls.store.layout import INTENTS, Layout


def file_stem(date: str, author: str, session: str) -> str:
    ascii_name = unicodedata.normalize("NFKD", author).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9]+", "-", ascii_name.lower())[:24].strip("-") or "someone"
    short_session = session[-8:] if re.fullmatch(r"[0-9a-f-]{8,}", session) else digest(session)[:8]
    return f"{date}_{slug}_{short_session}"


def write_shared(layout: Layout, git: Git, groups: dict[str, Sequence[str]]) -> list[str]:
    """Writes each stem's lines as one file, and returns the new files' paths."""
    if not groups:
        return []
    folder = layout.inside(INTENTS)
    with writing(folder):
        folder.mkdir(exist_ok=True)
    before = git.stamp()
    tracked = {Path(path).name for path in git.tracked(INTENTS)}
    untracked = [path for path in folder.glob("*.jsonl") if path.name not in tracked and not path.is_symlink()]
    written, superseded = [], []
    for stem, lines in groups.items():
        earlier = []
        for path in untracked:
            if path.name.rpartition("_")[0] == stem:
                with suppress(OSError):
                    earlier += split_lines(decode(path.read_bytes()))
                    superseded.append(path)
        # Unless it replaces another, a file that a crash loses is written again from the journal.
        name = f"{stem}_{secrets.token_hex(4)}.jsonl"
        content = "".join(f"{line}\n" for line in dict.fromkeys([*earlier, *lines]))
        replace_file(folder / name, encode(content), durable=bool(earlier), scratch=layout.cache())
        written.append(f"{INTENTS}/{name}")
    for path in superseded:
        # A `git add` that has listed a file fails if it vanishes. A duplicate harms no one.
        if git.stamp() != before or (git.dirs and (git.dirs.own / "index.lock").exists()):
            break
        with suppress(OSError):
            path.unlink()
    return written

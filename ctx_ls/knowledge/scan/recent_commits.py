"""Caches the latest commits, with the terms of their messages and the current names of their files."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctx_ls.git import Git
from ctx_ls.knowledge.scan.terms import name_hash, packed, terms_in
from ctx_ls.store.database import Database
from ctx_ls.store.layout import Layout

_SCHEMA = "CREATE TABLE IF NOT EXISTS commits(sha TEXT UNIQUE, bag BLOB, files TEXT, renames TEXT)"
_DEPTH = 3000
# A commit that touches more says little of any one file.
_MAX_FILES = 15
_TRAILER = re.compile(r"(?m)^[\w-]+-by: .*")


class RecentCommit(NamedTuple):
    bag: bytes
    files: list[str]


def topic_of(message: str) -> list[int]:
    """Returns a term for the `cart` of a message that opens with "fix(cart):" or "cart:"."""
    found = re.match(r"(?:\w+\(([^)\n]+)\)!?|([\w/.-]+)):", message)
    return [name_hash(f"{(found[1] or found[2]).lower()}:")] if found else []


class RecentCommits:
    def __init__(self, layout: Layout, git: Git) -> None:
        self._git = git
        self._db = Database(layout.cache, "commits-1.db", _SCHEMA)
        self._commits_at = lru_cache(1)(lambda head: list(self._load(head)))

    def commits(self) -> list[RecentCommit]:
        """Returns the newest first."""
        return self._commits_at(head) if (head := self._git.head()) else []

    def _load(self, head: str) -> Iterator[RecentCommit]:
        shas = self._git.commit_ids("--no-merges", f"--max-count={_DEPTH}", head)
        sql = "SELECT * FROM commits WHERE sha IN (SELECT value FROM json_each(?))"
        rows = {row[0]: row for row in self._db.rows(sql, [json.dumps(shas)])}
        if fresh := list(self._read([sha for sha in shas if sha not in rows])):
            self._db.transact(lambda db: db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?)", fresh))
            rows |= {row[0]: row for row in fresh}
        renamed: dict[str, str] = {}
        for _, bag, files, renames in (rows[sha] for sha in shas if sha in rows):
            if files != "[]":
                yield RecentCommit(bag, [renamed.get(path, path) for path in json.loads(files)])
            if renames != "{}":
                renamed |= {old: renamed.get(new, new) for old, new in json.loads(renames).items()}

    def _read(self, shas: list[str]) -> Iterator[tuple[str, bytes, str, str]]:
        entries = []
        # Similarity needs the files' contents. Where a partial clone lacks those, exact renames are still found.
        for similarity in ("-M", "-M100%") if shas else ():
            with self._git.unless_partial():
                entries = self._git.log_with_changes(similarity, "-l300", commits=shas)
                break
        for entry in entries:
            sha, message = entry.commit.sha, entry.message
            files = [each.path for each in entry.changes if not each.former_path]
            renames = {each.former_path: each.path for each in entry.changes if each.former_path}
            subject, _, body = message[:2000].partition("\n")
            weighted = " ".join([subject] * 3 + [_TRAILER.sub("", body)])
            bag = packed(terms_in(weighted) | dict.fromkeys(topic_of(message), 1))
            yield sha, bag, json.dumps(files if len(files) <= _MAX_FILES else []), json.dumps(renames)

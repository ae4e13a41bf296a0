"""Reads and updates the `context.lock` file, keeping the values that a person edited."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.merge_conflicts import sides
from ctx_ls.base.text import read_text
from ctx_ls.base.yaml_documents import edited, parse_yaml
from ctx_ls.base.yaml_writing import dumped, styled
from ctx_ls.store.files import refuse_newer
from ctx_ls.store.layout import CONTEXT, Layout

LOCK_FILE = f"{CONTEXT}/context.lock"
SECTIONS = ("project", "stack", "architecture", "decisions", "constraints", "glossary", "recent", "agent")
EDITABLE = ("project", "stack", "architecture", "agent")
_VERSION = 1
_HEADER = """\
# Written by `ctx lock`. Edits to project, stack, architecture and agent are kept; the rest follows its own files.
"""

_parsed = lru_cache(2)(parse_yaml)


class UnreadableLock(CtxError):
    pass


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str, separators=(",", ":")).encode()).hexdigest()


def stored_facts(layout: Layout) -> Mapping[str, Any]:
    """Returns the lock's contents, or nothing if it is missing or damaged."""
    with suppress(CtxError):
        return StoredLock(layout).data
    return {}


class StoredLock:
    def __init__(self, layout: Layout, *, ignore: bool = False) -> None:
        """In a merge conflict, our side is read. The values that differ are about to be regenerated."""
        path = layout.inside(LOCK_FILE)
        self.on_disk = read_text(path, LOCK_FILE) if path.exists() else ""
        self._text = "" if ignore else sides(self.on_disk)[0]
        try:
            data = _parsed(self._text, LOCK_FILE) or {}
        except CtxError as error:
            raise UnreadableLock(f"{error} Fix it, or run `ctx lock --force` to write it without your edits.") from None
        if not isinstance(data, dict):
            raise UnreadableLock(f"{LOCK_FILE} holds no sections; run `ctx lock --force` to write it afresh.")
        self.data: dict[str, Any] = data
        major = str(data.get("spec_version")).partition(".")[0]
        refuse_newer(LOCK_FILE, int(major) if major.isdecimal() else None, _VERSION)
        self._hashes = data["generated"] if isinstance(data.get("generated"), dict) else {}

    def with_edits(self, name: str, fresh: Mapping[str, Any]) -> Any:
        """Applies a person's changed, added and deleted keys to a freshly generated section."""
        stored, section = self.data.get(name), dict(fresh)
        if not isinstance(stored, dict):
            return stored or section
        for key in {**stored, **fresh}:
            generated_hash = self._hashes.get(f"{name}.{key}")
            if key in stored and generated_hash != _short_hash(stored[key]):
                section[key] = stored[key]
            elif key not in stored and generated_hash:
                del section[key]
        return section

    def merged(self, fresh: Mapping[str, Any], *, force: bool) -> dict[str, Any]:
        """Returns the new lock data: the fresh sections with a person's edits, and a hash of each generated value."""
        merged, hashes = dict(fresh), dict[str, str]()
        force |= self._text != self.on_disk  # A merge conflict is not an edit by hand.
        for name in SECTIONS:
            stored = self.data.get(name)
            if name in EDITABLE:
                hashes |= {f"{name}.{key}": _short_hash(value) for key, value in fresh[name].items()}
                merged[name] = self.with_edits(name, fresh[name])
            elif stored and not force and self._hashes.get(name) != _short_hash(stored) and stored != fresh[name]:
                raise CtxError(
                    f"`{name}` in {LOCK_FILE} was edited by hand, but is made from other files; "
                    "move the edit there, then run `ctx lock --force`."
                )
            else:
                hashes[name] = _short_hash(fresh[name])
        return {"spec_version": f"{_VERSION}.0.0", "checksum": _checksum(merged), **merged, "generated": hashes}

    def text_of(self, merged: Mapping[str, Any]) -> str:
        """Renders the new data, keeping the existing file's comments and unknown keys."""

        def update(document: Any, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
            for key, value in new.items():
                if key in EDITABLE and isinstance(value, dict) and old.get(key) and isinstance(old[key], dict):
                    for gone in old[key].keys() - value.keys():
                        del document[key][gone]
                    update(document[key], old[key], value)
                elif key not in old or old[key] != value:
                    document[key] = styled(value)

        if not self.data:
            return _HEADER + dumped(merged)
        if all(self.data.get(key) == value for key, value in merged.items()):
            return self._text
        return edited(self._text, lambda document: update(document, self.data, merged))


def rehashed(sections: Mapping[str, Any], *locks: Mapping[str, Any]) -> dict[str, Any]:
    """Adds the hashes to sections that were merged from these locks. A value that a person edited stays marked so."""

    def hash_in(lock: Mapping[str, Any], key: str) -> str:
        name, _, part = key.partition(".")
        return _short_hash(lock[name].get(part) if part else lock[name])

    hashes = {key: value for lock in locks for key, value in lock["generated"].items()}
    for key in hashes:
        if all(lock["generated"].get(key) in (None, hash_in(lock, key)) for lock in locks):
            hashes[key] = hash_in(sections, key)
    return {"checksum": _checksum(sections), **sections, "generated": hashes}


def _checksum(sections: Mapping[str, Any]) -> str:
    return f"sha256:{_hash([sections[name] for name in SECTIONS])}"


def _short_hash(value: object) -> str:
    return f"x{_hash(value)[:4]}"

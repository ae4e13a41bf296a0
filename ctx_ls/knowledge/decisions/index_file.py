"""Reads and updates `_index.yaml`, the list of records in which people may tie one to code without editing it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.merge_conflicts import sides
from ctx_ls.base.text import read_text
from ctx_ls.base.yaml_documents import edited, parse_yaml
from ctx_ls.base.yaml_writing import styled, without_blanks
from ctx_ls.knowledge.decisions.folders import INDEX
from ctx_ls.knowledge.decisions.record import Decision, plain_id
from ctx_ls.knowledge.markup import lowered
from ctx_ls.store.layout import Layout

_EMPTY = """\
# Written by `ctx lock`. You may add `triggers`, `files` and `symbols` to a record here; they are kept.
version: 1
decisions: []
"""
_COPIED = ("id", "title", "status", "date", "path")


class IndexFile:
    def __init__(self, layout: Layout, record_paths: Collection[str], text: str | None = None) -> None:
        """`text` is read in place of the file."""
        file = layout.inside(INDEX)
        self.on_disk = read_text(file, INDEX) if file.exists() else ""
        ours, theirs = sides(self.on_disk if text is None else text)
        self._text = ours if ours == theirs else resolve_conflict(ours, theirs)
        self._entries = _entries_in(self._text)
        self._by_path = {str(entry.get("path")): at for at, entry in enumerate(self._entries)}
        # An entry whose file is gone is matched by id, since records get renamed.
        loose = ((at, entry) for at, entry in enumerate(self._entries) if str(entry.get("path")) not in record_paths)
        self._by_id = {plain_id(str(entry.get("id"))): at for at, entry in loose}

    def _position(self, path: str, id: str) -> int | None:
        return self._by_path.get(path, self._by_id.get(plain_id(id)))

    def added_fields(self, path: str, id: str) -> dict[str, Any]:
        """Returns the fields that people added. In an entry with a path, the title and status are only copies."""
        entry = {} if (at := self._position(path, id)) is None else self._entries[at]
        return {key: value for key, value in entry.items() if not (entry.get("path") and key in _COPIED)}

    def updated(self, decisions: Sequence[Decision], redact: Callable[[str], str]) -> str:
        """Returns the index's new text, keeping people's comments and keys."""
        copies = [{key: getattr(each, key) for key in _COPIED} | {"title": redact(each.title)} for each in decisions]
        positions = [self._position(each.path, each.id) for each in decisions]
        added = [without_blanks(copy) for copy, at in zip(copies, positions, strict=True) if at is None]
        changed = {
            at: copy
            for copy, at in zip(copies, positions, strict=True)
            if at is not None and self._entries[at].get("path")
            if any(str(self._entries[at].get(key)) != str(value) for key, value in copy.items())
        }
        generated = (at for at, entry in enumerate(self._entries) if "path" in entry and entry.keys() <= {*_COPIED})
        gone = sorted({*generated} - {*positions}, reverse=True)

        def update(document: Any) -> None:
            document = _list_in(document)
            for at, copy in changed.items():
                document[at].update(without_blanks(copy))
                for name in copy.keys() - without_blanks(copy).keys():
                    document[at].pop(name, None)
            for at in gone:
                del document[at]
            document.extend(map(styled, added))

        return edited(self._text or _EMPTY, update) if added or changed or gone else self._text or _EMPTY


def _entries_in(text: str) -> list[dict[str, Any]]:
    data = parse_yaml(text, INDEX)
    listed = (lowered(data).get("decisions") if isinstance(data, dict) else data) or []
    if not isinstance(listed, list):
        raise CtxError(f"{INDEX}: `decisions` should be a list, each entry starting with `- id:`.")
    return [lowered(entry) for entry in listed]


def _list_in(document: Any) -> Any:
    if not isinstance(document, dict):
        return document
    key = next((key for key in document if str(key).lower() == "decisions"), "decisions")
    if not document.get(key):
        document[key] = []
    return document[key]


def resolve_conflict(ours: str, theirs: str) -> str:
    known = _entries_in(ours)
    positions = {str(entry.get("path") or entry.get("id")): at for at, entry in enumerate(known)}

    def join(document: Any) -> None:
        listed = _list_in(document)
        for entry in _entries_in(theirs):
            if (at := positions.get(str(entry.get("path") or entry.get("id")))) is None:
                listed.append(styled(entry))
                continue
            for key, value in entry.items():
                if (own := known[at].get(key)) is None:
                    listed[at][key] = styled(value)
                elif isinstance(own, list) and isinstance(value, list):
                    listed[at][key] = styled(own + [each for each in value if each not in own])

    return edited(ours or _EMPTY, join)

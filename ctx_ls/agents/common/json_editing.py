"""Adds to and removes from a JSON file's text. Its comments, order and spacing stay as they were."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

_GAP = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*", re.S)
_DECODER = json.JSONDecoder()


@dataclass
class Node:
    value: Any
    start: int
    end: int
    children: dict[str | int, "Node"] = field(default_factory=dict)
    member_start: int = 0
    """The offset of its key, or of its value if it has no key."""


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


@lru_cache(maxsize=2)
def parse(text: str) -> Node:
    """Parses JSON that may have comments and trailing commas. Raises ValueError if it is not valid.

    The result is shared between callers, so it must not be changed.
    """
    node = _parse(text, _skip(text, 0))
    if _skip(text, node.end) != len(text):
        raise json.JSONDecodeError("Extra data", text, node.end)
    return node


def _parse(text: str, start: int) -> Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _DECODER.raw_decode(text, start)
        return Node(value, start, end)
    children: dict[str | int, Node] = {}
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        member_start, key = at, len(children)
        if closer == "}":
            key, at = _DECODER.raw_decode(text, at)
            if not (isinstance(key, str) and text.startswith(":", at := _skip(text, at))):
                raise json.JSONDecodeError("Expecting a key and ':'", text, at)
            at = _skip(text, at + 1)
        children.pop(key, None)
        children[key] = child = _parse(text, at)
        child.member_start, at = member_start, _skip(text, child.end)
        if text.startswith(",", at):
            at = _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise json.JSONDecodeError("Expecting ','", text, at)
    values = {key: child.value for key, child in children.items()}
    return Node(values if closer == "}" else list(values.values()), start, at + 1, children)


def find(text: str, keys: Sequence[str | int]) -> Node | None:
    node: Node | None = parse(text)
    for key in keys:
        node = node and node.children.get(key)
    return node


def added(text: str, keys: Sequence[str], key: str | None, value: object) -> str:
    """Appends a member to the object at `keys`, or an item to the list if `key` is None. Creates missing parents."""
    parent = find(text, keys)
    if parent is None:
        return added(text, keys[:-1], keys[-1], [value] if key is None else {key: value})
    if not isinstance(parent.value, list if key is None else dict):
        raise ValueError(f"{'.'.join(keys) or 'it'} is not {'a list' if key is None else 'an object'}")
    step = found[1] if (found := re.search(r"\n([ \t]+)\"", text)) else "  "
    line_end, indent = "\r\n" if "\r\n" in text else "\n", step * (len(keys) + 1)
    member = f"\n{'' if key is None else f'{json.dumps(key)}: '}{json.dumps(value, indent=step, ensure_ascii=False)}"
    member = member.replace("\n", line_end + indent)
    if parent.children:
        at = max(child.end for child in parent.children.values())
        return f"{text[:at]},{member}{text[at:]}"
    at = parent.start + 1
    return text[:at] + member + (line_end + step * len(keys) if at == parent.end - 1 else "") + text[at:]


def removed(text: str, keys: Sequence[str | int]) -> str:
    """Undoes `added`."""
    parent, node = find(text, keys[:-1]), find(text, keys)
    if parent is None or node is None:
        return text
    head, tail = text[: node.member_start].rstrip(), text[node.end :]
    if text.startswith(",", comma := _skip(text, node.end)):
        return head + text[node.end : comma] + text[comma + 1 :]
    if earlier := [child.end for child in parent.children.values() if child.end < node.member_start]:
        comma = _skip(text, max(earlier))
        head = head[:comma] + head[comma + 1 :]
    elif len(head) == parent.start + 1 and not text[node.end : parent.end - 1].strip():
        tail = tail.lstrip()
    # A line comment above must not swallow what follows.
    gap_end = _skip(text, max(earlier, default=parent.start + 1))
    is_after_comment = "//" in head.rpartition("\n")[2] and gap_end != len(head)
    return head + ("\n" if is_after_comment and not re.match(r"[ \t\r]*\n", tail) else "") + tail

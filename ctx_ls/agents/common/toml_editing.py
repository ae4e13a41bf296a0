"""Adds tables to a TOML file's text, and removes them again. Comments, order and spacing stay as they were."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ctx_ls.base.text import lines_with_ends, matching_lines

_SET_ASIDE = "# Continued below: "


def parse(text: str) -> dict[str, Any]:
    """Raises ValueError for a file that is not valid."""
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from None


def added(text: str, parent: str, name: str, values: object, comment: str) -> str:
    """Appends `[parent.name]` under a comment. Raises ValueError if `parent` is an inline table."""
    return _appended(text, {parent: {name: values}}, comment)


def removed(text: str, parent: str, name: str, comment: str) -> str:
    """Undoes `added`, also after the user or another program has changed the rest of the file."""
    document: Any = tomlkit.parse(text)
    values = document[parent].pop(name).unwrap()
    return _without(text, {parent: {name: values}}, comment, tomlkit.dumps(document))


def with_tables(text: str, key: str, tables: Sequence[Mapping[str, object]], comment: str) -> str:
    """Appends a `[[key]]` for each table. Raises ValueError if `key` is an inline list with items."""
    # Clients write their empty defaults into the file, and TOML does not let those be extended.
    if parse(text).get(key) == []:
        text = re.sub(rf"(?m)^(?={key} *= *\[ *\])", _SET_ASIDE, text, count=1)
    return _appended(text, {key: list(tables)}, comment)


def without_tables(text: str, key: str, positions: Sequence[int], comment: str) -> str:
    """Undoes `with_tables`."""
    document: Any = tomlkit.parse(text)
    tables = [document[key][at].unwrap() for at in positions]
    for at in sorted(positions, reverse=True):
        del document[key][at]
    text = _without(text, {key: tables}, comment, tomlkit.dumps(document))
    return text if key in parse(text) else text.replace(_SET_ASIDE + key, key, 1)


def _appended(text: str, values: Mapping[str, object], comment: str) -> str:
    text += _block(text, values, comment, is_first=not text)
    parse(text)
    return text


def _without(text: str, values: Mapping[str, object], comment: str, rest: str) -> str:
    """`rest` is the text that tomlkit makes without these values."""
    for is_first in (False, True):
        if text.endswith(block := _block(text, values, comment, is_first=is_first)):
            return text.removesuffix(block)
    # tomlkit counts the comments after a table as part of it, but they are about whatever follows.
    lines = lines_with_ends(text)
    kept = matching_lines(lines_with_ends(rest), lines)
    wanted = (line for number, line in enumerate(lines) if number in kept or line.lstrip().startswith("#"))
    with_comments = "".join(line for line in wanted if line.strip() != f"# {comment}")
    return with_comments if parse(with_comments) == parse(rest) else rest


def _block(text: str, values: Mapping[str, object], comment: str, *, is_first: bool) -> str:
    block = "\n" * (not is_first) + f"# {comment}\n{tomlkit.dumps(values)}"
    return block.replace("\n", "\r\n" if "\r\n" in text else "\n")

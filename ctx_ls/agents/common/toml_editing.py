"""Adds a table to a TOML file's text, and removes it again. Comments, order and spacing stay as they were."""

from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ctx_ls.base.text import lines_with_ends, matching_lines


def parse(text: str) -> dict[str, Any]:
    """Raises ValueError for a file that is not valid."""
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from None


def added(text: str, parent: str, name: str, values: object, comment: str) -> str:
    """Appends `[parent.name]` under a comment. Raises ValueError if `parent` is an inline table."""
    text += _block(text, parent, name, values, comment, is_first=not text)
    parse(text)
    return text


def removed(text: str, parent: str, name: str, comment: str) -> str:
    """Undoes `added`, also after the user or another program has changed the rest of the file."""
    document: Any = tomlkit.parse(text)
    values = document[parent].pop(name).unwrap()
    for is_first in (False, True):
        if text.endswith(block := _block(text, parent, name, values, comment, is_first=is_first)):
            return text.removesuffix(block)
    # tomlkit counts the comments after a table as part of it, but they are about whatever follows.
    lines, rest = lines_with_ends(text), tomlkit.dumps(document)
    kept = matching_lines(lines_with_ends(rest), lines)
    wanted = (line for number, line in enumerate(lines) if number in kept or line.lstrip().startswith("#"))
    with_comments = "".join(line for line in wanted if line.strip() != f"# {comment}")
    return with_comments if parse(with_comments) == parse(rest) else rest


def _block(text: str, parent: str, name: str, values: object, comment: str, *, is_first: bool) -> str:
    block = "\n" * (not is_first) + f"# {comment}\n{tomlkit.dumps({parent: {name: values}})}"
    return block.replace("\n", "\r\n" if "\r\n" in text else "\n")

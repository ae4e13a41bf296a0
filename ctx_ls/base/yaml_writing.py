"""Writes YAML for people to read, in the given order and with short lists on one line."""

import io
from collections.abc import Mapping
from typing import Any


def without_blanks(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def dumped(data: object) -> str:
    from ruamel.yaml import YAML

    yaml, written = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda value: True
    yaml.dump(styled(data), written)
    return written.getvalue()


def styled(value: object) -> object:
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    if isinstance(value, Mapping):
        return CommentedMap((key, styled(each)) for key, each in value.items())
    if not isinstance(value, list):
        return value
    items = CommentedSeq(map(styled, value))
    if all(isinstance(each, str) for each in value) and (len(str(value)) < 100 or " " not in "".join(value)):
        items.fa.set_flow_style()
    return items

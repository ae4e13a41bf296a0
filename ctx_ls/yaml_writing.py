"""YAML for people to read: in the given order, with short lists on one line."""

import io
from collections.abc import Mapping


def dumped(data: object) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    def styled(value: object) -> object:
        if isinstance(value, Mapping):
            return CommentedMap((key, styled(each)) for key, each in value.items())
        if not isinstance(value, list):
            return value
        items = CommentedSeq(map(styled, value))
        if all(isinstance(each, str) for each in value) and len(str(value)) < 100:
            items.fa.set_flow_style()
        return items

    yaml, written = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda value: True
    yaml.dump(styled(data), written)
    return written.getvalue()

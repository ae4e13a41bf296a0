"""Parses and edits YAML as people write it, and finds the line of a fault."""

import io
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line

Keys = tuple[str | int, ...]
_MAX_CHARACTERS = 500_000
_MAX_VALUES = 100_000
_MAX_DEPTH = 100
QUOTE_COLON = "a text with a colon in it needs quotes"
_PLAINER = {
    "but found another document": "`---` starts a second document here; remove it",
    "found undefined alias": "{}; a value that starts with * needs quotes",
}


class Fault(NamedTuple):
    keys: Keys
    message: str
    line: int | None = None
    is_warning: bool = False
    """The author may have meant it, and it disables nothing."""

    @property
    def named(self) -> str:
        names = [key for key in self.keys if isinstance(key, str)]
        return f"{names[-1]}: {self.message}" if names else self.message


class YamlError(CtxError):
    def __init__(self, name: str, problem: str, line: int | None = None) -> None:
        super().__init__(f"{name}{f', line {line}' if line else ''}: {problem}.")
        self.fault = Fault((), problem, line)


def snake_case(key: object) -> str:
    return re.sub(r"[- ]|(?<=[a-z])(?=[A-Z])", "_", str(key).strip()).lower()


def with_plain_spaces(text: str) -> str:
    """YAML forbids tabs as indentation, and no-break spaces as separators, but people type and paste them."""
    text = re.sub(r"(?m)^[ \xa0-]+|:\xa0", lambda gap: gap[0].replace("\xa0", " "), text)
    tab = " " * min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    return re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].replace("\t", tab), text)


def parse_yaml(text: str, name: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > _MAX_CHARACTERS:
        raise YamlError(name, f"over the limit of {_MAX_CHARACTERS:,} characters")
    try:
        text = with_plain_spaces(text)
        # Each level needs one of these characters or more indentation, so most files are parsed only once.
        if "&" in text or re.search(rf"(?m)^[ -]{{{_MAX_DEPTH}}}", text) or sum(map(text.count, "[{?")) > _MAX_DEPTH:
            _limit_shape(YAML(typ="safe", pure=True).parse(text), name)
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _constructor()
        yaml.composer.warn_double_anchors = False  # YAML allows them, and this would warn on stderr.
        return yaml.load(text)
    except YAMLError as error:
        if conflict := re.search(r"(?m)^<{7} ", text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise YamlError(name, "a merge conflict is not resolved", line) from None
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "not valid YAML"
        plain = (words for start, words in _PLAINER.items() if problem.startswith(start))
        problem = _needs_quotes(text, mark) or next(plain, "{}").format(problem)
        raise YamlError(name, problem, mark and mark.line + 1) from None
    except (RecursionError, ValueError, TypeError, LookupError, AttributeError, AssertionError, OverflowError) as error:
        raise YamlError(name, f"not valid YAML ({error})") from None


def _needs_quotes(text: str, mark: Any) -> str | None:
    """Returns advice if the parser stopped at a colon in a bare value, or at a value that starts with a sign."""
    before, rest = (text[: mark.index].rpartition("\n")[2], text[mark.index :]) if mark else ("", "")
    value = re.search(r"([\w-]+): +([^\s{\[](?:(?!, *[\w-]+: ).)*)$", before[-1000:].rpartition("{")[2])
    if rest.startswith(":") and value:
        return f'{QUOTE_COLON}; quote it, as in {value[1]}: "{one_line(value[2], 40)}: ..."'
    if rest.startswith(":"):
        return f"{QUOTE_COLON}; quote it, or if this is a key, check its indentation"
    if rest.startswith(("`", "@", "%")) or (value and value[2][0] in "'\""):
        return "a text that starts with a quote, `, @ or % needs quotes around all of it"
    return None


@cache
def _constructor() -> Any:
    from ruamel.yaml.constructor import SafeConstructor

    class Constructor(SafeConstructor):
        def date_or_text(self, node: Any) -> Any:
            """Keeps an impossible date as text, so that it fails its own field and not the whole file."""
            try:
                return self.construct_yaml_timestamp(node)
            except ValueError:
                return node.value

    Constructor.add_constructor("tag:yaml.org,2002:timestamp", Constructor.date_or_text)
    return Constructor


def _limit_shape(events: Iterable[Any], name: str) -> None:
    """Checks the size before anything is built: aliases can make a tiny file endless, and nesting can overflow."""
    sizes: dict[str, float] = {}
    opened: list[tuple[str, float]] = []
    values: float = 0
    for event in events:
        kind, line = type(event).__name__, event.start_mark.line + 1
        if kind == "AliasEvent":
            values += sizes.get(event.anchor, 1)
        elif kind == "ScalarEvent":
            values, sizes[event.anchor] = values + 1, 1
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            opened.append((event.anchor, values))
            values, sizes[event.anchor] = values + 1, math.inf  # An alias to it from within never ends.
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if values > _MAX_VALUES:
            raise YamlError(name, f"expands to more than {_MAX_VALUES:,} values", line)
        if len(opened) > _MAX_DEPTH:
            raise YamlError(name, f"nested more than {_MAX_DEPTH} deep", line)


def line_of(text: str, fault: Fault) -> int:
    """Returns the 1-based line of the fault's last key, or of the nearest parent key that exists."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    line = fault.line or 1
    with suppress(YAMLError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        node: Any = YAML(typ="safe", pure=True).compose(with_plain_spaces(text)) if fault.keys else None
        for key in fault.keys:
            if isinstance(key, int):
                named = node = node.value[key] if node.id == "sequence" else node
            else:
                named, node = next(pair for pair in node.value if snake_case(pair[0].value) == key)
            line = named.start_mark.line + 1
    return line


def edited(text: str, change: Callable[[Any], None]) -> str:
    """Returns the text after `change` has edited its data. Comments, order and line ends are kept."""
    from ruamel.yaml import YAML

    yaml, written = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    plain = with_plain_spaces(text).replace("\r\n", "\n")
    if (data := yaml.load(plain)) is None:
        data = {}
        written.write(f"{plain.rstrip()}\n".lstrip())
    change(data)
    yaml.dump(data, written)
    return written.getvalue().replace("\n", "\r\n" if "\r\n" in text else "\n")

"""Loads and validates a settings file, with a message for each fault."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.base.yaml_documents import QUOTE_COLON, Fault, Keys, parse_yaml
from ctx_ls.settings.values import SettingsModel, nested, normalised

S = TypeVar("S", bound=SettingsModel)


@dataclass(frozen=True)
class Loaded(Generic[S]):
    settings: S
    problems: list[str]
    doubtful: frozenset[str]
    """Top-level keys that may not mean what their author wanted."""
    faults: list[Fault] = field(default_factory=list)


def load(model: type[S], path: Path, name: str) -> Loaded[S]:
    return load_from(model, lambda: read_text(path, name) if path.exists() else None, name)


def load_from(model: type[S], read: Callable[[], str | None], name: str) -> Loaded[S]:
    """`read` returns the file's text, or None if there is no such file."""
    try:
        data = parse_yaml(text, name) if (text := read()) else None
    except CtxError as error:
        return Loaded(model(), [f"{error} Using the defaults until that is fixed."], frozenset(model.model_fields))
    return validate(model, data, name)


def validate(model: type[S], data: object, name: str) -> Loaded[S]:
    if not isinstance(data, Mapping | None):
        problem = f"{name}: expected `key: value` pairs. Using the defaults until that is fixed."
        return Loaded(model(), [problem], frozenset(model.model_fields), [Fault((), "expected `key: value` pairs")])
    values = nested(normalised(data or {}))
    problems, faults, doubtful = [], [], set()
    try:
        settings = model.model_validate(values)
    except ValidationError as error:
        for detail in reversed(error.errors()):
            faults.append(Fault(detail["loc"], error_message(detail)))
            dotted = ".".join(key for key in detail["loc"] if isinstance(key, str))
            problems.append(f"{name}: {dotted}: {error_message(detail)}. Using the default until that is fixed.")
            doubtful.add(str(detail["loc"][0]))
            _drop(values, detail["loc"])
        settings = model.model_validate(values)
    misplaced = dict(_misplaced(settings))
    for keys, home in misplaced.items():
        where = f"under {'.'.join(home[:-1])}" if home[:-1] else "at the top level"
        faults.append(Fault(keys, f"belongs {where}; check its indentation"))
        problems.append(f"{name}: {'.'.join(map(str, keys))} belongs {where}; check its indentation.")
        doubtful.add(home[0])
    for keys, known in _unknown(settings):
        if keys not in misplaced and (meant := nearest_word(str(keys[-1]), known)):
            faults.append(Fault(keys, f"is not a setting; did you mean {meant}?"))
            problems.append(f"{name}: {'.'.join(map(str, keys))} is not a setting; did you mean {meant}?")
            doubtful.add(str(keys[0]) if len(keys) > 1 else meant)
    # An unknown key that resembles no known one may belong to a later release.
    named = {fault.keys for fault in faults}
    faults += [Fault(keys, "is not a setting", is_warning=True) for keys, _ in _unknown(settings) if keys not in named]
    return Loaded(settings, problems, frozenset(doubtful), faults)


def error_message(detail: ErrorDetails) -> str:
    if detail["type"] == "string_type" and isinstance(detail["input"], Mapping):
        return f"should be text; {QUOTE_COLON}, so quote it"
    plain = {"model_type": "should hold `key: value` pairs", "missing": "is missing"}
    return plain.get(detail["type"]) or detail["msg"].removeprefix("Value error, ").replace("Input should", "should")


def _drop(values: dict[str, Any], keys: Keys) -> None:
    """Removes the innermost setting on that path. A list is removed whole."""
    inner = values.get(key := str(keys[0]))
    if isinstance(inner, dict) and len(keys) > 1 and keys[1] in inner:
        _drop(inner, keys[1:])
    else:
        values.pop(key, None)


def _sections(section: SettingsModel, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], SettingsModel]]:
    yield above, section
    for key, value in section:
        yield from _sections(value, (*above, key)) if isinstance(value, SettingsModel) else ()


def _misplaced(settings: SettingsModel) -> Iterator[tuple[Keys, tuple[str, ...]]]:
    """Yields each unknown key that would be valid at another level, with the path at which it belongs."""
    sections = list(_sections(settings))
    for above, section in sections:
        for key, value in (section.model_extra or {}).items():
            for home, other in sections:
                if key in type(other).model_fields:
                    with suppress(ValidationError):
                        other.model_validate({key: value})
                        yield (*above, key), (*home, key)
                        break


def nearest_word(word: str, known: Iterable[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(word, known, 1, 0.75)), None)


def keys_of(model: type[SettingsModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _unknown(section: SettingsModel, above: Keys = ()) -> Iterator[tuple[Keys, list[str]]]:
    """Yields each unknown key, with the keys that are valid in its place. A key that starts with `x-` is a note."""
    for key, value in section:
        if key not in type(section).model_fields:
            if not key.startswith("x_"):
                yield (*above, key), keys_of(type(section))
        elif isinstance(value, SettingsModel):
            yield from _unknown(value, (*above, key))
        elif isinstance(value, list):
            for number, each in enumerate(value):
                if isinstance(each, SettingsModel):
                    yield from _unknown(each, (*above, key, number))

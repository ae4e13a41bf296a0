"""Defines the value types of settings, and accepts the different ways in which people spell keys and values."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from ctx_ls.base.clock import parse_age
from ctx_ls.base.user_regexes import regex_fault
from ctx_ls.base.yaml_documents import snake_case

_MAX_DOTS = 4


def _keyword(value: object) -> object:
    return re.sub(r"[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def listed(value: object) -> object:
    if isinstance(value, list):
        return list(map(normalised, value))
    return listed([value]) if isinstance(value, str | Mapping) else value


def valid_regex(pattern: str) -> str:
    if fault := regex_fault(pattern):
        raise ValueError(fault)
    return pattern


def _age(value: object) -> str:
    parse_age(str(value))
    return str(value).strip().lower()


def _long_age(value: object) -> str:
    if (age := _age(value)).endswith("m"):
        raise ValueError("could be minutes or months; write `min` or `mo`")
    return age


Keyword = BeforeValidator(_keyword)
Strings = Annotated[list[str], BeforeValidator(listed)]
Age = Annotated[str, BeforeValidator(_age)]
LongAge = Annotated[str, BeforeValidator(_long_age)]


class SettingsModel(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


def normalised(data: object) -> Any:
    """Converts keys to snake case, and drops empty values. Anything but a mapping is returned as it is."""
    if not isinstance(data, Mapping):
        return data
    found: dict[str, Any] = {}
    for key, value in data.items():
        if value is not None and value != {}:
            name, value = snake_case(key), normalised(value)
            found[name] = _merged(found[name], value) if name in found else value
    return found


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Expands dotted keys, so that `privacy.mode` means `mode` under `privacy`."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        first, *rest = key.split(".", _MAX_DOTS)
        value = nested(value) if isinstance(value, Mapping) else value
        for name in reversed(rest):
            value = {name: value}
        found[first] = _merged(found[first], value) if first in found else value
    return found


def _merged(one: Any, other: Any) -> Any:
    """Merges the values of a repeated key. Two single values make a list, which a single-valued setting rejects."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {key: _merged(one[key], value) if key in one else value for key, value in other.items()}
    if one == other:
        return one
    return [item for each in (one, other) for item in (each if isinstance(each, list) else [each])]

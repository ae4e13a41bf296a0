"""What all settings are made of, read as people write them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from ctx_ls.clock import parse_age
from ctx_ls.regexes import regex_fault
from ctx_ls.yaml_text import snake_case


def _keyword(value: object) -> object:
    return re.sub(r"[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def listed(value: object) -> object:
    if isinstance(value, list):
        return [normalised(each) if isinstance(each, Mapping) else each for each in value]
    return listed([value]) if isinstance(value, str | Mapping) else value


def valid_regex(pattern: str) -> str:
    if fault := regex_fault(pattern):
        raise ValueError(fault)
    return pattern


def _age(value: object) -> str:
    parse_age(str(value))
    return str(value).strip().lower()


Keyword = BeforeValidator(_keyword)
Strings = Annotated[list[str], BeforeValidator(listed)]
Age = Annotated[str, BeforeValidator(_age)]


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


def normalised(data: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in snake case, whichever way an editor or a person spells them; empty values left out."""
    return {
        snake_case(key): normalised(value) if isinstance(value, Mapping) else value
        for key, value in data.items()
        if value is not None and value != {}
    }

"""The team's settings (`project.yaml`) and one person's (their config folder, or their editor).

A bad value is reported and replaced by its default; the other values still count.
"""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ctx_ls.clock import parse_age
from ctx_ls.problems import CtxError
from ctx_ls.text import read_text

SETTINGS_VERSION = 1
_MAX_YAML_VALUES = 100_000


def _keyword(value: object) -> object:
    return re.sub(r"[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    return pattern


def _age(value: object) -> str:
    parse_age(str(value))
    return str(value).strip().lower()


PrivacyMode = Literal["full", "redacted", "minimal", "local_only"]
Mode = Literal["flow", "balanced", "quality"]
Strings = Annotated[list[str], BeforeValidator(_listed)]
Age = Annotated[str, BeforeValidator(_age)]


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class PrivacySettings(Section):
    mode: Annotated[PrivacyMode, BeforeValidator(_keyword)] = Field(
        default="redacted", description="The loosest privacy mode that anyone may use here."
    )
    patterns: Annotated[list[Annotated[str, AfterValidator(_regex)]], BeforeValidator(_listed)] = Field(
        default=[], description="Regular expressions to redact, besides the built-in rules."
    )
    sensitive_paths: Strings = Field(
        default=[],
        description="Globs of files that get no findings and no hashes, besides the built-in ones.",
    )
    audit: bool = Field(default=False, description="Keep a private log of every change to the store.")


class RetentionSettings(Section):
    hot_storage: Age = Field(default="90d", description="After this, `ctx archive` compresses records by month.")
    warm_storage: Age = Field(default="1y", description="After this, it gathers them by year.")
    delete_after: Age = Field(default="never", description="After this, records are deleted, once `ctx init` agreed.")


class FindingsSettings(Section):
    location: str = Field(
        default=".context/findings",
        description="The folder, inside the repository, for the six findings files.",
    )
    exclude: Strings = Field(default=[], description="Globs of files that are never checked.")
    disabled_checkers: Strings = Field(default=[], description="Checkers not to run: `ruff`, `syntax`.")


class ProjectSettings(Section):
    version: int = Field(default=SETTINGS_VERSION, description="The format of this file.")
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    findings: FindingsSettings = Field(default_factory=FindingsSettings)


class PersonalSettings(Section):
    mode: Annotated[Mode, BeforeValidator(_keyword)] = Field(
        default="balanced", description="What may be immediate: `flow`, `balanced` or `quality`."
    )
    show_background: bool = Field(default=True, description="Show background findings as faint hints.")
    hide_sources: Strings = Field(
        default=[],
        description="Checkers to hide in the editor, because another server shows them. Agents keep them.",
    )
    debounce_ms: int = Field(default=40, ge=0, le=10_000, description="The wait between an edit and its check.")
    offer_init: bool = Field(default=True, description="Mention `ctx init` in a repository that has no store.")
    clipboard: bool = Field(default=False, description="Capture requests that you copy. Only the file can set it.")
    clipboard_command: str | None = Field(default=None, description="A command that prints the clipboard.")


S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class Loaded(Generic[S]):
    settings: S
    problems: list[str]
    doubtful: frozenset[str]
    """Top-level keys that may not mean what their author wanted."""


def user_folder(kind: Literal["config", "data"]) -> Path:
    if base := os.environ.get(f"XDG_{kind.upper()}_HOME"):
        return Path(base, "ctx-ls")
    if sys.platform == "win32" and (base := os.environ.get("APPDATA" if kind == "config" else "LOCALAPPDATA")):
        return Path(base, "ctx-ls")
    return Path.home() / (".config" if kind == "config" else ".local/share") / "ctx-ls"


def personal_file() -> Path:
    return user_folder("config") / "settings.yaml"


def with_plain_spaces(text: str) -> str:
    """YAML forbids tabs as indentation, and no-break spaces as separators, but people type and paste them."""
    text = re.sub(r"(?m)^[ \xa0-]+|:\xa0", lambda gap: gap[0].replace("\xa0", " "), text)
    tab = " " * min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=4)
    return re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].replace("\t", tab), text)


def parse_yaml(text: str, name: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        data = YAML(typ="safe", pure=True).load(with_plain_spaces(text))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "not valid YAML"
        raise CtxError(f"{name}{f', line {mark.line + 1}' if mark else ''}: {problem}.") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise CtxError(f"{name}: not valid YAML ({error}).") from None
    _limit_expansion(data, name)
    return data


def _limit_expansion(data: object, name: str) -> None:
    """Aliases can make a tiny file endless for whoever walks it."""
    pending = [data]
    for _ in range(_MAX_YAML_VALUES):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
    raise CtxError(f"{name}: expands to more than {_MAX_YAML_VALUES:,} values.")


def load(model: type[S], path: Path, name: str) -> Loaded[S]:
    try:
        data = parse_yaml(read_text(path, name), name) if path.exists() else None
    except CtxError as error:
        return Loaded(model(), [f"{error} Using the defaults until that is mended."], frozenset(model.model_fields))
    return validate(model, data, name)


def validate(model: type[S], data: object, name: str) -> Loaded[S]:
    if not isinstance(data, Mapping | None):
        problem = f"{name}: expected `key: value` pairs. Using the defaults until that is mended."
        return Loaded(model(), [problem], frozenset(model.model_fields))
    values = _normalised(data or {})
    problems, doubtful = [], set()
    try:
        settings = model.model_validate(values)
    except ValidationError as error:
        for detail in error.errors():
            keys = [key for key in detail["loc"] if isinstance(key, str)]
            reason = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if detail["type"] == "model_type":
                reason = "should hold `key: value` pairs"
            problems.append(f"{name}: {'.'.join(keys)}: {reason}. Using the default until that is mended.")
            doubtful.add(keys[0])
            (values[keys[0]] if len(keys) > 1 else values).pop(keys[-1], None)
        settings = model.model_validate(values)
    for keys, meant in _misspelt(settings):
        problems.append(f"{name}: {'.'.join(keys)} is not a setting; did you mean {meant}?")
        doubtful.add(keys[0] if len(keys) > 1 else meant)
    return Loaded(settings, problems, frozenset(doubtful))


def _normalised(data: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in snake case, whichever way an editor or a person spells them; empty values left out."""
    return {
        str(_keyword(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key)))): (
            _normalised(value) if isinstance(value, Mapping) else value
        )
        for key, value in data.items()
        if value is not None and value != {}
    }


def _misspelt(section: Section) -> list[tuple[list[str], str]]:
    """Unknown keys that resemble known ones. Others may belong to a later release, and pass."""
    import difflib

    found = []
    for key, value in section:
        if isinstance(value, Section):
            found += [([key, *keys], meant) for keys, meant in _misspelt(value)]
        elif key not in (known := type(section).model_fields):
            found += [([key], meant) for meant in difflib.get_close_matches(key, known, 1, 0.75)]
    return found

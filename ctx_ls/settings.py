"""The team's settings (`project.yaml`) and one person's (their config folder, or their editor).

A bad value is reported and replaced by its default; the other values still count.
"""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from ctx_ls.clock import parse_age
from ctx_ls.folders import user_folder
from ctx_ls.problems import CtxError
from ctx_ls.regexes import regex_fault
from ctx_ls.text import read_text
from ctx_ls.yaml_text import Fault, Keys, parse_yaml, snake_case

SETTINGS_VERSION = 1


def _keyword(value: object) -> object:
    return re.sub(r"[- ]", "_", value.strip().lower()) if isinstance(value, str) else value


def listed(value: object) -> object:
    if isinstance(value, list):
        return [normalised(each) if isinstance(each, Mapping) else each for each in value]
    return listed([value]) if isinstance(value, str | Mapping) else value


def _regex(pattern: str) -> str:
    if fault := regex_fault(pattern):
        raise ValueError(fault)
    return pattern


def _age(value: object) -> str:
    parse_age(str(value))
    return str(value).strip().lower()


PrivacyMode = Literal["full", "redacted", "minimal", "local_only"]
Mode = Literal["flow", "balanced", "quality"]
Keyword = BeforeValidator(_keyword)
Strings = Annotated[list[str], BeforeValidator(listed)]
Age = Annotated[str, BeforeValidator(_age)]


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class PrivacySettings(Section):
    mode: Annotated[PrivacyMode, Keyword] = Field(
        default="redacted", description="The loosest privacy mode that anyone may use here."
    )
    patterns: Annotated[list[Annotated[str, AfterValidator(_regex)]], BeforeValidator(listed)] = Field(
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


class Tool(Section):
    name: str = Field(pattern=r"^[\w.-]+$", description="What its findings are called.")
    command: str | list[str] = Field(description="Run without a shell, from the root. {files} stands for the files.")
    files: Strings = Field(default=["*"], description="Globs of the files whose saving runs it.")
    regex: Annotated[str, AfterValidator(_regex)] | None = Field(
        default=None,
        description="With the groups file, line and message; and column, severity and code if there are any.",
    )
    output: str | None = Field(default=None, description="The file that it writes, if it does not print.")
    severity: Annotated[Literal["error", "warning", "info", "style"], Keyword] = Field(
        default="warning", description="The most that its findings can be."
    )
    category: str = Field(default="lint", description="The category of its findings.")

    @model_validator(mode="after")
    def _can_run(self) -> "Tool":
        if not (shlex.split(self.command) if isinstance(self.command, str) else self.command):
            raise ValueError("needs a command")
        groups = re.compile(self.regex or "").groupindex
        if self.regex and not {"file", "line", "message"} <= groups.keys():
            raise ValueError("needs a regex with the groups (?P<file>), (?P<line>) and (?P<message>)")
        return self


class FindingsSettings(Section):
    enabled: bool = Field(default=True, description="False turns findings and live context off for everyone.")
    location: str = Field(
        default=".context/findings",
        description="The folder, inside the repository, for the six findings files.",
    )
    exclude: Strings = Field(default=[], description="Globs of files that are never checked.")
    disabled_checkers: Strings = Field(default=[], description="Checkers not to run.")
    enabled_checkers: Strings = Field(default=[], description="Checkers to run though no configuration asks for them.")
    timeout: float = Field(default=120, gt=0, description="Seconds after which a slow checker is killed.")
    tools: Annotated[list[Tool], BeforeValidator(listed)] = Field(
        default=[], description="Other tools to run after a save."
    )


class CategoryRule(Section):
    match: Annotated[str, AfterValidator(_regex)] = Field(description="A regular expression; case is ignored.")
    category: Annotated[str, Keyword] = Field(min_length=1, max_length=40, description="What a prompt with it is.")


class ProjectSettings(Section):
    version: int = Field(default=SETTINGS_VERSION, description="The format of this file.")
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    findings: FindingsSettings = Field(default_factory=FindingsSettings)
    category_rules: Annotated[list[CategoryRule], BeforeValidator(listed)] = Field(
        default=[], description="Tried in order on each new prompt, before the built-in rules."
    )
    decision_folders: Strings = Field(default=[], description="Folders of decision records, besides those found.")


class ModeSettings(Section):
    """What is left out keeps the mode's own value."""

    interrupt_threshold: Annotated[Literal["error_blocking_only", "error", "warning"], Keyword] | None = None
    show_all_immediately: bool | None = None
    defer_warnings: bool | None = None
    auto_fix_style: bool | None = None
    batch_interval: Age | None = None


class Modes(Section):
    flow: ModeSettings = Field(default_factory=ModeSettings)
    balanced: ModeSettings = Field(default_factory=ModeSettings)
    quality: ModeSettings = Field(default_factory=ModeSettings)


class AutoFixSettings(Section):
    enabled: bool | None = None
    """Left out, the mode decides."""
    categories: Strings = ["formatting", "import_order"]
    max_per_file: int = Field(default=10, ge=0)
    require_confirmation: bool = False


class HookSettings(Section):
    enabled: bool = True
    brief: bool = True
    brief_tokens: int = Field(default=1000, ge=100)
    revival: bool = True
    decisions: bool = True
    editor: bool = True
    deferred: bool = True
    memory: bool = True
    constraints: bool = True
    unsaved: bool = True
    findings: bool = True
    guard: bool = True
    shell_edits: bool = True


class Weights(Section):
    recency: float = Field(default=0.3, ge=0)
    relevance: float = Field(default=0.4, ge=0)
    outcome_success: float = Field(default=0.2, ge=0)
    file_overlap: float = Field(default=0.1, ge=0)


class RevivalSettings(Section):
    enabled: bool = True
    confidence_threshold: float = 0.3
    relevance_threshold: float = 0.3
    max_results: int = Field(default=3, ge=1)
    max_context_tokens: int = Field(default=2000, ge=0)
    max_context_age: Age = "never"
    max_context_length: int = Field(default=10_000, ge=1)
    include_file_context: bool = True
    compression_enabled: bool = True
    weights: Weights = Field(default_factory=Weights)
    keywords: Strings = ["similar", "before", "previous", "like", "remember"]
    error_indicators: Strings = ["error", "bug", "issue", "problem", "fail", "debug", "crash", "broken"]
    success_indicators: Strings = ["worked", "success", "fixed", "solved"]
    file_extensions: Strings = []
    cache_size: int = Field(default=100, ge=0)
    cache_ttl: Age = "1h"
    max_query_time_ms: int = Field(default=500, ge=1)


class LocalModel(Section):
    enabled: bool = True
    runtime: Annotated[Literal["ollama"], Keyword] = "ollama"
    url: str = "http://127.0.0.1:11434"
    model: str = "llama3.2:3b"
    fallback_model: str = "qwen2.5:1.5b"
    timeout_ms: int = Field(default=60_000, ge=1)


class ApiModel(Section):
    enabled: bool = True
    provider: Annotated[Literal["anthropic"], Keyword] = "anthropic"
    url: str = "https://api.anthropic.com"
    model: str = "claude-haiku-4-5"
    max_daily_calls: int = Field(default=100, ge=0)
    timeout_ms: int = Field(default=60_000, ge=1)


class Batches(Section):
    enabled: bool = True
    interval: Age = "1h"
    max_batch_size: int = Field(default=20, ge=1, le=100)
    draft_decisions: bool = True


class InferenceSettings(Section):
    strategy: Annotated[Literal["rules_only", "local", "api", "hybrid"], Keyword] = "rules_only"
    local: LocalModel = Field(default_factory=LocalModel)
    api: ApiModel = Field(default_factory=ApiModel)
    batch: Batches = Field(default_factory=Batches)


class PersonalSettings(Section):
    inference: InferenceSettings = Field(default_factory=InferenceSettings)
    hooks: HookSettings = Field(default_factory=HookSettings)
    revival: RevivalSettings = Field(default_factory=RevivalSettings)
    enabled: bool = Field(default=True, description="False turns findings and live context off for you.")
    modes: Modes = Field(default_factory=Modes)
    auto_fix: AutoFixSettings = Field(default_factory=AutoFixSettings)
    mode: Annotated[Mode, Keyword] = Field(
        default="balanced", description="What may be immediate: `flow`, `balanced` or `quality`."
    )
    show_background: bool = Field(default=True, description="Show background findings as faint hints.")
    hide_sources: Strings = Field(
        default=[],
        description="Checkers to hide in the editor, because another server shows them. Agents keep them.",
    )
    code_lens: bool = Field(default=True, description="Show a definition's prompts and decisions above it.")
    inlay_hints: bool = Field(default=False, description="Show the prompt at the end of the lines that it wrote.")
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
    faults: list[Fault] = field(default_factory=list)


def personal_file() -> Path:
    return _personal_file(*map(os.environ.get, ("XDG_CONFIG_HOME", "APPDATA", "HOME")))


@lru_cache(1)
def _personal_file(*environment: str | None) -> Path:
    return user_folder("config") / "settings.yaml"


def load(model: type[S], path: Path, name: str) -> Loaded[S]:
    try:
        data = parse_yaml(read_text(path, name), name) if path.exists() else None
    except CtxError as error:
        return Loaded(model(), [f"{error} Using the defaults until that is mended."], frozenset(model.model_fields))
    return validate(model, data, name)


def validate(model: type[S], data: object, name: str) -> Loaded[S]:
    if not isinstance(data, Mapping | None):
        problem = f"{name}: expected `key: value` pairs. Using the defaults until that is mended."
        return Loaded(model(), [problem], frozenset(model.model_fields), [Fault((), "expected `key: value` pairs")])
    values = normalised(data or {})
    problems, faults, doubtful = [], [], set()
    try:
        settings = model.model_validate(values)
    except ValidationError as error:
        for detail in reversed(error.errors()):
            faults.append(Fault(detail["loc"], complaint(detail)))
            dotted = ".".join(key for key in detail["loc"] if isinstance(key, str))
            problems.append(f"{name}: {dotted}: {complaint(detail)}. Using the default until that is mended.")
            doubtful.add(str(detail["loc"][0]))
            _drop(values, detail["loc"])
        settings = model.model_validate(values)
    for keys, meant in misspelt(settings):
        faults.append(Fault(keys, f"is not a setting; did you mean {meant}?"))
        problems.append(f"{name}: {'.'.join(map(str, keys))} is not a setting; did you mean {meant}?")
        doubtful.add(str(keys[0]) if len(keys) > 1 else meant)
    return Loaded(settings, problems, frozenset(doubtful), faults)


def complaint(detail: ErrorDetails) -> str:
    plain = {"model_type": "should hold `key: value` pairs", "missing": "is missing"}
    return plain.get(detail["type"]) or detail["msg"].removeprefix("Value error, ").replace("Input should", "should")


def _drop(values: dict[str, Any], keys: Keys) -> None:
    """The innermost setting on that path; a list goes whole."""
    inner = values.get(key := str(keys[0]))
    if isinstance(inner, dict) and len(keys) > 1 and keys[1] in inner:
        _drop(inner, keys[1:])
    else:
        values.pop(key, None)


def normalised(data: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in snake case, whichever way an editor or a person spells them; empty values left out."""
    return {
        snake_case(key): normalised(value) if isinstance(value, Mapping) else value
        for key, value in data.items()
        if value is not None and value != {}
    }


def misspelt(section: Section) -> list[tuple[Keys, str]]:
    """Unknown keys that resemble known ones. Others may belong to a later release, and pass."""
    import difflib

    found: list[tuple[Keys, str]] = []
    fields = type(section).model_fields
    for key, value in section:
        if key not in fields:
            known = [field.alias or name for name, field in fields.items()]
            found += [((key,), meant) for meant in difflib.get_close_matches(key, known, 1, 0.75)]
        elif isinstance(value, Section):
            found += [((key, *keys), meant) for keys, meant in misspelt(value)]
        elif isinstance(value, list):
            inner = [(number, each) for number, each in enumerate(value) if isinstance(each, Section)]
            found += [((key, number, *keys), meant) for number, each in inner for keys, meant in misspelt(each)]
    return found

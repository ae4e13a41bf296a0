"""Defines one person's settings, which come from their config folder or their editor."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ctx_ls.base.user_folders import user_folder
from ctx_ls.settings.values import Age, Keyword, LongAge, SettingsModel, Strings

Mode = Literal["flow", "balanced", "quality"]


class ModeSettings(SettingsModel):
    """What is left out keeps the mode's own value."""

    interrupt_threshold: Annotated[Literal["error_blocking_only", "error", "warning"], Keyword] | None = None
    show_all_immediately: bool | None = None
    defer_warnings: bool | None = None
    auto_fix_style: bool | None = None
    batch_interval: Age | None = None


class Modes(SettingsModel):
    flow: ModeSettings = Field(default_factory=ModeSettings)
    balanced: ModeSettings = Field(default_factory=ModeSettings)
    quality: ModeSettings = Field(default_factory=ModeSettings)


class AutoFixSettings(SettingsModel):
    enabled: bool | None = None
    """Left out, the mode decides."""
    categories: Strings = ["formatting", "import_order"]
    max_per_file: int = Field(default=10, ge=0)
    require_confirmation: bool = False


class HookSettings(SettingsModel):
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
    start_worker: bool = True
    worker_idle: Age = "10m"


class Weights(SettingsModel):
    recency: float = Field(default=0.3, ge=0)
    relevance: float = Field(default=0.4, ge=0)
    outcome_success: float = Field(default=0.2, ge=0)
    file_overlap: float = Field(default=0.1, ge=0)


class RevivalSettings(SettingsModel):
    enabled: bool = True
    confidence_threshold: float = Field(default=0.3, ge=0, le=1)
    relevance_threshold: float = Field(default=0.3, ge=0, allow_inf_nan=False)
    max_results: int = Field(default=3, ge=1)
    max_context_tokens: int = Field(default=2000, ge=0)
    max_context_age: LongAge = "never"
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


class LocalModel(SettingsModel):
    enabled: bool = True
    runtime: Annotated[Literal["ollama"], Keyword] = "ollama"
    url: str = "http://127.0.0.1:11434"
    model: str = "llama3.2:3b"
    fallback_model: str = "qwen2.5:1.5b"
    timeout_ms: int = Field(default=60_000, ge=1)


class ApiModel(SettingsModel):
    enabled: bool = True
    provider: Annotated[Literal["anthropic"], Keyword] = "anthropic"
    url: str = "https://api.anthropic.com"
    model: str = "claude-haiku-4-5"
    max_daily_calls: int = Field(default=100, ge=0)
    timeout_ms: int = Field(default=60_000, ge=1)


class Batches(SettingsModel):
    enabled: bool = True
    interval: Age = "1h"
    max_batch_size: int = Field(default=20, ge=1, le=100)
    draft_decisions: bool = True


class InferenceSettings(SettingsModel):
    strategy: Annotated[Literal["rules_only", "local", "api", "hybrid"], Keyword] = "rules_only"
    local: LocalModel = Field(default_factory=LocalModel)
    api: ApiModel = Field(default_factory=ApiModel)
    batch: Batches = Field(default_factory=Batches)


class PersonalSettings(SettingsModel):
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
        default=[], description="Checkers to hide in the editor, because another server shows them. Agents keep them."
    )
    agents_ask_all_projects: bool = Field(
        default=False, description="Let agents search your other projects. Only the file can set it."
    )
    git_hover: bool = Field(default=True, description="Show a hover on lines that only git's history explains.")
    code_lens: bool = Field(default=True, description="Show a definition's prompts and decisions above it.")
    inlay_hints: bool = Field(default=False, description="Show the prompt at the end of the lines that it wrote.")
    debounce_ms: int = Field(default=40, ge=0, le=10_000, description="The wait between an edit and its check.")
    offer_init: bool = Field(default=True, description="Offer to import where you have not agreed to capture.")
    clipboard: bool = Field(default=False, description="Capture requests that you copy. Only the file can set it.")
    clipboard_command: str | None = Field(default=None, description="A command that prints the clipboard.")


def personal_file() -> Path:
    return user_folder("config") / "settings.yaml"

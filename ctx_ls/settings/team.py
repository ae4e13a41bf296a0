"""Defines the team's settings, which are in `.context/project.yaml`."""

import re
import shlex
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ctx_ls.settings.values import Keyword, LongAge, SettingsModel, Strings, listed, valid_regex

SETTINGS_VERSION = 1
PrivacyMode = Literal["full", "redacted", "minimal", "local_only"]


class PrivacySettings(SettingsModel):
    mode: Annotated[PrivacyMode, Keyword] = Field(
        default="redacted", description="The loosest privacy mode that anyone may use here."
    )
    patterns: Annotated[list[Annotated[str, AfterValidator(valid_regex)]], BeforeValidator(listed)] = Field(
        default=[], description="Regular expressions to redact, besides the built-in rules."
    )
    sensitive_paths: Strings = Field(
        default=[], description="Globs of files that get no findings and no hashes, besides the built-in ones."
    )
    share_replies: bool = Field(default=False, description="Also publish agents' full replies, plans and options.")
    audit: bool = Field(default=False, description="Keep a private log of every change to the store.")


class RetentionSettings(SettingsModel):
    hot_storage: LongAge = Field(default="90d", description="After this, `ctx archive` compresses records by month.")
    warm_storage: LongAge = Field(default="1y", description="After this, it gathers them by year.")
    delete_after: LongAge = Field(
        default="never", description="After this, records are deleted, once `ctx init` agreed."
    )


class Tool(SettingsModel):
    name: str = Field(pattern=r"^[\w.-]+$", description="What its findings are called.")
    command: str | list[str] = Field(description="Run without a shell, from the root. {files} stands for the files.")
    files: Strings = Field(default=["*"], description="Globs of the files whose saving runs it.")
    regex: Annotated[str, AfterValidator(valid_regex)] | None = Field(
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


class FindingsSettings(SettingsModel):
    enabled: bool = Field(default=True, description="False turns findings and live context off for everyone.")
    location: str = Field(
        default=".context/findings", description="The folder, inside the repository, for the six findings files."
    )
    exclude: Strings = Field(default=[], description="Globs of files that are never checked.")
    disabled_checkers: Strings = Field(default=[], description="Checkers not to run.")
    enabled_checkers: Strings = Field(default=[], description="Checkers to run though no configuration asks for them.")
    timeout: float = Field(default=120, gt=0, description="Seconds after which a slow checker is killed.")
    tools: Annotated[list[Tool], BeforeValidator(listed)] = Field(
        default=[], description="Other tools to run after a save."
    )


class CategoryRule(SettingsModel):
    match: Annotated[str, AfterValidator(valid_regex)] = Field(description="A regular expression; case is ignored.")
    category: Annotated[str, Keyword] = Field(min_length=1, max_length=40, description="What a prompt with it is.")


class ProjectSettings(SettingsModel):
    version: int = Field(default=SETTINGS_VERSION, description="The format of this file.")
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    findings: FindingsSettings = Field(default_factory=FindingsSettings)
    category_rules: Annotated[list[CategoryRule], BeforeValidator(listed)] = Field(
        default=[], description="Tried in order on each new prompt, before the built-in rules."
    )
    decision_folders: Strings = Field(default=[], description="Folders of decision records, besides those found.")

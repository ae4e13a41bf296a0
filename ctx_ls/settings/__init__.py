"""Defines and loads the team's settings and each person's own.

A bad value is reported and replaced by its default; the other values still count.
"""

from ctx_ls.settings.loading import Loaded, S, complaint, load, misspelt, validate
from ctx_ls.settings.personal import (
    ApiModel,
    InferenceSettings,
    LocalModel,
    Mode,
    PersonalSettings,
    RevivalSettings,
    personal_file,
)
from ctx_ls.settings.team import (
    SETTINGS_VERSION,
    CategoryRule,
    FindingsSettings,
    PrivacyMode,
    PrivacySettings,
    ProjectSettings,
    RetentionSettings,
    Tool,
)
from ctx_ls.settings.values import Keyword, SettingsModel, Strings, listed, normalised

__all__ = [
    "SETTINGS_VERSION",
    "ApiModel",
    "CategoryRule",
    "FindingsSettings",
    "InferenceSettings",
    "Keyword",
    "Loaded",
    "LocalModel",
    "Mode",
    "PersonalSettings",
    "PrivacyMode",
    "PrivacySettings",
    "ProjectSettings",
    "RetentionSettings",
    "RevivalSettings",
    "S",
    "SettingsModel",
    "Strings",
    "Tool",
    "complaint",
    "listed",
    "load",
    "misspelt",
    "normalised",
    "personal_file",
    "validate",
]

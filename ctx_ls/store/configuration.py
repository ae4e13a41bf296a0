"""Loads the team's and the person's settings, and reloads them when their files change."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import file_stamp
from ctx_ls.settings.loading import Loaded, S, load, load_from, validate
from ctx_ls.settings.personal import PersonalSettings, personal_file
from ctx_ls.settings.team import SETTINGS_VERSION, PrivacySettings, ProjectSettings
from ctx_ls.store.files import refuse_newer
from ctx_ls.store.layout import PROJECT_FILE
from ctx_ls.store.team_files import TeamFile


class Configuration:
    def __init__(self, file: TeamFile, notice: Notices) -> None:
        self._file = file
        self._notice = notice
        self._team = lru_cache(1)(self._load_team)

    def team_stamp(self) -> object:
        return self._file.stamp()

    @property
    def team(self) -> ProjectSettings:
        return self.loaded.settings

    @property
    def loaded(self) -> Loaded[ProjectSettings]:
        return self._team(self.team_stamp())

    def team_privacy(self) -> PrivacySettings:
        """Raises an error rather than use the defaults, which may be looser than what the team meant."""
        loaded = self.loaded
        refuse_newer(PROJECT_FILE, loaded.settings.version, SETTINGS_VERSION)
        if "privacy" in loaded.doubtful:
            raise CtxError(
                f"Capture is paused, and loses nothing, until the privacy settings in {PROJECT_FILE} can be read."
            )
        return loaded.settings.privacy

    def _load_team(self, stamp: object) -> Loaded[ProjectSettings]:
        return _reported(load_from(ProjectSettings, self._file.text, PROJECT_FILE), self._notice)


class Preferences:
    """Holds one person's settings: their file, overridden by what their editor sends."""

    def __init__(self, notice: Notices) -> None:
        self._notice = notice
        self._from_editor: dict[str, object] = {}
        self._file = str(personal_file())
        self._merged = lru_cache(1)(self._merge)

    def current(self) -> PersonalSettings:
        return self._merged(file_stamp(self._file))

    def override(self, values: object) -> None:
        given = _reported(validate(PersonalSettings, values, "The editor's settings"), self._notice).settings
        self._from_editor = given.model_dump(exclude_unset=True)
        self._merged.cache_clear()

    def _merge(self, stamp: object) -> PersonalSettings:
        loaded = _reported(load(PersonalSettings, Path(self._file), self._file), self._notice)
        return PersonalSettings.model_validate(_overlaid(loaded.settings.model_dump(), self._from_editor))


def _overlaid(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _overlaid(below.get(key), value) for key, value in above.items()}


def _reported(loaded: Loaded[S], notice: Notices) -> Loaded[S]:
    for problem in loaded.problems:
        notice(problem)
    return loaded

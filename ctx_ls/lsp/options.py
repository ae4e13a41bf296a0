"""Merges the editor's initialization options, its configuration and the chosen mode into the user's settings."""

from collections.abc import Mapping

from ctx_ls.store.configuration import Preferences

SECTION = "ctx"


class Options:
    def __init__(self, initialization_options: object, preferences: Preferences) -> None:
        self._given = initialization_options
        self._preferences = preferences
        section = own_section(self._given)
        # An empty Lua table arrives as a list.
        self._initial = self._configured = (self._given or {}) if section is None else section
        self._chosen: dict[str, str] = {}
        self._apply()

    def is_set(self, name: str) -> bool:
        """Reads a flag from the initialization options only, since a repository can supply workspace settings."""
        return any(isinstance(each, Mapping) and each.get(name) is True for each in (self._given, self._initial))

    def configure(self, section: object, *, at_start: bool) -> None:
        """Applies new settings. Those fetched `at_start` can arrive after a mode was chosen, and do not reset it."""
        if isinstance(section, Mapping) and isinstance(self._initial, Mapping):
            section = {**self._initial, **section}
        if not at_start and _mode_in(section) != _mode_in(self._configured):
            self._chosen = {}
        self._configured = section
        self._apply()

    def choose_mode(self, mode: str) -> None:
        """Sets the mode until the editor exits or its settings name another."""
        self._chosen = {"mode": mode}
        self._apply()

    def _apply(self) -> None:
        settings = self._configured
        self._preferences.override(
            {**settings, **self._chosen} if isinstance(settings, Mapping) else self._chosen or settings
        )


def own_section(settings: object) -> object:
    if isinstance(settings, Mapping):
        for name in (SECTION, "ctx-ls", "ctx_ls"):
            if name in settings:
                return settings[name] or {}
    return None


def _mode_in(settings: object) -> object:
    return settings.get("mode") if isinstance(settings, Mapping) else None

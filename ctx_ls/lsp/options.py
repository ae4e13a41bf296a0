"""The settings that an editor gives: at its start, in its configuration, and by the command that sets a mode."""

from collections.abc import Mapping

from ctx_ls.store.configuration import Preferences

SECTION = "ctx"


class Options:
    def __init__(self, given: object, preferences: Preferences) -> None:
        """`given` are the `initializationOptions`."""
        self._given = given
        self._preferences = preferences
        # An empty Lua table arrives as a list.
        self._initial = self._configured = (given or {}) if (section := own_section(given)) is None else section
        self._chosen: dict[str, str] = {}
        self._apply()

    def is_set(self, name: str) -> bool:
        """At the start. Only the editor itself can say so there; a repository can supply its workspace settings."""
        return any(isinstance(each, Mapping) and each.get(name) is True for each in (self._given, self._initial))

    def configure(self, section: object, *, at_start: bool) -> None:
        """The settings asked for `at_start` are no change, though they can arrive after a mode was chosen."""
        if isinstance(section, Mapping) and isinstance(self._initial, Mapping):
            section = {**self._initial, **section}
        if not at_start and _mode_in(section) != _mode_in(self._configured):
            self._chosen = {}
        self._configured = section
        self._apply()

    def choose_mode(self, mode: str) -> None:
        """It holds until the editor ends, or its settings name another."""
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

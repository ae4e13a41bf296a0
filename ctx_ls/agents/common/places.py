"""Finds the folders in which programs keep a person's data."""

import os
import sys
from pathlib import Path

_VS_CODES = ("Code", "Code - Insiders", "VSCodium")
variables_read: set[str] = set()
"""The variables that can move an agent's logs, of those that this process has asked for."""


def named_by(variable: str, otherwise: Path) -> Path:
    """Returns the path in an environment variable, if that is set."""
    variables_read.add(variable)
    return Path(os.path.expanduser(named)) if (named := os.environ.get(variable)) else otherwise


def xdg_data() -> Path:
    """Most terminal agents use this folder on macOS and Windows too."""
    return named_by("XDG_DATA_HOME", Path.home() / ".local/share")


def xdg_config() -> Path:
    return named_by("XDG_CONFIG_HOME", Path.home() / ".config")


def local_data() -> Path:
    """Returns the system's own folder for programs' data."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return named_by("LOCALAPPDATA", Path.home() / "AppData/Local") if sys.platform == "win32" else xdg_data()


def user_folder(editor: str) -> Path:
    """Returns the settings folder of VS Code, or of an editor that is built on it."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support" / editor / "User"
    return (named_by("APPDATA", Path.home() / ".config") if sys.platform == "win32" else xdg_config()) / editor / "User"


def vs_code_folders() -> list[Path]:
    """Returns that folder for each build of VS Code, and for its server on a remote machine."""
    return [*map(user_folder, _VS_CODES), Path.home() / ".vscode-server/data/User"]


def extension_folders(extension: str) -> list[Path]:
    """Returns the folders in which an extension keeps its data, in any editor that can run it."""
    editors = [*vs_code_folders(), *map(user_folder, ("Cursor", "Windsurf")), xdg_data() / "code-server/User"]
    return [folder / "globalStorage" / extension for folder in editors]

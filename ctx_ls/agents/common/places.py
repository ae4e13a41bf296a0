"""Finds the folders in which programs keep a person's data."""

import os
import sys
from pathlib import Path

_VS_CODES = ("Code", "Code - Insiders", "VSCodium")
PLACE_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR"),
    *("CODEX_HOME", "GEMINI_CLI_HOME", "AIDER_CHAT_HISTORY_FILE", "AIDER_INPUT_HISTORY_FILE", "COPILOT_HOME"),
    *("OPENCODE_DB", "KILO_DB", "CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR", "QWEN_HOME"),
    *("QWEN_RUNTIME_DIR", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "KIMI_CODE_HOME", "VIBE_HOME"),
    *("CONTINUE_GLOBAL_DIR", "CRUSH_GLOBAL_DATA", "FACTORY_HOME_OVERRIDE", "GOOSE_PATH_ROOT", "JUNIE_HOME"),
    "KIRO_HOME",
)
"""The variables that move an agent's logs, or our own files. A worker serves only those who share them."""


def named_by(variable: str, otherwise: Path) -> Path:
    """Returns the path in an environment variable, if that is set."""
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

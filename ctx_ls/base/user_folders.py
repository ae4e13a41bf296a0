"""Locates this user's config, data and cache folders."""

import os
import sys
from pathlib import Path
from typing import Literal


def user_folder(kind: Literal["config", "data", "cache"]) -> Path:
    if base := os.environ.get(f"XDG_{kind.upper()}_HOME"):
        return Path(base, "ctx-ls")
    if sys.platform == "win32" and (base := os.environ.get("APPDATA" if kind == "config" else "LOCALAPPDATA")):
        return Path(base, "ctx-ls")
    return Path.home() / (".local/share" if kind == "data" else f".{kind}") / "ctx-ls"

"""Finds where Mistral Vibe keeps its sessions, and the folder in which each was held."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path

from ctx_ls.agents.common.log_reader import MALFORMED, string
from ctx_ls.agents.mistral_vibe import config_folder
from ctx_ls.base.text import decode
from ctx_ls.store.files import read_json


def logs_folder() -> Path:
    with suppress(OSError, *MALFORMED):
        settings = tomllib.loads(decode((config_folder() / "config.toml").read_bytes()))
        if chosen := settings["session_logging"]["save_dir"]:
            return Path(os.path.expanduser(chosen))
    return config_folder() / "logs/session"


def working_folder(session: Path) -> str | None:
    with suppress(*MALFORMED):
        return string((read_json(session / "meta.json") or {})["environment"]["working_directory"])
    return None

"""Reads switches and numbers from environment variables."""

import os

from ctx_ls.base.errors import CtxError

OFF = ("false", "0", "no", "off")
SETTING_VARIABLES = (
    *("MAX_CONTEXT_TOKENS", "SESSION_CONTEXT_ENABLED", "RELEVANCE_RANKING_ENABLED", "WORKSPACE_SCAN_ON_STARTUP"),
    *("WORKSPACE_CACHE_TTL_HOURS", "CACHE_WORKSPACE_METADATA"),
)
"""The variables that change what `ctx mcp` answers."""


def is_switched_on(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() not in OFF


def number_in(name: str) -> float | None:
    if not (text := os.environ.get(name, "").strip()):
        return None
    if not text.replace(".", "", 1).isdecimal():
        raise CtxError(f"{name} is {text!r}, which is not a number; fix it or unset it.")
    return float(text)

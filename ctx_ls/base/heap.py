"""Keeps a long-lived process small under glibc, which otherwise never frees each thread's peak memory."""

import ctypes
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def share_between_threads() -> None:
    """Call this before the first thread starts. One arena is enough, since Python's threads take turns anyway."""
    _call("mallopt", _M_ARENA_MAX, 1)


def give_back_unused() -> None:
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):
            getattr(ctypes.CDLL(None), function)(*arguments)

"""Converts times and ages. A time is seconds since the epoch in memory, and ISO 8601 in UTC in files."""

import math
import re
import time
from contextlib import suppress
from datetime import UTC, datetime

from ctx_ls.base.errors import CtxError

DAY = 86_400
END_OF_TIME = 32_000_000_000
"""This is near the year 3000. A later time is treated as corrupt."""
_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3_600, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}


def to_iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def local_date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def how_long_ago(seconds: float) -> str:
    age = time.time() - seconds
    for unit, size in (("year", 365 * DAY), ("month", 30 * DAY), ("day", DAY), ("hour", 3_600), ("minute", 60)):
        if age >= size:
            return f"{age // size:.0f} {unit}{'s' * (age >= 2 * size)} ago"
    return "just now" if age > -DAY else local_date(seconds)


def parse_age(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,6})\s*(mo|min|[smhdwy])", text.strip().lower()):
        return int(age[1]) * _UNITS[age[2]]
    if text.strip().lower() in ("forever", "never"):
        return math.inf
    raise ValueError("should be an age such as 90d, 6mo or 1y")


def parse_moment(text: str) -> float:
    """Returns the time that an age, or a date in the local time zone, refers to."""
    with suppress(ValueError):
        return time.time() - parse_age(text)
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise CtxError(f"{text!r} is neither an age nor a date: write 12h, 7d, 2w, 6mo, 1y or 2026-01-31.") from None

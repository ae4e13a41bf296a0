"""Normalises the arguments of the public Python interface."""

from collections.abc import Iterable


def listed(names: Iterable[str]) -> list[str]:
    """Treats a single string as one name, not as a sequence of letters."""
    return [names] if isinstance(names, str) else list(names)
